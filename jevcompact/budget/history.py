"""What later calls did to what a call shows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.lists import CHANGED, Line
from ..core.model import ToolCall
from .activity import READS, Activity, base_name

_LONGEST_POINTER = 150  # characters of an answer that may only point to an earlier one
_PATH = re.compile(r"[\w./@~-]+")


@dataclass(frozen=True)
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
    changed = defaultdict(set)  # by base name
    for call, activity in zip(calls, activities):
        for file in _changed_by(call, activity):
            changed[base_name(file)].add(file)

    found = set()
    for line in lines:
        if line.is_read and CHANGED not in line.text:
            for path in _PATH.findall(line.text.replace("\\", "/")):
                if any(_may_be_the_same(path, file) for file in changed.get(base_name(path), ())):
                    found.add(line)
    return found


def _changed_by(call: ToolCall, activity: Activity) -> tuple[str, ...]:
    """A command that failed may have written its files first."""
    if activity.kind == "edit":
        return () if call.is_error else activity.files + activity.overwritten
    return activity.overwritten


def _may_be_the_same(path: str, other: str) -> bool:
    """Whether one is the end of the other. A line may show a path from the middle of a folder's name on."""
    path = path.removeprefix("./")
    return other.endswith(path) or path.endswith(f"/{other}")
