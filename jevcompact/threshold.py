"""The threshold rule, which is the algorithm of `fast-jev-compaction`.

Jev answers two questions about each old call: does the agent still need to know that it made the call, and will it
use the result again? By a fixed threshold on the answers, the call is kept, has its result cut to its head, or is
dropped. `plan` is the whole rule. Ids such as ROOM-1 name the rules of docs/spec.md.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .archive.archiver import Archiver
from .archive.lister import Lister
from .core.edits import Edit, Edits, Plan, Span, Usage, decision, droppable_groups
from .core.errors import HistoryTooLarge
from .core.model import Entry, ToolCall
from .core.notes import read_note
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

    A call that was to be dropped is truncated instead if its provider needs it, or if it must carry the list.
    """
    lister = None if archiver.archive is None else Lister(entries, calls, archiver)
    actions = {decided.id: decided.action for decided in decisions}
    calls = [call for call in (lister.calls if lister else calls) if actions[call.id] != "keep"]
    to_drop = [call for call in calls if actions[call.id] == "drop_call"]
    groups = droppable_groups(entries, to_drop) if to_drop else []
    droppable = {call.id for group in groups for call in group}

    if lister is None:  # BUILD-1: as in the original, a dropped call leaves no trace
        edits = _edits_of(calls, droppable, head_chars, archiver)
    else:
        edits = _edits_with_list(calls, groups, head_chars, lister, archiver)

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


def _edits_with_list(
    calls: Sequence[ToolCall], groups: Sequence[Sequence[ToolCall]], head_chars: int, lister: Lister, archiver: Archiver
) -> Edits:
    """The first call that stays carries the list. If all were to go, the smallest is spared for that."""
    dropped = {call.id for group in groups for call in group}
    carriers = [call for call in calls if lister.can_carry(call)]
    carrier = next((call for call in carriers if call.id not in dropped), None)
    if carrier is None and carriers:
        carrier = min(carriers, key=call_size)
        dropped.difference_update(*({call.id for call in group} for group in groups if carrier in group))
    return lister.with_list(_edits_of(calls, dropped, head_chars, archiver), carrier, lister.lines, {})


def _edits_of(calls: Sequence[ToolCall], dropped: set[str], head_chars: int, archiver: Archiver) -> Edits:
    edits = {}
    for call in calls:
        if call.id in dropped:
            edits[call.id] = Edit("", drop=True, ref=archiver.ref_of(call))
        elif edit := _truncated(call, head_chars, archiver):
            edits[call.id] = edit
    return edits


def _truncated(call: ToolCall, head_chars: int, archiver: Archiver) -> Edit | None:
    """The edit that cuts a result to its head and removes its images, or None if that would save nothing."""
    output = call.output
    is_long = len(output.text) > head_chars + _SLACK and read_note(output.text) is None
    if not (is_long or output.images) or not output.holds_text:  # BUILD-2
        return None
    head = output.text[:head_chars] if is_long else output.text
    note = replace(archiver.note_for(call, has_gaps=False), shown=len(head))
    lines = [head, note.line()] if is_long else [note.line(), head]  # BUILD-3
    edit = Edit("\n".join(filter(None, lines)), kept=(Span(None, 0, len(head)),), ref=note.ref)
    return edit if call_size(call, edit) < call_size(call) else None
