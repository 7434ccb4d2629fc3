"""The old calls that stay whole whatever the size, because the agent follows them rather than consults them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..core.model import ToolCall
from ..core.result import Reason
from ..core.sizes import call_size
from .activity import Activity

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md")
_STUB_CHARS = 500
_UNCHANGED = re.compile(
    r"unchanged|not (?:been )?(?:changed|modified)|already (?:been )?read|(?:earlier|previous) (?:read|result)"
)


def held_calls(calls: Sequence[ToolCall], activities: Sequence[Activity]) -> dict[str, Reason]:
    """The calls that stay whole, by id, with the reason."""
    newest: dict[tuple[Reason, str], str] = {}  # of the calls that supersede one another
    newest_views: dict[object, str] = {}  # by files, and by arguments
    list_sizes: dict[str, int] = {}  # by tool
    last_edits = {file: at for at, each in enumerate(activities) if each.kind == "edit" for file in each.files}
    for at, (call, activity) in enumerate(zip(calls, activities)):
        if call.output.is_error:
            continue
        if activity.kind == "tasks":
            # A much smaller call only updates the list, or looks at a part of it.
            is_update = call.tool in list_sizes and call_size(call) < list_sizes[call.tool] / 2
            newest["task_list", f"{call.tool} {is_update}"] = call.id
            list_sizes[call.tool] = list_sizes[call.tool] if is_update else call_size(call)
        elif activity.kind == "skill":
            newest["instructions", call.use.input_json] = call.id
        elif activity.kind == "view" and activity.files in newest_views and _says_unchanged(call):
            if call.pinned:
                newest["still_current", call.id] = newest_views.get(call.use.input_json, newest_views[activity.files])
        elif activity.kind == "view" and activity.files:
            newest_views[activity.files] = newest_views[call.use.input_json] = call.id
            # A file that the agent goes on to edit is its work, not its instructions.
            if all(file.endswith(_INSTRUCTION_FILES) and last_edits.get(file, 0) <= at for file in activity.files):
                newest["instructions", call.use.input_json] = call.id
    held = {call_id: reason for (reason, _), call_id in newest.items()}
    for call in calls:
        if call.held:
            held[call.id] = call.held
    return held


def _says_unchanged(call: ToolCall) -> bool:
    """Whether a read was answered by pointing to an earlier one."""
    return call.result_chars < _STUB_CHARS and _UNCHANGED.search(call.output.text.lower()) is not None
