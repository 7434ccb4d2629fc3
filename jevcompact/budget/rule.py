"""The budget rule from start to end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..archive.archiver import Archiver
from ..core.edits import Edit, Plan, Usage, decision
from ..core.model import ToolCall
from ..core.options import BudgetOptions
from ..core.result import Action, Reason
from ..core.sizes import call_size
from . import ceiling
from .activity import activities_of
from .advice import Advice, parse, prompt_for
from .appraisal import Appraisal, appraise
from .candidates import candidates_among
from .ceiling import Context
from .holds import held_calls
from .rendering import edits_for
from .scores import Opinions, ranks_of
from .signals import present_of

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

_AT_STAKE = 400  # characters of arguments and result, under which no opinion is worth asking for


def plan(
    calls: Sequence[ToolCall],
    options: BudgetOptions,
    context: Context,
    archiver: Archiver,
    asker: JevAsker | None,
    reply: str | None,
) -> Plan:
    advice = None if reply is None else parse(reply)
    if _is_small_enough(options, context):
        return Plan([decision(call, "keep", call.held or "under_budget") for call in calls], {}, Usage())

    activities = activities_of(calls)
    held = held_calls(calls, activities)
    candidates = candidates_among(calls, activities, held, archiver)

    # Held and short calls use up the budget too, but however large they are, they push out no other call.
    old_size = sum(call_size(call) for call in calls if not call.pinned)
    fixed_size = old_size - sum(candidate.size for candidate in candidates)
    room = options.keep * old_size - fixed_size
    floor = None
    if options.token_limit is not None:
        unheld = [each for each in zip(calls, activities) if each[0].id not in held]
        floor = ceiling.floor_of(unheld, candidates, options.token_limit, context, archiver)
        if not floor.fits:
            best_effort = ceiling.room_out_of_reach(candidates, fixed_size, options.keep, floor, context)
            if best_effort is None:
                decisions = [decision(call, "keep", held.get(call.id, "kept")) for call in calls]
                return Plan(decisions, {}, Usage(), floor.tokens, fits=False)
            room = best_effort

    answers: dict[str, float] = {}
    usage = Usage()
    if asker is not None:
        from ..jev.windows import ask_about  # a vendorer may have deleted it

        asked = [candidate.call for candidate in candidates if _is_at_stake(candidate.call)]
        answers, usage = ask_about(asked, context.entries, calls, options.goal, asker)

    present = present_of(context.entries, calls, activities, options.goal)
    appraisals = appraise(candidates, present, Opinions(advice, ranks_of(answers)), room)
    if floor is not None and floor.fits:
        edits = ceiling.under_limit(appraisals, room, floor, context, archiver)
    else:
        edits = edits_for(appraisals, room)

    appraisal_of = {appraisal.candidate.call.id: appraisal for appraisal in appraisals}
    decisions = []
    for call in calls:
        appraisal = appraisal_of.get(call.id)
        action, reason = _what_and_why(held.get(call.id), appraisal, edits.get(call.id), advice)
        score = None if appraisal is None else round(appraisal.score, 3)
        decisions.append(decision(call, action, reason, keep_result=answers.get(call.id), score=score))
    return Plan(decisions, edits, usage, floor.tokens if floor else None, floor is None or floor.fits)


def advice_prompt(calls: Sequence[ToolCall], options: BudgetOptions, context: Context) -> str:
    if _is_small_enough(options, context):
        return ""
    activities = activities_of(calls)
    held = held_calls(calls, activities)
    at_stake = [each for each in zip(calls, activities) if each[0].id not in held and _is_at_stake(each[0])]
    return prompt_for(at_stake, options.keep)


def _is_small_enough(options: BudgetOptions, context: Context) -> bool:
    if options.token_limit is None:
        return options.keep == 1
    return context.tokens_after({}) <= options.token_limit


def _is_at_stake(call: ToolCall) -> bool:
    return len(call.use.input_json) + call.result_chars >= _AT_STAKE or call.output.images > 0


def _what_and_why(
    held: Reason | None, appraisal: Appraisal | None, edit: Edit | None, advice: Advice | None
) -> tuple[Action, Reason]:
    if edit is not None and edit.drop:
        return "drop_call", "no_room"
    if appraisal is None:
        return ("keep", held or "short") if edit is None else ("excerpt", "lists_dropped")
    candidate = appraisal.candidate
    is_advised = advice is not None and candidate.call.id in advice
    if edit is None:
        if is_advised:
            return "keep", "advised"
        return "keep", "named" if appraisal.is_named else "kept"
    if advice is not None:
        return "excerpt", "over_budget" if is_advised else "not_advised"
    if candidate.since.is_outdated or candidate.since.edits:
        return "excerpt", "outdated"
    return "excerpt", "repeated" if candidate.since.is_repeated else "over_budget"
