"""The budget rule from start to end."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from ..archive.archiver import Archiver
from ..core.edits import Edits, Plan, Usage, decision
from ..core.model import Action, Entry, Reason, ToolCall
from ..core.options import BudgetOptions
from ..core.result import Decision
from ..core.sizes import call_size
from .advice import parse, prompt_for
from .candidates import Candidate
from .filling import TRACES, Filling, State
from .limit import Ceiling, Try
from .lineup import Lineup
from .ranking import ranks_of
from .survey import Survey

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

DEFAULT_KEEP = 0.3  # with no token limit
_LEAST_ASKED = 300  # the size under which Jev's opinion of a call is not worth a question


@dataclass(frozen=True)
class Task:
    """A transcript to compact."""

    entries: Sequence[Entry]
    calls: Sequence[ToolCall]
    options: BudgetOptions
    archiver: Archiver
    tokens_after: Callable[[Edits], int]  # slow, since it rebuilds the transcript


def plan(task: Task, asker: JevAsker | None, reply: str | None) -> Plan:
    """Decide what becomes of each call. `reply` is the model's answer to `advice_prompt`, if it was asked."""
    advice = {} if reply is None else parse(reply)
    if _is_small_enough(task):
        return Plan([decision(call, "keep", call.held or "under_budget") for call in task.calls], {}, Usage())

    survey = Survey(task.entries, task.calls, task.options.goal, advice, task.archiver)
    lineup = Lineup(survey, task.entries, jev_ranks={})
    ceiling = _ceiling(task, survey, lineup)
    floor_tokens, fits = (None, True) if ceiling is None else (ceiling.floor.tokens, ceiling.is_within_reach)
    if ceiling is not None and not ceiling.is_worth_a_step:
        decisions = [decision(call, "keep", survey.held.get(call.id, "kept")) for call in task.calls]
        return Plan(decisions, {}, Usage(), floor_tokens, fits)

    answers, usage = _ask_jev(asker, survey, task)
    if answers:
        lineup = Lineup(survey, task.entries, ranks_of(answers))
    room = _most_room(task, survey)
    if ceiling is not None:
        room = ceiling.best_room(partial(_attempt, task, survey, lineup), room)
    filling = Filling(survey, lineup, room)
    edits = filling.edits()
    return Plan(_decisions(task.calls, filling, edits, answers), edits, usage, floor_tokens, fits)


def advice_prompt(task: Task) -> str:
    """The question for the agent's own model, or an empty string if nothing is to be removed."""
    if _is_small_enough(task):
        return ""
    survey = Survey(task.entries, task.calls, task.options.goal, {}, task.archiver)
    room = _most_room(task, survey)
    if ceiling := _ceiling(task, survey, Lineup(survey, task.entries, jev_ranks={})):
        if not ceiling.is_worth_a_step:
            return ""
        room = min(room, ceiling.room_between(ceiling.floor, ceiling.untouched))
    calls = [candidate.call for candidate in survey.candidates if not candidate.is_only_a_note]
    return prompt_for(calls, max(room, 0) * (1 - TRACES), task.options.goal)


def _is_small_enough(task: Task) -> bool:
    if task.options.token_limit is None:
        return task.options.keep == 1
    return task.tokens_after({}) <= task.options.token_limit


def _most_room(task: Task, survey: Survey) -> float:
    """What `keep` leaves the candidates. Old calls that are held use up its share too."""
    keep = task.options.keep
    if keep is None and task.options.token_limit is not None:
        return inf
    old_calls = [call for call in task.calls if not call.pinned]
    held_size = sum(call_size(call) for call in old_calls if call.id in survey.held)
    return (DEFAULT_KEEP if keep is None else keep) * sum(map(call_size, old_calls)) - held_size


def _ceiling(task: Task, survey: Survey, lineup: Lineup) -> Ceiling | None:
    if task.options.token_limit is None:
        return None
    size = sum(call_size(call) for call in task.calls if call.id not in survey.held)
    untouched = Try(size, size, task.tokens_after({}))
    return Ceiling(task.options.token_limit, _attempt(task, survey, lineup, 0), untouched)


def _attempt(task: Task, survey: Survey, lineup: Lineup, room: float) -> Try:
    filling = Filling(survey, lineup, room)
    return Try(room, filling.used, task.tokens_after(filling.edits()))


def _ask_jev(asker: JevAsker | None, survey: Survey, task: Task) -> tuple[dict[str, float], Usage]:
    """Jev's answers by call id, and what they took. With no asker there are none."""
    if asker is None:
        return {}, Usage()
    from ..jev.windows import ask_about  # a vendorer may have deleted it

    asked = [candidate.call for candidate in survey.candidates if candidate.size >= _LEAST_ASKED]
    return ask_about(asked, task.entries, task.calls, task.options.goal, asker)


def _decisions(
    calls: Sequence[ToolCall], filling: Filling, edits: Edits, answers: Mapping[str, float]
) -> list[Decision]:
    candidates = {candidate.call.id: candidate for candidate in filling.lineup.in_order}
    decisions = []
    for call in calls:
        candidate, edit = candidates.get(call.id), edits.get(call.id)
        action: Action
        if candidate is None:
            decisions.append(decision(call, "keep", filling.survey.held[call.id]))
            continue
        if edit is None:
            action, reason = "keep", _why_favoured(candidate)
        elif edit.drop:
            action, reason = "drop_call", _why_dropped(candidate)
        elif filling.states[candidate] == State.PASSAGES:
            action, reason = "excerpt", _why_favoured(candidate)
        elif filling.states[candidate] == State.BARE:
            action, reason = "excerpt", filling.why_bare[candidate]
        else:  # its own text is whole, but it has gained or lost the list
            action, reason = "excerpt", "lists_dropped"
        score = round(filling.lineup.scores[candidate], 3)
        decisions.append(decision(call, action, reason, keep_result=answers.get(call.id), score=score))
    return decisions


def _why_favoured(candidate: Candidate) -> Reason:
    if candidate.opinion:
        return "advised"
    if candidate.is_named or candidate.mentions:
        return "named"
    return "refetched" if candidate.is_refetched else "kept"


def _why_dropped(candidate: Candidate) -> Reason:
    if candidate.since.is_outdated:
        return "outdated"
    return "repeated" if candidate.since.is_repeated else "no_room"
