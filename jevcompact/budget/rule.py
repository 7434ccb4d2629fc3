"""The budget rule's decisions: how small the old calls must become, and what became of each."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..core.edits import Edit, Plan, Usage, decision
from ..core.model import Entry, ToolCall
from ..core.options import BudgetOptions
from ..core.result import Decision
from ..jev.asking import JevAsker
from ..jev.windows import ask_about, weights_by_rank
from .drafts import LONG_ARGUMENT, Draft
from .shrinking import Shrinker

Edits = dict[str, Edit]

LANDING = 0.7  # of the ceiling: one large step, so that the prompt cache breaks rarely
_NEAR_ENOUGH = 1.03
_LEAST_STEP = 0.95
_WORTH_ASKING = 400  # characters at stake


def plan(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    asker: JevAsker | None,
    options: BudgetOptions,
    tokens_after: Callable[[Edits], int],
) -> Plan:
    limit, keep = options.token_limit, options.keep
    is_small_enough = keep == 1 if limit is None else tokens_after({}) <= limit
    if is_small_enough:
        return Plan([decision(call, "keep", call.held or "under_budget") for call in calls], {}, Usage())

    shrinker = Shrinker(entries, calls, options.protect_tools, options.goal)
    floor = tokens_after(shrinker.shrink(0, 0)) if limit else 0
    fits = limit is None or floor <= limit
    answers: dict[str, float] = {}
    usage = Usage()
    if asker is not None and (fits or _best_effort(shrinker, keep)):
        asked = [draft.call for draft in shrinker.drafts if draft.size - shrinker.bare_size[draft] >= _WORTH_ASKING]
        answers, usage = ask_about(asked, entries, calls, options.goal, asker)
        weights = weights_by_rank(answers)
        for draft in shrinker.drafts:
            draft.weight = weights.get(draft.call.id, 1.0)

    if limit is None:
        edits = _to_share(shrinker, keep)
    elif fits:
        # A call that may have changed something goes only if the ceiling needs it to.
        edits = _under_ceiling(shrinker, _to_share(shrinker, keep, drop_only_reads=True), floor, limit, tokens_after)
    else:
        edits = _best_effort(shrinker, keep)

    by_id = {draft.call.id: draft for draft in shrinker.drafts}
    decisions = [
        decision(call, "keep", shrinker.held[call.id])
        if call.id in shrinker.held
        else _decision(by_id[call.id], edits.get(call.id), answers.get(call.id), shrinker)
        for call in calls
    ]
    return Plan(decisions, edits, usage, floor if limit else None, fits)


def _to_share(shrinker: Shrinker, keep: float, drop_only_reads: bool = False) -> Edits:
    """What cannot be shortened uses up the budget, but however large it is, it pushes out no other call."""
    budget = keep * (shrinker.held_size + shrinker.size)
    free_form = [draft.input_chars for draft in shrinker.drafts if not draft.call.may_remove_arguments]
    allowance = max(keep * shrinker.size, budget / 2) + sum(chars for chars in free_form if chars > LONG_ARGUMENT)
    return shrinker.shrink(budget - shrinker.held_size, allowance, drop_only_reads)


def _under_ceiling(
    shrinker: Shrinker, edits: Edits, floor: int, limit: int, tokens_after: Callable[[Edits], int]
) -> Edits:
    """Shrink further until the transcript is near the landing point. Tokens follow characters only roughly."""
    target = max(LANDING * limit, floor + (1 - LANDING) * (limit - floor))
    smallest = shrinker.size_with(shrinker.shrink(0, 0))
    room = float(shrinker.size_with(edits))
    while (tokens := tokens_after(edits)) > min(_NEAR_ENOUGH * target, limit):
        spare = (room - smallest) * min((target - floor) / (tokens - floor), _LEAST_STEP)
        room = smallest + spare if spare >= 1 else 0
        edits = shrinker.shrink(room, room)
    return edits


def _best_effort(shrinker: Shrinker, keep: float) -> Edits:
    """The ceiling is out of reach, so nothing is destroyed for it, and no small step breaks the cache."""
    if keep == 1:
        return {}
    original = shrinker.held_size + sum(draft.original_size for draft in shrinker.drafts)
    edits = shrinker.shrink(keep * original - shrinker.held_size, math.inf)
    saving = shrinker.size - shrinker.size_with(edits)
    return edits if saving >= (1 - LANDING) * (1 - keep) * shrinker.size else {}


def _decision(draft: Draft, edit: Edit | None, answer: float | None, shrinker: Shrinker) -> Decision:
    if edit is None:
        action, reason = "keep", "short" if draft.is_short else "kept"
    else:
        action, reason = ("drop_call", "no_room") if edit.drop else ("excerpt", "over_budget")
    return decision(draft.call, action, reason, keep_result=answer, score=shrinker.score(draft))
