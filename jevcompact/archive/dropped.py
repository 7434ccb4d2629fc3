"""Dropping calls, and telling the model so. Notes stand only in results, so one surviving result says it for all."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..core.edits import Edit, Edits, Span
from ..core.model import ToolCall
from ..core.notes import Note, read_remains
from ..core.sizes import call_size
from . import entries
from .archiver import Archiver

_WORTH_A_NOTE = 3000  # characters of dropped calls, for which the note may even make a tiny result grow

_CLAUSE_CHARS = 90  # the most that the news adds to a note

Group = Sequence[ToolCall]  # calls that go together or not at all
Shorten = Callable[[ToolCall], "Edit | None"]


def with_drops(
    edits: Edits, groups: Sequence[Group], calls: Sequence[ToolCall], shorten: Shorten, archiver: Archiver
) -> Edits:
    """`edits`, with the calls of `groups` dropped and with one note that says so (NOTE-7).

    The news joins the first shortened result that has room for it. If none has, the smallest group that has room
    stays to carry it, as short as `shorten` can make it. If every result is too small for that, one stays and
    grows; unless the calls are so few that they are not worth a note, and all stay.
    """
    going = {call.id for group in groups for call in group}
    if not going:
        return edits
    carrier = next((call for call in calls if call.id not in going and _has_room(call, edits.get(call.id))), None)
    spared: Group = ()
    if carrier is None:
        carrier, spared = _carrier_among(groups, shorten)
        going -= {call.id for call in spared}

    edits = dict(edits)
    for call in spared:
        if (edit := shorten(call)) is not None:
            edits[call.id] = edit
    if carrier is None or not going:
        return edits
    gone = [call for call in calls if call.id in going]
    for call in gone:
        edits[call.id] = Edit("", drop=True, ref=archiver.remains_of(call).note.ref)
    edits[carrier.id] = _with_news(carrier, gone, edits, archiver)
    return edits


def _size(group: Group) -> int:
    return sum(map(call_size, group))


def _has_room(call: ToolCall, edit: Edit | None) -> bool:
    return edit is not None and call_size(call, edit) + _CLAUSE_CHARS <= call_size(call)


def _carrier_among(groups: Sequence[Group], shorten: Shorten) -> tuple[ToolCall | None, Group]:
    """The call that carries the news, if any can, and the calls that stay after all."""
    choices = []
    for group in groups:
        shortened = [(call, shorten(call)) for call in group]
        if carrier := next((call for call, edit in shortened if _has_room(call, edit)), None):
            choices.append((sum(call_size(call, edit) for call, edit in shortened), carrier, group))
    if choices:
        _, carrier, group = min(choices, key=lambda choice: choice[0])
        return carrier, group
    if sum(map(_size, groups)) >= _WORTH_A_NOTE:
        group = min(groups, key=_size)
        return group[0], group
    return None, [call for group in groups for call in group]


def _with_news(carrier: ToolCall, gone: Sequence[ToolCall], edits: Edits, archiver: Archiver) -> Edit:
    edit = edits.get(carrier.id)
    remains = None if edit is None else read_remains(edit.text)
    if edit is None or remains is None:
        remains = archiver.remains_of(carrier)
        edit = Edit("", kept=(Span(None, 0, carrier.result_chars),))
    # The carrier's note, and those of the calls that go, may have told of others before.
    earlier = [remains.note, *(archiver.remains_of(call).note for call in gone)]
    count = len(gone) + sum(note.dropped for note in earlier)
    list_ref = archiver.list_ref(_list_lines(earlier, gone, edits))
    note = remains.note._replace(dropped=count, list_ref=list_ref)
    ref = note.ref if note.ref in note.line() else ""  # the carrier itself may have lost nothing
    return edit._replace(text=remains._replace(note=note).text(), ref=ref, list_ref=list_ref)


def _list_lines(earlier: Sequence[Note], gone: Sequence[ToolCall], edits: Edits) -> Iterator[str]:
    for note in earlier:
        if note.list_ref:
            yield entries.earlier_list_line(note.list_ref, note.dropped)
    for call in gone:
        yield entries.list_line(edits[call.id].ref, call)
