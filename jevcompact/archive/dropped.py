"""Telling the model that calls are missing. Notes stand only in results, so one surviving result says it for all."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ..core.edits import Edit, Edits, Span
from ..core.model import ToolCall
from ..core.notes import read_remains, untouched
from ..core.sizes import call_size
from . import entries
from .archiver import Archiver

_CLAUSE_CHARS = 90  # the most that the announcement adds to a note


def announce(
    dropped: Sequence[Sequence[ToolCall]],
    calls: Sequence[ToolCall],
    edits: Edits,
    shorten: Callable[[ToolCall], Edit | None],
    archiver: Archiver,
) -> Edits:
    """`edits`, in which the groups of `dropped` go, with the announcement added to one note (NOTE-7).

    It joins the first shortened result that has room for it. If none has, one group stays to hold it, as short as
    `shorten` can make it. Only if that has no room either does a call grow, by less than a dropped call's envelope.
    """
    if not dropped:
        return edits
    edits = dict(edits)
    holder = next((call for call in calls if _has_room(call, edits.get(call.id))), None)
    if holder is None:
        holder, group = _holder_among(dropped, shorten)
        for call in group:
            del edits[call.id]
            if (edit := shorten(call)) is not None:
                edits[call.id] = edit
    gone = [call for call in calls if call.id in edits and edits[call.id].drop]
    if gone:
        edits[holder.id] = _announcing(holder, gone, edits, archiver)
    return edits


def _has_room(call: ToolCall, edit: Edit | None) -> bool:
    return edit is not None and not edit.drop and call_size(call, edit) + _CLAUSE_CHARS <= call_size(call)


def _holder_among(
    dropped: Sequence[Sequence[ToolCall]], shorten: Callable[[ToolCall], Edit | None]
) -> tuple[ToolCall, Sequence[ToolCall]]:
    """Of the calls that would have gone last, the first with room, and its group."""
    for group in reversed(dropped):
        for call in group:
            if _has_room(call, shorten(call)):
                return call, group
    return dropped[-1][0], dropped[-1]


def _announcing(holder: ToolCall, gone: Sequence[ToolCall], edits: Edits, archiver: Archiver) -> Edit:
    edit = edits.get(holder.id)
    if edit is None:
        remains = archiver.remains_of(holder)
        edit = Edit("", kept=(Span(None, 0, len(holder.output.text)),), ref=remains.note.ref)
    else:
        remains = read_remains(edit.text) or untouched(holder.output)
    # The notes of the calls that go, and the holder's own, may have announced others before.
    earlier = [each.note for call in gone if (each := read_remains(call.output.text))] + [remains.note]

    def lines() -> Iterator[str]:
        for note in earlier:
            if note.list_ref:
                yield entries.earlier_list_line(note.list_ref, note.dropped)
        for call in gone:
            yield entries.list_line(edits[call.id].ref, call)

    count = len(gone) + sum(note.dropped for note in earlier)
    note = remains.note._replace(dropped=count, list_ref=archiver.list_ref(lines()))
    return edit._replace(text=remains._replace(note=note).text(), list_ref=note.list_ref)
