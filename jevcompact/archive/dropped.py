"""Dropping calls, and telling the model so.

Notes stand only in results, so one call that stays, the *carrier*, gives the *news* of all that were dropped.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..core.edits import Edit, Edits, Span
from ..core.model import ToolCall
from ..core.notes import Note, read_remains
from ..core.sizes import call_size
from . import entries
from .archiver import Archiver

_WORTH_A_NOTE = 3000  # characters of dropped calls, for which the note may even make a tiny result grow
_NEWS_CHARS = 90  # the most that the news adds to a note

Group = Sequence[ToolCall]  # calls that go together or not at all
Shorten = Callable[[ToolCall], "Edit | None"]


def with_drops(
    edits: Edits, groups: Sequence[Group], calls: Sequence[ToolCall], shorten: Shorten, archiver: Archiver
) -> Edits:
    """`edits`, with the calls of `groups` dropped and with one note that says so (NOTE-7).

    The carrier is the first shortened call that has room for the news. If none has, one of the groups is spared to
    carry it, as short as `shorten` can make it. Calls that are too few to be worth a note all stay.
    """
    going = {call.id for group in groups for call in group}
    if not going:
        return edits
    staying = (call for call in calls if call.id not in going)
    carrier = _first_with_room(staying, lambda call: edits.get(call.id))
    spared: Group = ()
    if carrier is None:
        carrier, spared = _carrier_among(groups, shorten)

    new_edits = dict(edits)
    for call in spared:
        going.remove(call.id)
        if (edit := shorten(call)) is not None:
            new_edits[call.id] = edit
    if carrier is None or not going:
        return new_edits

    dropped = [call for call in calls if call.id in going]
    for call in dropped:
        new_edits[call.id] = Edit("", drop=True, ref=archiver.remains_of(call).note.ref)
    new_edits[carrier.id] = _with_news(carrier, dropped, new_edits, archiver)
    return new_edits


def _first_with_room(calls: Iterable[ToolCall], shorten: Shorten) -> ToolCall | None:
    """The first call that would be no larger than it is now, if it were shortened and carried the news."""
    for call in calls:
        edit = shorten(call)
        if edit is not None and call_size(call, edit) + _NEWS_CHARS <= call_size(call):
            return call
    return None


def _carrier_among(groups: Sequence[Group], shorten: Shorten) -> tuple[ToolCall | None, Group]:
    """The call that carries the news, if any can, and the calls that are spared.

    That is the smallest group that has room. If every result is too small for that, one stays and grows.
    """

    def size_if_spared(group: Group) -> int:
        return sum(call_size(call, shorten(call)) for call in group)

    with_room = [group for group in groups if _first_with_room(group, shorten) is not None]
    if with_room:
        smallest = min(with_room, key=size_if_spared)
        return _first_with_room(smallest, shorten), smallest
    if sum(map(_size, groups)) >= _WORTH_A_NOTE:
        smallest = min(groups, key=_size)
        return smallest[0], smallest
    return None, [call for group in groups for call in group]


def _size(group: Group) -> int:
    return sum(map(call_size, group))


def _with_news(carrier: ToolCall, dropped: Sequence[ToolCall], edits: Edits, archiver: Archiver) -> Edit:
    """The carrier's edit, with a note that also counts the dropped calls."""
    edit = edits.get(carrier.id)
    remains = None if edit is None else read_remains(edit.text)
    if edit is None or remains is None:  # the carrier keeps all that it has
        remains = archiver.remains_of(carrier)
        edit = Edit("", kept=(Span(None, 0, carrier.result_chars),))

    # The carrier's note, and those of the calls that go, may have told of others before.
    earlier_notes = [remains.note] + [archiver.remains_of(call).note for call in dropped]
    count = len(dropped) + sum(note.dropped for note in earlier_notes)
    list_ref = archiver.list_ref(_list_lines(earlier_notes, dropped, edits))
    note = remains.note._replace(dropped=count, list_ref=list_ref)
    ref = note.ref if note.ref in note.line() else ""  # the carrier itself may have lost nothing
    return edit._replace(text=remains._replace(note=note).text(), ref=ref, list_ref=list_ref)


def _list_lines(earlier_notes: Sequence[Note], dropped: Sequence[ToolCall], edits: Edits) -> Iterator[str]:
    for note in earlier_notes:
        if note.list_ref:
            yield entries.earlier_list_line(note.list_ref, note.dropped)
    for call in dropped:
        yield entries.list_line(edits[call.id].ref, call)
