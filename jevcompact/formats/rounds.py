"""What a summary can replace. A *round* is a reply, with the results and prompts up to the next one."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..core.model import Entry
from .transcript import Transcript


def replaceable_rounds(transcript: Transcript) -> list[range]:
    """The indexes of each round that can go without breaking a provider's rule, oldest first.

    Rounds that depend on each other, as when a result comes late, are given as one. The newest is never among them.
    """
    entries = transcript.entries
    starts = _round_starts(entries)
    rounds = [range(start, stop) for start, stop in zip(starts, starts[1:])]
    return [indexes for indexes in rounds if not any(entries[index].is_needed_later for index in indexes)]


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
