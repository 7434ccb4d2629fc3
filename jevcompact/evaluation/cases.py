"""A case: the past of a transcript, and what the agent later needed from its old calls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.model import Message, ToolCall, ToolResult, ToolUse
from ..core.options import BudgetOptions
from ..core.sizes import call_size
from ..core.text import flatten
from ..pipeline import Compaction


@dataclass(frozen=True)
class Need:
    """A fact that the agent needed after the cut. It survives if every piece of its evidence does."""

    evidence: Sequence[str]
    kind: str = ""
    critical: bool = False


@dataclass(frozen=True)
class Case:
    """A past to compact. Replay fills in `edits` and `names`; a labels file fills in the fields after them."""

    past: list[Message]
    old: list[ToolCall]  # the calls that are not pinned
    fixed_text: str  # what no compaction touches: all that was said, and the pinned calls
    edits: Sequence[Sequence[str]] = ()  # for each later edit, the lines that it quoted
    names: frozenset[str] = frozenset()
    needs: Sequence[Need] = ()
    advice: str | None = None  # a model's recorded reply to the advice prompt
    answers: Mapping[str, float] = field(default_factory=dict)  # an asker's recorded answers, by call id

    @property
    def size(self) -> int:
        """The size of the old calls, of which each method may keep a share."""
        return sum(map(call_size, self.old))


def unlabelled_case(past: list[Message]) -> Case:
    """Sort a past into what a compaction may touch and what it may not."""
    old = []
    fixed = [message.text for message in past]
    for call in Compaction(past, BudgetOptions()).calls:
        if call.pinned:
            fixed.append(call_text(call))
        else:
            old.append(call)
    return Case(past, old, "\n".join(fixed))


def as_plain(messages: Sequence[Any], format: str | None = None) -> list[Message]:
    """The text and the calls of a transcript in any format, as plain messages. Each call gets an id of its own."""
    transcript = Compaction(messages, BudgetOptions(), format)
    uses: dict[int, list[ToolUse]] = {}
    results: dict[int, list[ToolResult]] = {}
    for call in transcript.calls:
        if call.result_index < call.call_index:
            continue  # some logs write a result before its use, and no cut would show that as it happened
        uses.setdefault(call.call_index, []).append(ToolUse(call.id, call.tool, call.input))
        results.setdefault(call.result_index, []).append(ToolResult(call.id, call.output.text, call.is_error))

    plain = []
    for index, entry in enumerate(transcript.entries):
        if entry.text.strip() or index in uses or index in results:
            plain.append(Message(entry.role, entry.text, uses.get(index, ()), results.get(index, ())))
    return plain


def call_text(call: ToolCall) -> str:
    """A call's arguments and result, as one text to search."""
    return f"{flatten(call.input)}\n{call.output.text}"
