"""Putting a summary in place of whole rounds. A *round* is a reply, with its results and prompts up to the next one."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any

from ..core.model import Entry
from .base import REMOVED
from .transcript import Transcript


def replaceable_rounds(transcript: Transcript) -> list[range]:
    """The indexes of each round that can go without breaking a provider's rule, oldest first.

    Rounds that depend on each other, as when a result comes late, are given as one. The newest is never among them.
    """
    entries = transcript.entries
    starts = _round_starts(entries)
    rounds = [range(start, stop) for start, stop in zip(starts, starts[1:])]
    return [indexes for indexes in rounds if not any(entries[index].is_needed_later for index in indexes)]


def with_summary(transcript: Transcript, indexes: Collection[int], text: str) -> list[Any]:
    """The items, with a user message of this text in place of those at `indexes`.

    `indexes` are those of one or more replaceable rounds, and of any earlier summary. System messages among them stay.
    The summary comes straight after the opening prompt, so an item that stays may move down. The list is as long as
    the transcript, with `REMOVED` in the places that are left over.
    """
    format, entries, items = transcript.format, transcript.entries, list(transcript.items)
    leaving = [index for index in sorted(indexes) if entries[index].role not in ("", "system")]
    start = min(leaving[0], _round_starts(entries)[0])
    while entries[start - 1].role == "system":  # which must be followed by a reply
        start -= 1

    for index in leaving:
        items[index] = REMOVED
    transcript.drop_thinking(items, first_change=start)
    items[leaving[0]] = format.user_message(text, like=transcript.items[leaving[0]])
    format.repair(transcript.items, entries, items)

    inserted = [*format.between_user_messages(), items[leaving[0]]]
    items[leaving[0]] = REMOVED
    stop = leaving[-1] + 1
    staying = [item for item in items[start:stop] if item is not REMOVED]
    unused = stop - start - len(inserted) - len(staying)
    items[start:stop] = inserted + staying + [REMOVED] * unused
    return items


def _round_starts(entries: Sequence[Entry]) -> list[int]:
    """The index of each reply that follows the user's turn, if nothing from there on depends on what came before."""
    starts: list[int] = []
    first_seen: dict[Hashable, int] = {}
    previous = Entry()
    server_is_waiting = False
    for index, entry in enumerate(entries):
        if entry.role in ("", "system"):
            continue
        if entry.role == "assistant" and previous.role == "user":
            if not server_is_waiting:
                starts.append(index)
            server_is_waiting = False
        server_is_waiting |= not all(use.may_edit for use in entry.uses)
        if entry.replaces_history:
            starts.clear()

        first_seen.update({("call", use.id): index for use in entry.uses})
        ties: list[Hashable] = [("call", output.id) for output in entry.outputs]
        earliest = min(first_seen.setdefault(tie, index) for tie in [("turn", entry.turn), *ties])
        while starts and starts[-1] > earliest:
            starts.pop()
        previous = entry
    return starts
