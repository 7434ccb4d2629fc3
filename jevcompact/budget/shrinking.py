"""Bringing the unprotected old calls down to a given number of characters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from ..core.edits import DROP, Edit, droppable_groups
from ..core.model import Entry, ToolCall
from .activity import EDIT, READS, REPORT, SKILL, TASKS, VIEW, Activity, activity_of, replaced_lines
from .drafts import Draft, call_size
from .selection import fill
from .signals import Signals
from .values import UNIT, appraise

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md")
_MOST_PASSAGES = 100_000  # past that they grow, which saves memory on huge transcripts
_FILES_PER_EDIT = 20  # each gets a copy of the edit's lines
_WORK_LIST_CHARS = 1000  # anything shorter only says that a subagent has started
_WORK_LIST_SHARE = 0.4  # of the room for excerpts


class Shrinker:
    """Does the work that no size depends on once, so that several sizes can be tried."""

    def __init__(
        self, entries: Sequence[Entry], calls: Sequence[ToolCall], protect_tools: Collection[str], goal: str | None
    ) -> None:
        activities = list(map(activity_of, calls))
        self.held = _held(calls, activities, protect_tools)
        ages = range(len(calls) - 1, -1, -1)
        self.drafts = drafts = [Draft(*each) for each in zip(calls, activities, ages) if each[0].id not in self.held]
        self.size = sum(draft.size for draft in drafts)
        self.held_size = sum(call_size(call) for call in calls if call.id in self.held and not call.pinned)
        _cut(calls, activities, drafts)
        self.signals = Signals(entries, calls, activities, drafts, goal)
        self.name_values = appraise(self.signals)
        by_id = {draft.call.id: draft for draft in drafts}
        groups = [[by_id[call.id] for call in group] for group in droppable_groups(entries, (d.call for d in drafts))]
        self._drop_order = sorted(groups, key=lambda group: max(map(_reluctance, group)))
        self._bare = {draft: draft.edit() for draft in drafts}
        self.bare_size = {draft: draft.size_with(edit) for draft, edit in self._bare.items()}

    def size_with(self, edits: dict[str, Edit]) -> int:
        return sum(draft.size_with(edits.get(draft.call.id)) for draft in self.drafts)

    def score(self, draft: Draft) -> float:
        """The call's expected use: its passages' values, and an equal share of each name with its other holders."""
        places = self.signals.passages_of
        passages = [passage for source in draft.sources for passage in source.passages]
        names = sum(self.name_values[name] // len(places[name]) for passage in passages for name in passage.names)
        return round((names + sum(passage.value + passage.quoting for passage in passages)) / UNIT, 4)

    def shrink(self, room: float, room_for_bare_calls: float, drop_only_reads: bool = False) -> dict[str, Edit]:
        """Edits that leave at most `room` characters, or else bare calls within their own allowance."""
        if self.size <= room:
            return {}
        used, dropped = sum(self.bare_size.values()), set()
        for group in self._drop_order:
            if used <= room_for_bare_calls or (drop_only_reads and any(map(_reluctance, group))):
                break
            dropped.update(group)
            used -= sum(self.bare_size[draft] for draft in group)
        edits = {draft: edit for draft, edit in self._bare.items() if edit and draft not in dropped}
        if room > used:
            edits = self._spend(list(edits), int(room - used))
        return {**{d.call.id: edit for d, edit in edits.items()}, **{d.call.id: DROP for d in dropped}}

    def _spend(self, drafts: Sequence[Draft], spare: int) -> dict[Draft, Edit]:
        """Spend `spare` on the work list, then on the best passages, then on whole calls."""
        room = spare + sum(self.bare_size[draft] for draft in drafts)
        for draft in drafts:
            draft.reset()
        if lists := [d for d in drafts if d.activity.kind == REPORT and len(d.work_list.text) > _WORK_LIST_CHARS]:
            newest = lists[-1]
            newest.keep_work_list()
            cost = newest.size_with(newest.edit()) - self.bare_size[newest]
            if cost <= _WORK_LIST_SHARE * spare:
                spare -= cost
            else:
                newest.reset()
        fill([draft for draft in drafts if not draft.whole], self.name_values, spare)
        edits = {draft: draft.edit() for draft in drafts}
        spare = room - sum(draft.size_with(edit) for draft, edit in edits.items())
        for draft in reversed(drafts):
            if (missing := draft.size - draft.size_with(edits[draft])) <= spare:
                edits[draft], spare = None, spare - missing
        return {draft: edit for draft, edit in edits.items() if edit}


def _held(calls: Sequence[ToolCall], activities: Sequence[Activity], protect_tools: Collection[str]) -> dict[str, str]:
    """The calls that stay whole whatever the budget, with the reason."""
    held: dict[str, str] = {}
    newest: dict[tuple[str, str], str] = {}  # of calls that supersede one another
    last_edits = {file: at for at, each in enumerate(activities) if each.kind == EDIT for file in each.files}
    for at, (call, activity) in enumerate(zip(calls, activities)):
        # A file that the agent goes on to edit is its work, not its instructions.
        rules = [file for file in activity.files if file.endswith(_INSTRUCTION_FILES) and last_edits.get(file, 0) <= at]
        if call.held or call.tool in protect_tools:
            held[call.id] = call.held or "protected"
        if call.is_error:
            continue
        if activity.kind == TASKS:
            newest["task_list", call.tool] = call.id
        elif activity.kind == SKILL or (activity.kind == VIEW and rules):
            newest["instructions", call.use.input_json] = call.id
    return {**{call_id: reason for (reason, _), call_id in newest.items()}, **held}


def _cut(calls: Sequence[ToolCall], activities: Sequence[Activity], drafts: Sequence[Draft]) -> None:
    """Cut every draft into passages, newest first, so that each knows what later calls replaced."""
    by_id = {draft.call.id: draft for draft in drafts}
    least_passage = sum(draft.size for draft in drafts) // _MOST_PASSAGES
    replaced: dict[str, set[str]] = defaultdict(set)
    for call, activity in zip(reversed(calls), reversed(activities)):
        names = [file.rpartition("/")[2] for file in activity.files[:_FILES_PER_EDIT]]
        if draft := by_id.get(call.id):
            draft.cut(replaced[names[0]] if names else (), least_passage)
        if activity.kind == EDIT and not call.is_error:
            lines = replaced_lines(call.input)
            for name in names:
                replaced[name] |= lines


def _reluctance(draft: Draft) -> int:
    """Reads go first, then calls that may have changed something, and short errors last."""
    return 2 if draft.call.is_error and draft.is_short else 0 if draft.activity.kind in READS else 1
