"""What became of a call, in the words that the summary and the report share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ..core.edits import Edit, Edits
from ..core.lists import split_list
from ..core.model import ToolCall
from ..core.notes import read_note

FATES = {
    "whole": "kept whole",
    "earlier": "shortened earlier",
    "shortened": "partly kept",
    "emptied": "left as a note",
    "listed": "listed",
    "dropped": "dropped",
}


def count_fates(calls: Iterable[ToolCall], edits: Edits) -> Counter[str]:
    return Counter(fate_of(call, edits.get(call.id)) for call in calls)


def fate_of(call: ToolCall, edit: Edit | None) -> str:
    """A key of `FATES`. The list of removed calls is no part of the result that happens to carry it."""
    if edit is not None and edit.drop:
        return "listed" if edit.line else "dropped"
    text, _ = split_list(call.output.text)
    if edit is None or (edit.input is None and not call.output.images and split_list(edit.text)[0] == text):
        return "whole" if read_note(text) is None else "earlier"
    return "shortened" if any(span.end > span.start for span in edit.kept) else "emptied"
