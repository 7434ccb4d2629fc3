"""Replaying a transcript: cut it in the middle, and label what the agent went on to use from before the cut."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..budget.activity import quoted_texts
from ..budget.drafts import call_size
from ..budget.passages import TELLING_LINE
from ..budget.terms import names_in
from ..core.model import Entry, Message, ToolCall, ToolResult, ToolUse
from ..core.pairing import pair_calls, pinned_indexes
from ..core.text import flatten
from ..formats.transcript import Transcript

PRESERVED = 6
HORIZON = 30  # calls after the cut
_FIRST_CUT, _FEWEST_AFTER = 25, 10
_SMALLEST = 10_000  # characters in old calls; nobody compacts less


class Case(NamedTuple):
    """The labels hold only what old calls alone could supply: the rest survives any compaction."""

    past: list[Message]
    old: list[ToolCall]
    names: set[bytes]
    edits: list[list[str]]  # for each later edit, the lines that it quoted


def cases(entries: Sequence[Entry], growth: float = 2.0) -> Iterator[Case]:
    """Cases at ever later cuts, each with `growth` times the calls of the last."""
    messages = as_plain(entries)
    total = sum(len(message.tool_uses) for message in messages)
    due, calls, waiting = min(_FIRST_CUT, total / 2), 0, 0
    for index, message in enumerate(messages, 1):
        calls += len(message.tool_uses)
        waiting += len(message.tool_uses) - len(message.tool_results)
        if calls >= due and not waiting and total - calls >= min(_FEWEST_AFTER, total / 3):
            due = calls * growth
            case = _case(messages[:index], messages[index:])
            if (case.names or case.edits) and sum(map(call_size, case.old)) >= _SMALLEST:
                yield case


def as_plain(entries: Sequence[Entry]) -> list[Message]:
    """The text and the paired calls, each call under an id of its own."""
    calls = pair_calls(entries, set())
    ids = {id(half): call.id for call in calls for half in (call.use, call.output)}
    messages = [
        Message(
            entry.role,
            entry.text,
            [ToolUse(ids[id(use)], use.tool, use.input) for use in entry.uses if id(use) in ids],
            [ToolResult(ids[id(out)], out.text, out.is_error) for out in entry.outputs if id(out) in ids],
        )
        for entry in entries
    ]
    return [message for message in messages if message.text.strip() or message.tool_uses or message.tool_results]


def text_of(message: Message) -> str:
    inputs = [flatten(use.input) for use in message.tool_uses]
    return "\n".join([message.text, *inputs, *(result.text for result in message.tool_results)])


def call_text(call: ToolCall) -> str:
    return f"{flatten(call.input)}\n{call.output.text}"


def _case(past: list[Message], future: Sequence[Message]) -> Case:
    entries = Transcript(past).entries
    calls = pair_calls(entries, pinned_indexes(entries, PRESERVED))
    old = [call for call in calls if not call.pinned]
    old_text = "\n".join(map(call_text, old))
    in_view = "\n".join([*(message.text for message in past), *(call_text(call) for call in calls if call.pinned)])
    unseen = names_in(old_text) - names_in(in_view)
    case, made = Case(past, old, set(), []), 0
    for message in future:
        if made >= HORIZON:
            break
        made += len(message.tool_uses)
        for quote in (quote for use in message.tool_uses for quote in quoted_texts(use.input)):
            lines = [line for line in map(str.strip, quote.split("\n")) if len(line) >= TELLING_LINE]
            lines = [line for line in lines if line not in in_view]
            if lines and all(line in old_text for line in lines):
                case.edits.append(lines)
        text = text_of(message)
        if message.role == "assistant":
            case.names.update(unseen & names_in(text))
        else:
            unseen -= names_in(text)  # a fresh result supplied them
        in_view += f"\n{text}"
    return case
