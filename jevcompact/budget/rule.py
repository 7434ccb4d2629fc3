"""The budget rule's decisions: how small the old calls must become, and what became of each."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..core.edits import Edit, Plan, Usage, decision
from ..core.model import Entry, ToolCall
from ..core.options import BudgetOptions
from ..core.result import Decision
from ..jev.asking import JevAsker
from .drafts import LONG_ARGUMENT, Draft, call_size
from .shrinking import Shrinker
from .windows import ask_about, weights_by_rank

Edits = dict[str, Edit]

LANDING = 0.7  # of the ceiling: one large step, so that the prompt cache breaks rarely
_NEAR_ENOUGH = 1.03
_TRIES = 8
_WORTH_ASKING = 400  # characters at stake


def plan(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    asker: JevAsker | None,
    options: BudgetOptions,
    tokens_after: Callable[[Edits], int],
) -> Plan:
    limit = options.token_limit
    if options.keep == 1 if limit is None else tokens_after({}) <= limit:
        return Plan([decision(call, "keep", call.held or "under_budget") for call in calls], {}, Usage())

    shrinker = Shrinker(entries, calls, options.protect_tools, options.goal)
    drafts, held = shrinker.drafts, shrinker.held
    answers: dict[str, float] = {}
    usage = Usage()
    if asker is not None:
        asked = [draft.call for draft in drafts if draft.size - shrinker.bare_size[draft] >= _WORTH_ASKING]
        answers, usage = ask_about(asked, entries, calls, options.goal, asker)
        weights = weights_by_rank(answers)
        for draft in drafts:
            draft.weight = weights.get(draft.call.id, 1.0)

    protected = sum(call_size(call) for call in calls if call.id in held and not call.pinned)
    floor = None if limit is None else tokens_after(shrinker.shrink(0, 0))
    fits = limit is None or floor is None or floor <= limit
    if fits:
        budget = options.keep * (protected + shrinker.size)
        # What cannot be shortened uses up the budget, but however large it is, it does not push out the other calls.
        stuck = sum(
            draft.input_chars for draft in drafts if draft.call.use.free_form and draft.input_chars > LONG_ARGUMENT
        )
        edits = shrinker.shrink(budget - protected, max(budget - protected, budget / 2 + stuck))
        if limit is not None and floor is not None:
            edits = _under_ceiling(shrinker, edits, floor, limit, tokens_after)
    else:
        edits = _best_effort(shrinker, protected, options.keep)

    by_id = {draft.call.id: draft for draft in drafts}
    decisions = [
        decision(call, "keep", held[call.id])
        if call.id in held
        else _decision(by_id[call.id], edits.get(call.id), answers.get(call.id), shrinker)
        for call in calls
    ]
    return Plan(decisions, edits, usage, floor, fits)


def _under_ceiling(
    shrinker: Shrinker, edits: Edits, floor: int, limit: int, tokens_after: Callable[[Edits], int]
) -> Edits:
    """Shrink further until the transcript is near the landing point. Tokens follow characters only roughly."""
    target = max(LANDING * limit, floor + (1 - LANDING) * (limit - floor))
    smallest = _size(shrinker, shrinker.shrink(0, 0))
    for _ in range(_TRIES):
        tokens = tokens_after(edits)
        if tokens <= min(_NEAR_ENOUGH * target, limit):
            return edits
        room = smallest + (_size(shrinker, edits) - smallest) * (target - floor) / (tokens - floor)
        edits = shrinker.shrink(room, room)
    return edits if tokens_after(edits) <= limit else shrinker.shrink(0, 0)


def _best_effort(shrinker: Shrinker, protected: int, keep: float) -> Edits:
    """The ceiling is out of reach, so nothing is destroyed for it, and no small step breaks the cache."""
    if keep == 1:
        return {}
    original = protected + sum(draft.original_size for draft in shrinker.drafts)
    edits = shrinker.shrink(keep * original - protected, math.inf)
    saving = shrinker.size - _size(shrinker, edits)
    return edits if saving >= (1 - LANDING) * (1 - keep) * shrinker.size else {}


def _size(shrinker: Shrinker, edits: Edits) -> int:
    return sum(draft.size_with(edits.get(draft.call.id)) for draft in shrinker.drafts)


def _decision(draft: Draft, edit: Edit | None, answer: float | None, shrinker: Shrinker) -> Decision:
    if edit is None:
        action, reason = "keep", "short" if draft.is_short else "kept"
    else:
        action, reason = ("drop_call", "no_room") if edit.drop else ("excerpt", "over_budget")
    return decision(draft.call, action, reason, keep_result=answer, score=shrinker.score(draft))
