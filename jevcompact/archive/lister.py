"""Reading back the lists of earlier compactions, and writing the one that takes their place. Both rules use this."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..core.edits import Edit, Edits, Span
from ..core.lists import CallList, Line, split_list
from ..core.model import Entry, ToolCall
from ..core.notes import OPENING, REF, read_note
from ..core.sizes import call_size
from ..core.text import one_line
from .archiver import Archiver

_PLAIN_LINE_CHARS = 100
_SUMMARY = rf"(?m)^\[jevcompact: .{{0,400}}?recall ref=({REF})"  # the line that opens one
_EARLIER = "a list of what was removed earlier"


def without_list(call: ToolCall) -> ToolCall:
    text, call_list = split_list(call.output.text)
    return call if call_list is None else replace(call, output=replace(call.output, text=text))


class Lister:
    """Takes the earlier lists off their carriers.

    Attributes:
        calls: The transcript's calls, with those lists taken off.
        lines: The lines of those lists.
        first_carrier: The index of the first call that had one. Their lines allow for all calls up to there.
        foreign: The ids of the calls that end in a list which the archive does not know. To us that is their own text.
    """

    def __init__(self, entries: Sequence[Entry], calls: Sequence[ToolCall], archiver: Archiver) -> None:
        self._archiver = archiver
        self._given = calls
        self._earlier: dict[str, CallList] = {}  # by the carrier's id
        self.foreign: set[str] = set()
        self.calls = [self._without_list(call) for call in calls]
        self.lines = [line for call_list in self._earlier.values() for line in call_list.lines]
        self.first_carrier = next((at for at, call in enumerate(calls) if call.id in self._earlier), len(calls))
        self._links = self._earlier_lists(entries)

    def can_carry(self, call: ToolCall) -> bool:
        return call.output.holds_text and call.id not in self.foreign

    def with_list(
        self, edits: Edits, carrier: ToolCall | None, shown: Sequence[Line], described: Mapping[str, Line]
    ) -> Edits:
        """`edits`, with one list in place of the earlier ones. It shows the lines `shown`, at the end of `carrier`.

        Its archive entry names all that this conversation has had removed. `described` has the rule's own line for
        some calls, by id. If the list would take more room than the edits save, there are no edits.
        """
        saved = list(dict.fromkeys([*self._links, *self._lines_of_removed(edits, described), *shown]))
        count = sum(edit.drop for edit in edits.values()) + sum(each.count for each in self._earlier.values())
        is_wanted = count or (self._archiver.archive is not None and len(saved) > 1)
        if edits and carrier is not None and is_wanted:
            edits = self._carried(edits, carrier, CallList(count, self._archiver.list_ref(saved), shown))
        saving = sum(call_size(call) - call_size(call, edits[call.id]) for call in self._given if call.id in edits)
        return edits if saving > 0 else {}

    def _carried(self, edits: Edits, carrier: ToolCall, call_list: CallList) -> Edits:
        edits = dict(edits)
        for call in self.calls:
            if call.id not in edits and (call.id == carrier.id or call.id in self._earlier):
                whole = (Span(None, 0, call.result_chars),)
                edits[call.id] = Edit(call.output.text, kept=whole, ref=self._archiver.first_ref(call))
        own = edits[carrier.id]
        text = f"{own.text}\n{call_list}" if own.text else str(call_list)
        edits[carrier.id] = replace(own, text=text, list_ref=call_list.ref)
        return edits

    def _without_list(self, call: ToolCall) -> ToolCall:
        _, call_list = split_list(call.output.text)
        if call_list is None or call.held:
            return call
        if call.output.images or not self._archiver.vouches_for(call_list):
            self.foreign.add(call.id)
            return call
        self._earlier[call.id] = call_list
        return without_list(call)

    def _earlier_lists(self, entries: Sequence[Entry]) -> list[Line]:
        """A line for each list that a summary or a result names."""
        refs = [call_list.ref for call_list in self._earlier.values()]
        for entry in entries:
            if entry.role == "user" and OPENING in entry.text:
                refs += re.findall(_SUMMARY, entry.text)
        for call in self.calls:
            if note := read_note(call.output.text):
                refs.append(note.list_ref)
            if call.held and (call_list := split_list(call.output.text)[1]):
                refs.append(call_list.ref)
        return [Line(_EARLIER, ref) for ref in refs if self._archiver.has(ref)]

    def _lines_of_removed(self, edits: Edits, described: Mapping[str, Line]) -> list[Line]:
        """A line for each call that loses something now, or has a note from before."""
        lines = []
        for call in self.calls:
            ref = edits[call.id].ref if call.id in edits else self._archiver.first_ref(call)
            if ref and call.id in described:
                lines.append(described[call.id])
            elif ref:
                lines.append(Line(one_line(f"{call.tool} {call.use.input_json}", _PLAIN_LINE_CHARS), ref))
        return lines
