"""The threshold rule: Jev answers two questions about each old call, and a fixed threshold decides."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from .archive.archiver import Archiver
from .archive.dropped import announce
from .core.edits import DROP, Edit, Edits, Plan, Span, decision, droppable_groups
from .core.errors import HistoryTooLarge
from .core.model import Entry, ToolCall
from .core.notes import CUT, GAP, Remains, shown_chars
from .core.options import CompactOptions, check_number
from .core.result import Decision
from .core.sizes import call_size
from .jev.asking import JevAsker, Request, ask_all
from .jev.questions import BOTH, REQUEST_OVERHEAD, batch_calls, question_tokens, questions_for
from .jev.state import FittedState, fit, goal_for

_SLACK = 120  # a result that is no longer than this beyond its head would gain nothing by a cut


def plan(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    pinned: set[int],
    asker: JevAsker,
    options: CompactOptions,
    archiver: Archiver,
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
    return Plan(*carry_out(entries, calls, decisions, options.truncate_head_chars, archiver), usage)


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


def carry_out(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    decisions: Sequence[Decision],
    head_chars: int,
    archiver: Archiver,
) -> tuple[list[Decision], Edits]:
    """The edits that the decisions ask for, and the decisions as they then stand."""

    def truncate(call: ToolCall) -> Edit | None:
        return _truncated(call, head_chars, archiver)

    edits: Edits = {}
    doomed = []
    for call, each in zip(calls, decisions):
        if each.action == "drop_call":
            doomed.append(call)
            edits[call.id] = DROP if archiver.archive is None else DROP._replace(ref=archiver.remains_of(call).note.ref)
        elif each.action == "drop_result" and (edit := truncate(call)) is not None:
            edits[call.id] = edit
    if archiver.archive is None:  # as in the original, a dropped call leaves no trace
        return list(decisions), edits
    edits = announce(droppable_groups(entries, doomed), calls, edits, truncate, archiver)
    spared = {call.id for call in doomed if call.id not in edits or not edits[call.id].drop}
    return [
        replace(each, action="drop_result", reason="lists_dropped") if each.id in spared else each for each in decisions
    ], edits


def _truncated(call: ToolCall, head_chars: int, archiver: Archiver) -> Edit | None:
    """BUILD-2 to BUILD-4."""
    output = call.output
    is_long = len(output.text) > head_chars + _SLACK
    if not (is_long or output.images):
        return None
    before = archiver.remains_of(call)
    offset = 0 if before.is_start else len(output.text) - len(before.result)
    if not is_long:
        head, after = before.result, before
    elif before.is_whole or before.is_start:
        head = before.result[:head_chars]
        is_start = 0 < len(head) < before.note.chars
        after = Remains(before.note._replace(shown=len(head)), head, is_start=is_start)
    else:  # an excerpt holds whole lines, so it is cut between two
        head = before.result if len(before.result) <= head_chars else before.result[:head_chars].rpartition("\n")[0]
        is_marked = head == before.result or re.fullmatch(GAP, head.rpartition("\n")[2])
        excerpt = head if is_marked else f"{head}\n{CUT}"
        shown = shown_chars(excerpt) if head else 0
        after = Remains(before.note._replace(shown=shown), excerpt if shown else "")
    edit = Edit(after.text(), kept=(Span(None, offset, offset + len(head)),) if head else (), ref=after.note.ref)
    return edit if call_size(call, edit) < call_size(call) else None
