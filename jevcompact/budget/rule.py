"""The budget rule from start to end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..archive.archiver import Archiver
from ..core.edits import Edit, Edits, Plan, Usage, decision
from ..core.model import ToolCall
from ..core.options import BudgetOptions
from ..core.result import Decision, Reason
from ..core.sizes import call_size
from . import ceiling, scores
from .activity import activities_of
from .advice import Advice, parse, prompt_for
from .blocks import layout_of
from .candidates import candidates_among, held_calls
from .ceiling import Context
from .rendering import edits_for
from .selection import Appraisal
from .signals import Description, describe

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
    layouts = [[layout_of(source, candidate) for source in candidate.sources] for candidate in candidates]
    descriptions = describe(context.entries, calls, activities, candidates, layouts, options.goal)
    appraisals = list(map(Appraisal, candidates, layouts, map(scores.offline, descriptions)))

    # Held calls use up the budget too, but however large they are, they push out no other call.
    held_size = sum(call_size(call) for call in calls if call.id in held and not call.pinned)
    room = options.keep * (held_size + sum(call_size(each.call) for each in candidates)) - held_size
    limit = options.token_limit
    floor = None if limit is None else ceiling.floor_of(appraisals, context, archiver)
    fits = limit is None or floor is None or floor.tokens <= limit

    answers: dict[str, float] = {}
    usage = Usage()
    if asker is not None and (fits or ceiling.best_effort(appraisals, options.keep, held_size, context)):
        from ..jev.windows import ask_about  # a vendorer may have deleted it

        asked = [each.call for each in candidates if _is_at_stake(each.call)]
        answers, usage = ask_about(asked, context.entries, calls, options.goal, asker)
        appraisals = scores.with_answers(appraisals, answers)
    if advice is not None:
        appraisals = scores.with_advice(appraisals, advice)

    edits: Edits
    if limit is None or floor is None:
        edits = edits_for(appraisals, room)
    elif fits:
        edits = ceiling.under_limit(appraisals, room, limit, floor, context, archiver)
    else:
        edits = ceiling.best_effort(appraisals, options.keep, held_size, context)

    decided = {call.id: decision(call, "keep", held[call.id]) for call in calls if call.id in held}
    for appraisal, description in zip(appraisals, descriptions):
        call_id = appraisal.candidate.call.id
        decided[call_id] = _decision(appraisal, description, edits.get(call_id), advice, answers.get(call_id))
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


def _decision(
    appraisal: Appraisal, description: Description, edit: Edit | None, advice: Advice | None, answer: float | None
) -> Decision:
    candidate = appraisal.candidate
    call, score = candidate.call, scores.of_call(appraisal)
    is_advised = advice is not None and call.id in advice
    reason: Reason
    if edit is None:
        reason = "short" if candidate.is_short and not candidate.input else "kept"
        if reason == "kept" and (is_advised or description.is_named):
            reason = "advised" if is_advised else "named"
        return decision(call, "keep", reason, keep_result=answer, score=score)
    if edit.drop:
        return decision(call, "drop_call", "no_room", keep_result=answer, score=score)
    if advice is not None:
        reason = "over_budget" if is_advised else "not_advised"
    elif description.is_repeated:
        reason = "repeated"
    else:
        reason = "outdated" if candidate.is_edited_since else "over_budget"
    return decision(call, "excerpt", reason, keep_result=answer, score=score)
