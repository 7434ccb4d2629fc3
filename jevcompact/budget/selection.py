"""Filling one size across all calls, with the best offers first."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Optional

from ..core.notes import CUT, gap, label
from .appraisal import Appraisal, Offer
from .outline import Stretch

# For each source of a call, the stretches that stay, in order and apart. None stands for the call as it is.
Choice = Optional[list[list[Stretch]]]

_MISSES = 30  # offers in a row that do not fit, after which the room counts as full


def select(appraisals: Sequence[Appraisal], room: float) -> list[Choice]:
    """What each call keeps, so that together they take at most `room` characters, or else are all bare."""
    tallies = [_Tally(appraisal) for appraisal in appraisals]
    spare = room - sum(tally.size for tally in tallies)
    # The sort is stable, so newer calls win ties.
    offers = [(offer.score, tally, offer) for tally in reversed(tallies) for offer in tally.appraisal.offers]
    misses = 0
    for _, tally, offer in sorted(offers, key=itemgetter(0), reverse=True):
        if spare <= 0 or misses == _MISSES:
            break
        added = tally.add(offer, spare)
        misses = misses + 1 if added is None else 0
        spare -= added or 0
    # What is left goes to whole calls, newest first. Only here does an old image stay.
    for tally in reversed(tallies):
        if tally.whole_size - tally.size <= spare:
            spare -= tally.whole_size - tally.size
            tally.size = tally.whole_size
    return [None if tally.size == tally.whole_size else tally.kept for tally in tallies]


class _Tally:
    """What one call keeps so far, and the most that this can take once it is rendered."""

    def __init__(self, appraisal: Appraisal) -> None:
        self.appraisal = appraisal
        candidate = appraisal.candidate
        self.kept: list[list[Stretch]] = [[] for _ in candidate.sources]
        self.whole_size = candidate.size
        self._excerpt_size = candidate.least_size
        self._gap_chars = 0  # known once there is an excerpt
        for source, layout in enumerate(appraisal.layouts):
            if layout.required:
                self._excerpt_size += self._keep(self.kept, source, layout.required)
        self.size = min(self._excerpt_size, self.whole_size)

    def add(self, offer: Offer, spare: float) -> int | None:
        """Take an offer if it fits in `spare`, and say how much it took."""
        if self.size == self.whole_size:
            return 0
        kept = list(map(list, self.kept))
        excerpt_size = self._excerpt_size + self._keep(kept, offer.source, offer.stretches)
        added = min(excerpt_size, self.whole_size) - self.size
        if added > spare:
            return None
        self.kept, self._excerpt_size, self.size = kept, excerpt_size, self.size + added
        return added

    def _keep(self, kept: list[list[Stretch]], source: int, stretches: Iterable[Stretch]) -> int:
        """Add stretches to `kept`, and return what they add to the size. The first bring the frame."""
        cost = 0
        if not any(kept):
            note = self.appraisal.candidate.remains.note
            last_line = note.chars + note.argument_chars + 100  # no line's number is higher
            self._gap_chars = len(gap(last_line - 1, last_line, bool(note.ref))) + 1
            longest_note = max(len(note.showing(shown).line()) for shown in (max(note.chars - 1, 0), note.chars))
            cost += longest_note - len(note.showing(0).line())
            cost += self._join(kept, len(kept) - 1, self.appraisal.layouts[-1].frame)
        return cost + self._join(kept, source, stretches)

    def _join(self, kept: list[list[Stretch]], source: int, stretches: Iterable[Stretch]) -> int:
        name, text, *_ = self.appraisal.candidate.sources[source]
        own, cost = kept[source], 0
        for start, end in stretches:
            if not own:  # a line break, a gap after the stretch, and a label
                cost += 1 + self._gap_chars + (len(label(name)) if len(kept) > 1 else 0)
            low, high = bisect_left(own, (start,)), bisect_left(own, (end + 1,))
            if low and own[low - 1][1] >= start:
                low -= 1
            for touched in own[low:high]:
                cost -= self._stretch_chars(text, *touched)
                start, end = min(start, touched[0]), max(end, touched[1])
            own[low:high] = [(start, end)]
            cost += self._stretch_chars(text, start, end)
        return cost

    def _stretch_chars(self, text: str, start: int, end: int) -> int:
        """A stretch's text, its cuts, and the gap before it. One that ends the text has no gap after it."""
        chars = end - start
        if start > 0:
            chars += self._gap_chars + (0 if text[start - 1] == "\n" else len(CUT))
        if end == len(text):
            return chars - self._gap_chars
        return chars if text[end - 1] == "\n" else chars + len(CUT) + 1
