"""The strip: the whole transcript as segments, whose tokens add up to those in the page's headline."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...core.edits import Edit
from ...core.model import Entry, ToolCall
from ...core.sizes import input_json
from ...core.tokens import entry_tokens
from ...pipeline import Compaction, Outcome


@dataclass(frozen=True)
class Segment:
    """One call, or the rest of a message: text, thinking and attachments. Sizes are in tokens."""

    before: int
    after: int
    call: int | None  # its place among the calls


def strip_of(compaction: Compaction, outcome: Outcome) -> list[Segment]:
    """The segments, oldest first. A call stands where its use does."""
    count = compaction.count
    halves = {id(half) for call in compaction.calls for half in (call.use, call.output)}
    calls_by_entry: dict[int, list[Segment]] = {}
    for place, call in enumerate(compaction.calls):
        before = entry_tokens(_as_entry(call), count)
        edit = outcome.edits.get(call.id)
        after = before if edit is None else entry_tokens(_as_edited_entry(call, edit), count)
        calls_by_entry.setdefault(call.call_index, []).append(Segment(before, after, place))

    segments: list[Segment] = []
    for index, (old, new) in enumerate(zip(compaction.entries, outcome.rebuilt.entries)):
        # A use or a result that has no partner is no call, and no edit touches it.
        uses = [use for use in old.uses if id(use) not in halves]
        outputs = [output for output in old.outputs if id(output) not in halves]
        before = entry_tokens(replace(old, uses=uses, outputs=outputs), count)
        after = before if new is old else entry_tokens(replace(new, uses=uses, outputs=outputs), count)
        if before or after:
            segments.append(Segment(before, after, None))
        segments += calls_by_entry.get(index, ())
    return segments


def _as_entry(call: ToolCall) -> Entry:
    return Entry("assistant", uses=[call.use], outputs=[call.output])


def _as_edited_entry(call: ToolCall, edit: Edit) -> Entry:
    if edit.drop:
        return Entry()
    use = replace(call.use, input_json=input_json(call, edit))
    return Entry("assistant", uses=[use], outputs=[replace(call.output, text=edit.text, images=0)])
