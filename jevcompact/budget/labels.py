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

LABEL_CHARS = 110

_VALUE_CHARS = 60  # of each argument, where there are several
_READ_CHARS = 2000  # of a value, beyond which no difference is looked for
_LEADING_CD = re.compile(r"^cd \S+ *(?:&&|;) *")
_COMMAND = "(command)"  # as a key, for whichever arguments make up a shell command
_LEAD_CHARS = 15  # before the place where two long values start to differ


def labels_of(calls: Sequence[ToolCall]) -> list[str]:
    """The arguments of each call, with those first that the fewest calls of the same tool share."""
    values = [_values_of(call) for call in calls]
    columns: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)  # by tool and key
    for call, own in zip(calls, values):
        for key, value in own.items():
            columns[call.tool, key][value] += 1
    shortened = {column: _shortened(column[1], list(counts)) for column, counts in columns.items()}
    calls_of = Counter(call.tool for call in calls)

    labels = []
    for call, own in zip(calls, values):
        shared_by = {key: columns[call.tool, key][value] for key, value in own.items()}
        keys = sorted(own, key=lambda key: (key != _COMMAND, len(own[key]) > LABEL_CHARS, shared_by[key]))
        parts = []
        for key in keys:
            value = shortened[call.tool, key][own[key]]
            if key == _COMMAND or len(own) == 1 or is_path_key(key):
                parts.append(value)
            elif not parts or shared_by[key] <= max(calls_of[call.tool] / 2, 1):  # what most share says nothing
                parts.append(f"{key}={clip(value, _VALUE_CHARS)}")
        labels.append(clip(" ".join(parts), LABEL_CHARS))
    return labels


def _values_of(call: ToolCall) -> dict[str, str]:
    """Each argument in one line. A patch is shown by its files."""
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
            values[str(key)] = text[:_READ_CHARS]
    return values


def _shortened(key: str, values: list[str]) -> dict[str, str]:
    """Each of one argument's values, in one line. A long one keeps the place where it differs from the most alike."""
    values.sort()
    limit = LABEL_CHARS if key == _COMMAND else _VALUE_CHARS

    shortened = {}
    for index, value in enumerate(values):
        text = value
        if len(text) > limit and is_path_key(key):
            text = CUT + text[1 - limit :]
        elif len(text) > limit:
            neighbours = values[max(index - 1, 0) : index] + values[index + 1 : index + 2]
            alike = max((_common_start(value, other) for other in neighbours), default=0)
            if alike > limit - _LEAD_CHARS:
                text = f"{text[: limit // 3]}{CUT}{text[alike - _LEAD_CHARS :]}"
        shortened[value] = " ".join(text[: 3 * LABEL_CHARS].split())
    return shortened


def _common_start(text: str, other: str) -> int:
    return len(os.path.commonprefix([text, other]))  # noqa: RUF071 - these are no paths
