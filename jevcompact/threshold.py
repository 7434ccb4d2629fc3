"""The threshold rule: Jev answers two questions about each old call, and a fixed threshold decides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .core.edits import DROP, Edit, Plan, decision, droppable_groups
from .core.errors import HistoryTooLarge
from .core.model import Entry, Output, ToolCall
from .core.notes import EXCERPT, GAP, MAX_LENGTH, NOTHING, START, WHOLE, detach
from .core.options import CompactOptions, check_number
from .core.result import Decision
from .jev.asking import JevAsker, Request, ask_all
from .jev.questions import BOTH, REQUEST_OVERHEAD, batch_calls, question_tokens, questions_for
from .jev.state import FittedState, fit, goal_for


def plan(
    entries: Sequence[Entry], calls: Sequence[ToolCall], pinned: set[int], asker: JevAsker, options: CompactOptions
) -> Plan:
    candidates = [call for call in calls if not call.held]

    def prepare(max_state_tokens: int) -> list[Request]:
        if not candidates:
            return []
        state = fitted_state(entries, calls, pinned, replace(options, max_state_tokens=max_state_tokens))
        batches = batch_calls(candidates, state.tokens, options.max_request_tokens)
        return [Request(state, questions_for(batch, BOTH)) for batch in batches]

    answers, usage = ask_all(asker, prepare, options.max_state_tokens)
    decisions = [
        _decide(call, answers.get(f"call_{call.id}", 1.0), answers.get(f"result_{call.id}", 1.0), options)
        for call in calls
    ]
    decisions = within_provider_rules(entries, calls, decisions)
    return Plan(decisions, edits_for(calls, decisions, options.truncate_head_chars), usage)


def fitted_state(
    entries: Sequence[Entry], calls: Sequence[ToolCall], pinned: set[int], options: CompactOptions
) -> FittedState:
    costs = [question_tokens(call) for call in calls if not call.held]
    space = options.max_request_tokens - REQUEST_OVERHEAD
    # Room for one call's questions is a must. Room for many saves sending the state again and again.
    needed = max(costs, default=0)
    wanted = max(needed, min(sum(costs), options.max_request_tokens // 8))
    goal = goal_for(entries, options.goal)
    state = fit(enumerate(entries), calls, pinned, goal, min(options.max_state_tokens, space - wanted))
    limit = min(options.max_state_tokens, space - needed)
    if state.tokens > limit:
        raise HistoryTooLarge(
            f"the history is too large for one Jev state ({state.tokens} tokens at its smallest, room for "
            f"{max(limit, 0)}); the budget rule, compact_to_budget, takes any length"
        )
    return state


def decide_call(
    call: ToolCall, keep_call: float, keep_result: float, options: CompactOptions | None = None
) -> Decision:
    """The decision for one call, given Jev's two answers."""
    check_number("keep_call", keep_call, 0, 1)
    check_number("keep_result", keep_result, 0, 1)
    return _decide(call, keep_call, keep_result, options)


def _decide(call: ToolCall, keep_call: float, keep_result: float, options: CompactOptions | None) -> Decision:
    threshold = options.keep_threshold if options else CompactOptions.keep_threshold
    if call.held:
        return decision(call, "keep", call.held, 1.0, 1.0)
    if keep_result >= threshold:
        return decision(call, "keep", "kept", keep_call, keep_result)
    if keep_call >= threshold:
        return decision(call, "drop_result", "result_dropped", keep_call, keep_result)
    return decision(call, "drop_call", "call_dropped", keep_call, keep_result)


def within_provider_rules(
    entries: Sequence[Entry], calls: Sequence[ToolCall], decisions: Sequence[Decision]
) -> list[Decision]:
    """Truncate each call that was to be dropped but that its provider needs."""
    doomed = [call for call, each in zip(calls, decisions) if each.action == "drop_call"]
    allowed = {call.id for group in droppable_groups(entries, doomed) for call in group}
    return [
        replace(each, action="drop_result", reason="call_required")
        if each.action == "drop_call" and each.id not in allowed
        else each
        for each in decisions
    ]


def edits_for(calls: Sequence[ToolCall], decisions: Sequence[Decision], head_chars: int) -> dict[str, Edit]:
    edits = {}
    for call, each in zip(calls, decisions):
        if each.action == "drop_call":
            edits[call.id] = DROP
        elif each.action == "drop_result" and (text := _truncated(call.output, head_chars)) is not None:
            edits[call.id] = Edit(text)
    return edits


def _truncated(output: Output, head_chars: int) -> str | None:
    too_long = len(output.text) > head_chars + MAX_LENGTH + 1
    if not (too_long or output.images):
        return None
    note, body = detach(output)
    if too_long and len(body) > head_chars:
        is_start = note.left in (WHOLE, START) and not note.arguments
        body = body[:head_chars] if is_start else _first_lines(body, head_chars)
        note = note._replace(left=NOTHING if not body else START if is_start else EXCERPT)
    return note.attach(body)


def _first_lines(excerpt: str, chars: int) -> str:
    """An excerpt holds whole lines, so it is cut between two."""
    lines = excerpt[:chars].rpartition("\n")[0]
    return lines if not lines or lines.rpartition("\n")[2] == GAP else f"{lines}\n{GAP}"
