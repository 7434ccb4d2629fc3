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
from . import ceiling, scores
from .activity import activities_of
from .advice import Advice, parse, prompt_for
from .candidates import held_calls
from .ceiling import Context
from .rendering import edits_for
from .scores import Appraisal
from .survey import survey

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

    held, appraisals = survey(context.entries, calls, options.goal, archiver)
    # Held calls use up the budget too, but however large they are, they push out no other call.
    held_size = sum(call_size(call) for call in calls if call.id in held and not call.pinned)
    room = options.keep * (held_size + sum(call_size(each.candidate.call) for each in appraisals)) - held_size
    floor = ceiling.floor_of(appraisals, options.token_limit, context, archiver) if options.token_limit else None
    fits = floor is None or floor.tokens <= floor.limit

    answers: dict[str, float] = {}
    usage = Usage()
    if asker is not None and (fits or ceiling.best_effort(appraisals, options.keep, held_size, context)):
        from ..jev.windows import ask_about  # a vendorer may have deleted it

        asked = [each.candidate.call for each in appraisals if _is_at_stake(each.candidate.call)]
        answers, usage = ask_about(asked, context.entries, calls, options.goal, asker)
        appraisals = scores.with_answers(appraisals, answers)
    if advice is not None:
        appraisals = scores.with_advice(appraisals, advice)

    if floor is None:
        edits = edits_for(appraisals, room)
    elif fits:
        edits = ceiling.under_limit(appraisals, room, floor, context, archiver)
    else:
        edits = ceiling.best_effort(appraisals, options.keep, held_size, context)

    decided = {call.id: decision(call, "keep", held[call.id]) for call in calls if call.id in held}
    for appraisal in appraisals:
        call = appraisal.candidate.call
        action, reason = _what_and_why(appraisal, edits.get(call.id), advice)
        decided[call.id] = decision(call, action, reason, None, answers.get(call.id), scores.of_call(appraisal))
    return Plan([decided[call.id] for call in calls], edits, usage, floor.tokens if floor else None, fits)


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


def _what_and_why(appraisal: Appraisal, edit: Edit | None, advice: Advice | None) -> tuple[Action, Reason]:
    candidate = appraisal.candidate
    is_advised = advice is not None and candidate.call.id in advice
    if edit is None:
        if candidate.is_short and candidate.input is None:
            return "keep", "short"
        if is_advised:
            return "keep", "advised"
        return "keep", "named" if appraisal.is_named else "kept"
    if edit.drop:
        return "drop_call", "no_room"
    if advice is not None:
        return "excerpt", "over_budget" if is_advised else "not_advised"
    repeated = [block.repeated for description in appraisal.descriptions for block in description.blocks]
    if sum(repeated) > len(repeated) / 2:
        return "excerpt", "repeated"
    return "excerpt", "outdated" if candidate.is_edited_since else "over_budget"
