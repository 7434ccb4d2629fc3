"""The budget rule from start to end."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ..archive.archiver import Archiver
from ..core.edits import Edits, Plan, Usage, decision
from ..core.model import ToolCall
from ..core.options import BudgetOptions
from ..core.result import Action, Decision, Reason
from ..core.sizes import call_size
from . import ceiling
from .activity import Activity, activities_of
from .advice import Advice, parse, prompt_for
from .appraisal import Appraisal, appraise
from .candidates import Candidate, candidates_among
from .ceiling import Context, Floor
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
    """Decide what becomes of each call. `reply` is the model's answer to `advice_prompt`, if it was asked."""
    advice = None if reply is None else parse(reply)
    if _is_small_enough(options, context):
        return Plan([decision(call, "keep", call.held or "under_budget") for call in calls], {}, Usage())

    activities = activities_of(calls)
    held = held_calls(calls, activities)
    candidates = candidates_among(calls, activities, held, archiver)

    floor, floor_tokens, fits = None, None, True
    if options.token_limit is not None:
        floor = ceiling.floor_of(_unheld(calls, activities, held), candidates, options.token_limit, context, archiver)
        floor_tokens, fits = floor.tokens, floor.fits
    room = _room_for(candidates, calls, options.keep, floor, context)
    if room is None:
        decisions = [decision(call, "keep", held.get(call.id, "kept")) for call in calls]
        return Plan(decisions, {}, Usage(), floor_tokens, fits)

    answers, usage = _ask_jev(asker, candidates, calls, options.goal, context)
    present = present_of(context.entries, calls, activities, options.goal)
    appraisals = appraise(candidates, present, Opinions(advice, ranks_of(answers)), room)
    if floor is not None and floor.fits:
        edits = ceiling.under_limit(appraisals, room, floor, context, archiver)
    else:
        edits = edits_for(appraisals, room)
    return Plan(_decisions(calls, held, appraisals, edits, advice, answers), edits, usage, floor_tokens, fits)


def advice_prompt(calls: Sequence[ToolCall], options: BudgetOptions, context: Context) -> str:
    """The question for the agent's own model, or an empty string if no call is at stake."""
    if _is_small_enough(options, context):
        return ""
    activities = activities_of(calls)
    unheld = _unheld(calls, activities, held_calls(calls, activities))
    at_stake = [(call, activity) for call, activity in unheld if _is_at_stake(call)]
    return prompt_for(at_stake, options.keep)


def _is_small_enough(options: BudgetOptions, context: Context) -> bool:
    if options.token_limit is None:
        return options.keep == 1
    return context.tokens_after({}) <= options.token_limit


def _is_at_stake(call: ToolCall) -> bool:
    return len(call.use.input_json) + call.result_chars >= _AT_STAKE or call.output.images > 0


def _unheld(
    calls: Sequence[ToolCall], activities: Sequence[Activity], held: Mapping[str, Reason]
) -> list[tuple[ToolCall, Activity]]:
    return [(call, activity) for call, activity in zip(calls, activities) if call.id not in held]


def _room_for(
    candidates: Sequence[Candidate], calls: Sequence[ToolCall], keep: float, floor: Floor | None, context: Context
) -> float | None:
    """The characters that the candidates may keep, or None if they are best left as they are."""
    # Held and short calls use up the budget too, but however large they are, they push out no other call.
    old_size = sum(call_size(call) for call in calls if not call.pinned)
    fixed_size = old_size - sum(candidate.size for candidate in candidates)
    if floor is not None and not floor.fits:
        return ceiling.room_out_of_reach(candidates, fixed_size, keep, floor, context)
    return keep * old_size - fixed_size


def _ask_jev(
    asker: JevAsker | None,
    candidates: Sequence[Candidate],
    calls: Sequence[ToolCall],
    goal: str | None,
    context: Context,
) -> tuple[dict[str, float], Usage]:
    """Jev's answers by call id, and what they took. With no asker there are none."""
    if asker is None:
        return {}, Usage()
    from ..jev.windows import ask_about  # a vendorer may have deleted it

    asked = [candidate.call for candidate in candidates if _is_at_stake(candidate.call)]
    return ask_about(asked, context.entries, calls, goal, asker)


def _decisions(
    calls: Sequence[ToolCall],
    held: Mapping[str, Reason],
    appraisals: Sequence[Appraisal],
    edits: Edits,
    advice: Advice | None,
    answers: Mapping[str, float],
) -> list[Decision]:
    appraisal_of = {appraisal.candidate.call.id: appraisal for appraisal in appraisals}
    decisions = []
    for call in calls:
        appraisal, edit = appraisal_of.get(call.id), edits.get(call.id)
        action: Action
        if edit is None:
            action, reason = "keep", held.get(call.id) or _why_kept(appraisal, advice)
        elif edit.drop:
            action, reason = "drop_call", "no_room"
        else:
            action, reason = "excerpt", _why_edited(appraisal, advice)
        score = None if appraisal is None else round(appraisal.score, 3)
        decisions.append(decision(call, action, reason, keep_result=answers.get(call.id), score=score))
    return decisions


def _why_kept(appraisal: Appraisal | None, advice: Advice | None) -> Reason:
    """Why a call that is not held stays whole."""
    if appraisal is None:
        return "short"
    if advice is not None and appraisal.candidate.call.id in advice:
        return "advised"
    return "named" if appraisal.is_named else "kept"


def _why_edited(appraisal: Appraisal | None, advice: Advice | None) -> Reason:
    if appraisal is None:  # a short call changes only if it is the carrier
        return "lists_dropped"
    candidate = appraisal.candidate
    if advice is not None:
        return "over_budget" if candidate.call.id in advice else "not_advised"
    if candidate.since.is_outdated or candidate.since.edits:
        return "outdated"
    return "repeated" if candidate.since.is_repeated else "over_budget"
