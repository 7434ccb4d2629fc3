"""The threshold rule, which is the algorithm of `fast-jev-compaction`.

Jev answers two questions about each old call: does the agent still need to know that it made the call, and will it
use the result again? By a fixed threshold on the answers, the call is kept, has its result cut to its head, or is
dropped. `plan` is the whole rule. Ids such as ROOM-1 name the rules of docs/spec.md.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .archive.archiver import Archiver
from .archive.dropped import with_drops
from .core.edits import DROP, Edit, Edits, Plan, Span, Usage, decision, droppable_groups
from .core.errors import HistoryTooLarge
from .core.model import Entry, ToolCall
from .core.notes import CUT, Remains, shown_chars
from .core.options import CompactOptions, check_number
from .core.pairing import with_protection
from .core.result import Decision
from .core.sizes import call_size
from .jev.asking import Answers, Inquiry, JevAsker, ask_all
from .jev.fitting import fit
from .jev.questions import REQUEST_OVERHEAD, batch_calls, question_tokens, questions_for
from .jev.state import FittedState, History, whole_history

_SLACK = 120  # a result that is no longer than this beyond its head would gain nothing by a cut


def plan(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    pinned: set[int],
    asker: JevAsker,
    options: CompactOptions,
    archiver: Archiver,
) -> Plan:
    """What becomes of each call. The pipeline has paired and pinned them, and will rebuild the messages."""
    candidates = [call for call in calls if not call.held]

    answers: Answers = {}
    usage = Usage()
    if candidates:  # ROOM-1
        history = whole_history(entries, calls, pinned, options.goal)  # GOAL, RED and STATE
        fitted = fitted_state(history, calls, options)  # ROOM and FIT
        batches = batch_calls(candidates, fitted.tokens, options.max_request_tokens)  # ASK-2 to ASK-4
        questions = [questions_for(batch) for batch in batches]  # ASK-1
        answers, usage = ask_all(asker, [Inquiry(history, fitted, questions)])  # ASK-5 to ASK-7

    decisions = []
    for call in calls:  # DECIDE-6
        keep_call = answers.get(f"call_{call.id}", 1.0)
        keep_result = answers.get(f"result_{call.id}", 1.0)
        decisions.append(_decide(call, keep_call, keep_result, options.keep_threshold))

    decisions, edits = carry_out(entries, calls, decisions, options.truncate_head_chars, archiver)  # BUILD
    return Plan(decisions, edits, usage)


def fitted_state(history: History, calls: Sequence[ToolCall], options: CompactOptions) -> FittedState:
    """The history in a state that leaves room in a request for the questions about `calls`."""
    costs = [question_tokens(call) for call in calls if not call.held]
    space = options.max_request_tokens - REQUEST_OVERHEAD
    # Room for one call's questions is a must. Room for many saves sending the state again and again.
    needed = max(costs, default=0)
    wanted = max(needed, min(sum(costs), options.max_request_tokens // 8))
    target = min(options.max_state_tokens, space - wanted)
    limit = min(options.max_state_tokens, space - needed)

    fitted = fit(history, target)  # ROOM-2
    if fitted.tokens > limit:  # ROOM-3
        raise HistoryTooLarge(
            f"the history is too large for one Jev state ({fitted.tokens} tokens at its smallest, room for "
            f"{max(limit, 0)}); the budget rule, compact_to_budget, takes any length"
        )
    return fitted


def decide_call(
    call: ToolCall, keep_call: float, keep_result: float, options: CompactOptions | None = None
) -> Decision:
    """The decision for one call, given Jev's two answers. Raises `InvalidOption` unless both are from 0 to 1.

    For example, `decide_call(call, 0.9, 0.1).action` is `"drop_result"` for a call that is not held.
    """
    check_number("keep_call", keep_call, 0, 1)
    check_number("keep_result", keep_result, 0, 1)
    options = options or CompactOptions()
    [call] = with_protection([call], options.protect_tools)
    return _decide(call, keep_call, keep_result, options.keep_threshold)


def _decide(call: ToolCall, keep_call: float, keep_result: float, threshold: float) -> Decision:
    if call.held:  # DECIDE-1, DECIDE-2
        return decision(call, "keep", call.held, 1.0, 1.0)
    if keep_result >= threshold:  # DECIDE-3
        return decision(call, "keep", "kept", keep_call, keep_result)
    if keep_call >= threshold:  # DECIDE-4
        return decision(call, "drop_result", "result_dropped", keep_call, keep_result)
    return decision(call, "drop_call", "call_dropped", keep_call, keep_result)  # DECIDE-5


def carry_out(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    decisions: Sequence[Decision],
    head_chars: int,
    archiver: Archiver,
) -> tuple[list[Decision], Edits]:
    """The decisions as they can be carried out, and their edits. `decisions` has one for each of `calls`.

    A call that was to be dropped is truncated instead if its provider needs it, or if it must hold the note that
    lists the other dropped calls.
    """
    to_drop = [call for call, decided in zip(calls, decisions) if decided.action == "drop_call"]
    groups = droppable_groups(entries, to_drop) if to_drop else []

    droppable = {call.id for group in groups for call in group}

    edits: Edits = {}
    for call, decided in zip(calls, decisions):
        if decided.action != "keep" and call.id not in droppable and (edit := _truncated(call, head_chars, archiver)):
            edits[call.id] = edit
    if archiver.archive is None:  # BUILD-1: as in the original, a dropped call leaves no trace
        edits.update(dict.fromkeys(droppable, DROP))
    else:
        edits = with_drops(edits, groups, calls, lambda call: _truncated(call, head_chars, archiver), archiver)

    carried_out = []
    for decided in decisions:
        is_dropped = decided.id in edits and edits[decided.id].drop
        if decided.action != "drop_call" or is_dropped:
            carried_out.append(decided)
        elif decided.id in droppable:
            carried_out.append(replace(decided, action="drop_result", reason="lists_dropped"))
        else:
            carried_out.append(replace(decided, action="drop_result", reason="call_required"))
    return carried_out, edits


def _truncated(call: ToolCall, head_chars: int, archiver: Archiver) -> Edit | None:
    """The edit that cuts a result to its head and removes its images, or None if that would save nothing."""
    output = call.output
    is_long = len(output.text) > head_chars + _SLACK
    if not (is_long or output.images):  # BUILD-2
        return None

    before = archiver.remains_of(call)
    if not is_long:  # only the images go
        head, after = before.result, before
    elif before.is_whole or before.is_start:  # BUILD-3
        head = before.result[:head_chars]
        is_start = 0 < len(head) < before.note.chars
        after = Remains(before.note.showing(len(head)), head, is_start=is_start)
    else:  # BUILD-4
        head, after = _cut_excerpt(before, head_chars)

    head_start = 0 if before.is_start else len(output.text) - len(before.result)
    kept = (Span(None, head_start, head_start + len(head)),) if after.note.shown else ()
    edit = Edit(after.text(), kept=kept, ref=after.note.ref)
    return edit if call_size(call, edit) < call_size(call) else None


def _cut_excerpt(before: Remains, head_chars: int) -> tuple[str, Remains]:
    """The head of an excerpt, and what remains of the call with it. An excerpt is cut only between two lines."""
    head = excerpt = before.result
    if len(head) > head_chars:
        head = excerpt = head[:head_chars].rpartition("\n")[0]
        last_line = head.rpartition("\n")[2]
        if last_line != CUT:  # even after a numbered gap, or the original would seem to end there
            excerpt = f"{head}\n{CUT}"
    shown = shown_chars(excerpt) if head else 0
    return head, Remains(before.note.showing(shown), excerpt if shown else "")
