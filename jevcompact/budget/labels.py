"""A call's arguments in one short line that tells it from its neighbours."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..core.model import ToolCall
from ..core.notes import CUT
from ..core.text import clip, flatten
from .activity import PATCHED_FILE, command_of, is_path_key

_LABEL_CHARS = 100
_PLAIN_CHARS = 80  # of a command, a path or a sole argument, which needs no key
_KEYED_CHARS = 40  # of any other
_LEAD_CHARS = 12  # before the place where two long values start to differ
_READ_CHARS = 1000  # of a value, beyond which no difference is looked for

_COMMAND = ""  # the key of a shell command, whichever arguments make it up
_LEADING_CD = re.compile(r"^cd \S+ *(?:&&|;) *")
_ADDED_LINE = re.compile(r"\n\+(.+)")
_START_OF_A_PATH = re.compile(r"/(?<![^\s'\"=]/)(?:[\w.@-]+/)+(?=(?:[\w.@-]+/){2}[\w.@-])")  # all but three parts


def labels_of(calls: Sequence[ToolCall]) -> list[str]:
    """The arguments of each call: its command or file, and then those that the fewest calls of its tool share."""
    all_values = [_values_of(call) for call in calls]
    columns: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)  # by tool and key
    for call, values in zip(calls, all_values):
        for key, value in values.items():
            columns[call.tool, key][value] += 1
    alike = {column: _lengths_alike(sorted(counts)) for column, counts in columns.items()}
    calls_of = Counter(call.tool for call in calls)

    labels = []
    for call, values in zip(calls, all_values):
        shared_by = {key: columns[call.tool, key][value] for key, value in values.items()}
        parts = []
        for key in _telling_keys(values, shared_by, calls_of[call.tool]):
            is_plain = key == _COMMAND or len(values) == 1 or is_path_key(key)
            chars = _PLAIN_CHARS if is_plain else _KEYED_CHARS
            text = _shortened(values[key], chars, alike[call.tool, key].get(values[key], 0))
            parts.append(text if is_plain else f"{key}={text}")
        labels.append(clip(" ".join(parts), _LABEL_CHARS))
    return labels


def _values_of(call: ToolCall) -> dict[str, str]:
    """Each argument as text. A patch is shown by its files and new lines, and a long path by its end."""
    arguments = call.input
    if command := command_of(arguments):
        others = {key: value for key, value in arguments.items() if key not in ("command", "cmd", "args")}
        arguments = {_COMMAND: _LEADING_CD.sub("", command), **others}
    values = {}
    for key, value in arguments.items():
        text = flatten(value)
        if "*** Begin Patch" in text:
            values["files"] = " ".join(PATCHED_FILE.findall(text))
            values["adds"] = "\n".join(_ADDED_LINE.findall(text))
        elif not str(key).startswith("old"):  # what an edit replaced must not pass for current
            values[str(key)] = text
    return {key: _START_OF_A_PATH.sub(f"{CUT}/", text[:_READ_CHARS]) for key, text in values.items() if text}


def _telling_keys(values: dict[str, str], shared_by: dict[str, int], calls: int) -> list[str]:
    """The keys that are worth showing, in order. What most calls share comes last."""
    if len(values) < 2:
        return list(values)
    usual = {key for key in values if shared_by[key] > max(calls / 2, 1)}

    def place(key: str) -> tuple[bool, bool, bool, int]:
        return key != _COMMAND, key in usual, not is_path_key(key), shared_by[key]

    first, *others = sorted(values, key=place)
    keys = [first]
    for key in others:
        is_short = first != _COMMAND and len(values[key]) <= _KEYED_CHARS
        is_left_unset = key in usual and values[key] == "false"
        if is_path_key(key) or (is_short and not is_left_unset) or (key not in usual and shared_by[first] > 1):
            keys.append(key)
    return keys


def _lengths_alike(ordered: list[str]) -> dict[str, int]:
    """For each long one of these values, how much of its start another has too."""
    lengths: dict[str, int] = {}
    for one, other in zip(ordered, ordered[1:]):
        if one[:_KEYED_CHARS] == other[:_KEYED_CHARS]:
            length = len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are no paths
            lengths[one], lengths[other] = max(lengths.get(one, 0), length), length
    return lengths


def _shortened(value: str, chars: int, alike: int) -> str:
    """The start of a value, in one line. If other values start so too, it skips to where they differ."""
    if len(value) > chars and alike > chars - _LEAD_CHARS:
        value = f"{value[: chars // 3]}{CUT}{value[alike - _LEAD_CHARS :]}"
    return clip(" ".join(value[: 3 * chars].split()), chars)
