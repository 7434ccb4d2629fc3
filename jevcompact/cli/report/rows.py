"""The whole transcript as rows: a call, or the rest of a message. Their tokens add up to those in the headline."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...budget.labels import labels_of
from ...core.edits import Edit
from ...core.lists import CallList
from ...core.model import Entry, ToolCall
from ...core.sizes import input_json
from ...core.text import one_line
from ...core.tokens import entry_tokens
from ...pipeline import Compaction, Outcome
from .calls import describe_call
from .texts import cut_into_pieces, source

_MESSAGE_LABEL_CHARS = 70

Row = dict[str, Any]  # as the page's scripts read it


def rows_of(
    compaction: Compaction, outcome: Outcome, archive: Mapping[str, str], new_list: CallList | None
) -> list[Row]:
    """The rows, oldest first. A call stands where its use does."""
    calls = compaction.calls
    calls_by_entry: dict[int, list[Row]] = defaultdict(list)
    list_lines = set(map(str, new_list.lines if new_list else ()))
    for call, label, decision in zip(calls, labels_of(calls), outcome.result.decisions):
        edit = outcome.edits.get(call.id)
        row = describe_call(call, decision, edit, archive, list_lines)
        row["label"] = label
        row["before"] = entry_tokens(_as_entry(call), compaction.count)
        row["after"] = row["before"] if edit is None else entry_tokens(_as_edited_entry(call, edit), compaction.count)
        calls_by_entry[call.call_index].append(row)

    rows = []
    halves = {id(half) for call in calls for half in (call.use, call.output)}
    for index, (old, new) in enumerate(zip(compaction.entries, outcome.rebuilt.entries)):
        # A use or a result that has no partner is no call, and no edit touches it.
        uses = [use for use in old.uses if id(use) not in halves]
        outputs = [output for output in old.outputs if id(output) not in halves]
        old, new = replace(old, uses=uses, outputs=outputs), replace(new, uses=uses, outputs=outputs)
        before, after = entry_tokens(old, compaction.count), entry_tokens(new, compaction.count)
        if before or after:
            rows.append({**_describe_message(index, old, new), "before": before, "after": after})
        rows += calls_by_entry[index]
    return rows


def _describe_message(index: int, old: Entry, new: Entry) -> Row:
    start = old.aside.find(new.aside)  # only thinking is ever removed from it
    aside_kept = [(start, start + len(new.aside))] if start >= 0 and new.aside else []
    sources = [source("text", [old.text]), source("thinking and context", cut_into_pieces(old.aside, aside_kept))]
    sources += [source(f"unanswered call of {use.tool}", [use.input_json]) for use in old.uses]
    sources += [source("result without a call", [output.text]) for output in old.outputs]
    return {
        "id": f"m{index}",
        "tool": old.role,
        "label": one_line(old.text or old.aside, _MESSAGE_LABEL_CHARS),
        "outcome": "said",
        "reason": "What the user and the assistant said is never changed.",
        "names": [],
        "sources": [each for each in sources if any(each["pieces"])],
    }


def _as_entry(call: ToolCall) -> Entry:
    return Entry("assistant", uses=[call.use], outputs=[call.output])


def _as_edited_entry(call: ToolCall, edit: Edit) -> Entry:
    if edit.drop:
        return Entry()
    use = replace(call.use, input_json=input_json(call, edit))
    return Entry("assistant", uses=[use], outputs=[replace(call.output, text=edit.text, images=0)])
