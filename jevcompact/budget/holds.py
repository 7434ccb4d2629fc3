"""The old calls that stay whole whatever the size, because the agent follows them rather than consults them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence

from ..core.model import Reason, ToolCall
from ..core.sizes import call_size
from .activity import Activity

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md")
_LARGEST_TASK_LIST = 20_000  # a larger one is a service's data, and could fill the limit by itself
_LONGEST_POINTER = 500  # characters of a result that only points to an earlier read
_UNCHANGED = re.compile(
    r"unchanged|not (?:been )?(?:changed|modified)|already (?:been )?read|(?:earlier|previous) (?:read|result)"
)


def held_calls(calls: Sequence[ToolCall], activities: Sequence[Activity]) -> dict[str, Reason]:
    """The calls that stay whole, by id, with the reason."""
    # A call supersedes an older one that is held for the same reason and has the same subject.
    newest: dict[tuple[Reason, Hashable], str] = {}
    list_sizes: dict[str, int] = {}  # of the newest whole task list, by tool
    view_of_files: dict[tuple[str, ...], str] = {}  # the id of the newest view
    view_with_input: dict[str, str] = {}
    last_edits = _last_edits(activities)
    for index, (call, activity) in enumerate(zip(calls, activities)):
        if call.output.is_error:
            continue
        files = activity.files
        if activity.kind == "tasks" and call_size(call) <= _LARGEST_TASK_LIST:
            # A much smaller call only updates the list, or looks at a part of it.
            is_update = call_size(call) < list_sizes.get(call.tool, 0) / 2
            newest["task_list", (call.tool, is_update)] = call.id
            if not is_update:
                list_sizes[call.tool] = call_size(call)
        elif activity.kind == "skill":
            newest["instructions", call.use.input_json] = call.id
        elif activity.kind == "view" and files in view_of_files and _says_unchanged(call):
            if call.pinned:
                newest["still_current", call.id] = view_with_input.get(call.use.input_json, view_of_files[files])
        elif activity.kind == "view" and files:
            view_of_files[files] = call.id
            view_with_input[call.use.input_json] = call.id
            # A file that the agent goes on to edit is its work, not its instructions.
            if all(file.endswith(_INSTRUCTION_FILES) and last_edits.get(file, 0) <= index for file in files):
                newest["instructions", call.use.input_json] = call.id

    held = {call_id: reason for (reason, _), call_id in newest.items()}
    for call in calls:
        if call.held:
            held[call.id] = call.held
    return held


def _last_edits(activities: Sequence[Activity]) -> dict[str, int]:
    """For each file, the index of the last call that edited it."""
    last_edits = {}
    for index, activity in enumerate(activities):
        if activity.kind == "edit":
            for file in activity.files:
                last_edits[file] = index
    return last_edits


def _says_unchanged(call: ToolCall) -> bool:
    """Whether a read was answered by pointing to an earlier one."""
    return call.result_chars < _LONGEST_POINTER and _UNCHANGED.search(call.output.text.lower()) is not None
