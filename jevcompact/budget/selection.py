"""Filling one budget across all calls, best value per character first."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence

from ..core.notes import EXCERPT, GAP, NOTHING
from .drafts import RESULT, Draft
from .passages import Passage

GAP_PENALTY = 4  # what a gap costs the reader, in characters: it favours longer runs over scattered lines
# A quote needs all of its lines, so a passage is worth more to one the more of its neighbours are kept.
_QUOTING_BY_NEW_GAPS = {1: 0.5, 0: 1.0, -1: 3.0}
_MISSES = 30  # passages in a row that do not fit, after which the budget counts as full


def fill(drafts: Sequence[Draft], name_values: Mapping[bytes, int], room: int) -> None:
    """Mark passages as kept, adding at most `room` characters. A name counts only the first time that it is kept."""
    unseen = dict(name_values)
    draft_of = {source: draft for draft in drafts for source in draft.sources}
    passages = [passage for source in draft_of for passage in source.passages][::-1]  # so that newer ones win ties
    opened = set()

    def keep(passage: Passage) -> None:
        passage.kept = True
        opened.add(passage.source)
        for name in passage.names:
            unseen[name] = 0

    def entry(rank: int) -> tuple[float, int]:
        passage = passages[rank]
        gaps = _new_gaps(passage)
        value, chars, share = 0.0, GAP_PENALTY * (1 + gaps), _QUOTING_BY_NEW_GAPS[gaps]
        link: Passage | None = passage
        while link and not link.kept:
            value += link.value + link.quoting * share
            for name in link.names:
                value += unseen[name]
            chars += link.end - link.start
            link = link.header
        return -draft_of[passage.source].weight * value / chars, rank

    for passage in passages:
        if passage.kept:
            keep(passage)
            room -= passage.source.run_cost  # what closing its gap may be credited with
    heap = [entry(rank) for rank, passage in enumerate(passages) if not passage.kept]
    heapq.heapify(heap)
    misses = 0
    while heap and misses < _MISSES:
        _, rank = heapq.heappop(heap)
        passage = passages[rank]
        if passage.kept:
            continue
        # Names only lose value, so an entry is worked out again only when it comes to the top.
        if heap and (fresh := entry(rank)) > heap[0]:
            heapq.heappush(heap, fresh)
            continue
        chain = _with_headers(passage)
        cost = _cost(chain) + (0 if passage.source in opened else _opening_cost(passage, draft_of[passage.source]))
        if cost > room:
            misses += 1
            continue
        room, misses = room - cost, 0
        for link in chain:
            keep(link)
        for neighbour, at in ((passage.after, rank - 1), (passage.before, rank + 1)):
            if neighbour and not neighbour.kept:
                heapq.heappush(heap, entry(at))


def _cost(chain: Sequence[Passage]) -> int:
    """The characters that a passage and its headers add, with their gaps."""
    cost = 0
    for link in chain:
        cost += link.end - link.start + link.source.run_cost * (_new_gaps(link) - (link.before in chain))
    return cost


def _new_gaps(passage: Passage) -> int:
    """Keeping a passage adds a gap if it stands alone, and closes one if it joins two runs."""
    before, after = passage.before, passage.after
    return 1 - (before is not None and before.kept) - (after is not None and after.kept)


def _with_headers(passage: Passage | None) -> list[Passage]:
    chain = []
    while passage and not passage.kept:
        chain.append(passage)
        passage = passage.header
    return chain


def _opening_cost(passage: Passage, draft: Draft) -> int:
    """The most that the first passage of a source adds beyond its text: a longer note, a last gap, and labels."""
    source = passage.source
    cost = len(EXCERPT) - len(NOTHING) + source.run_cost + 1
    if len(draft.sources) > 1:
        cost += len(f"{GAP} {source.label}:\n") + (0 if source is draft.result else len(f"{GAP} {RESULT}:\n"))
    return cost
