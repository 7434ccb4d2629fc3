"""What later calls did to what a call shows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.lists import CHANGED, Line
from ..core.model import ToolCall
from .activity import READS, Activity

_LONGEST_POINTER = 150  # characters of an answer that may only point to an earlier one
_PATH = re.compile(r"[\w./@~\[\]()-]+")
_MOST_PARTS = 20


@dataclass
class Since:
    """What has happened since a call."""

    calls: int  # how many are newer
    is_changed: bool  # one of its files was written to
    is_outdated: bool  # one of them was replaced or removed
    is_repeated: bool  # an equal call has a newer answer
    is_in_use: bool  # one of them was read or written again


def since_each(calls: Sequence[ToolCall], activities: Sequence[Activity]) -> list[Since]:
    changed: set[str] = set()
    replaced: set[str] = set()
    used: set[str] = set()
    answered: set[tuple[str, str]] = set()
    newest_first = []
    for age, (call, activity) in enumerate(zip(reversed(calls), reversed(activities))):
        files = activity.files if activity.kind in (*READS, "edit") else ()
        request = (call.tool, call.use.input_json)
        newest_first.append(
            Since(
                calls=age,
                is_changed=not changed.isdisjoint(files),
                is_outdated=not replaced.isdisjoint(files),
                is_repeated=request in answered,
                is_in_use=not used.isdisjoint(files),
            )
        )
        used.update(files)
        changed.update(_changed_by(call, activity))
        if not call.is_error:
            replaced.update(activity.overwritten)
            if call.result_chars > _LONGEST_POINTER:
                answered.add(request)
    return newest_first[::-1]


def lines_changed_since(lines: Sequence[Line], calls: Sequence[ToolCall], activities: Sequence[Activity]) -> set[Line]:
    """The lines, from an earlier list, of reads whose file one of these calls has changed."""
    changed = {file for call, activity in zip(calls, activities) for file in _changed_by(call, activity)}
    endings = {ending for file in changed for ending in _endings_of(file)}

    found = set()
    for line in lines:
        if line.is_read and CHANGED not in line.text:
            for path in _PATH.findall(line.text.replace("\\", "/")):
                path = path.removeprefix("./").lstrip("/")  # a line shows only the end of a long path
                if path in endings or not changed.isdisjoint(_endings_of(path)):
                    found.add(line)
    return found


def _changed_by(call: ToolCall, activity: Activity) -> tuple[str, ...]:
    """Any call but a read may change a file that it names. A command that failed may have written its files first."""
    if call.is_error:
        return () if activity.kind == "edit" else activity.overwritten
    return activity.overwritten if activity.kind in READS else activity.files + activity.overwritten


def _endings_of(path: str) -> list[str]:
    """`a/b.py` gives itself and `b.py`."""
    parts = path.rsplit("/", _MOST_PARTS)
    return ["/".join(parts[start:]) for start in range(len(parts))]
