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
_FIRST_CHARS = 80  # of the argument that comes first
_OTHER_CHARS = 32  # of each later one
_LEAD_CHARS = 12  # before the place where two long values start to differ
_READ_CHARS = 1000  # of a value, beyond which no difference is looked for

_COMMAND = ""  # the key of a shell command, whichever arguments make it up
_LEADING_CD = re.compile(r"^cd \S+ *(?:&&|;) *")
_START_OF_A_PATH = re.compile(r"/(?<![^\s'\"=]/)(?:[\w.@-]+/)+(?=(?:[\w.@-]+/){2}[\w.@-])")  # all but three parts


def labels_of(calls: Sequence[ToolCall]) -> list[str]:
    """The arguments of each call, with those first that the fewest calls of the same tool share."""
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
            chars = _FIRST_CHARS if is_plain or not parts else _OTHER_CHARS
            text = _shortened(values[key], chars, alike[call.tool, key].get(values[key], 0))
            parts.append(text if is_plain else f"{key}={text}")
        labels.append(clip(" ".join(parts), _LABEL_CHARS))
    return labels


def _values_of(call: ToolCall) -> dict[str, str]:
    """Each argument as text. A patch is shown by its files, and a long path by its end."""
    arguments = call.input
    if command := command_of(arguments):
        others = {key: value for key, value in arguments.items() if key not in ("command", "cmd", "args")}
        arguments = {_COMMAND: _LEADING_CD.sub("", command), **others}
    values = {}
    for key, value in arguments.items():
        text = flatten(value)
        if "*** Begin Patch" in text:
            key, text = "files", " ".join(PATCHED_FILE.findall(text))
        if not str(key).startswith("old"):  # what an edit replaced must not pass for current
            values[str(key)] = _START_OF_A_PATH.sub(f"{CUT}/", text[:_READ_CHARS])
    return values


def _telling_keys(values: dict[str, str], shared_by: dict[str, int], calls: int) -> list[str]:
    """The keys that are worth showing, in order. A command comes first, and a text of several lines last."""
    if len(values) < 2:
        return list(values)
    first, *others = sorted(values, key=lambda key: (key != _COMMAND, "\n" in values[key], shared_by[key]))
    keys = [first]
    for key in others:
        is_usual = shared_by[key] > max(calls / 2, 1)
        is_short = first != _COMMAND and len(values[key]) <= _OTHER_CHARS
        if is_path_key(key) or (not is_usual and (is_short or shared_by[first] > 1)):
            keys.append(key)
    return keys


def _lengths_alike(ordered: list[str]) -> dict[str, int]:
    """For each long one of these values, how much of its start another has too."""
    lengths: dict[str, int] = {}
    for one, other in zip(ordered, ordered[1:]):
        if one[:_OTHER_CHARS] == other[:_OTHER_CHARS]:
            length = len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are no paths
            lengths[one], lengths[other] = max(lengths.get(one, 0), length), length
    return lengths


def _shortened(value: str, chars: int, alike: int) -> str:
    """The start of a value, in one line. If other values start so too, it skips to where they differ."""
    if len(value) > chars and alike > chars - _LEAD_CHARS:
        value = f"{value[: chars // 3]}{CUT}{value[alike - _LEAD_CHARS :]}"
    return clip(" ".join(value[: 3 * chars].split()), chars)
