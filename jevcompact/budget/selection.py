"""Filling one size across all calls, with the best offers first."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Optional

from ..core.notes import CUT, Note, gap, label
from .appraisal import Appraisal, Offer
from .outline import Stretch

# For each source of a call, the stretches that stay, in order and apart. None stands for the call as it is.
Choice = Optional[list[list[Stretch]]]

_MISSES = 30  # offers in a row that do not fit, after which the room counts as full
_HEADING_LINES = 100  # ample for the lines that an archive entry adds to a call's own


def select(appraisals: Sequence[Appraisal], room: float) -> list[Choice]:
    """What each call keeps, so that together they take at most `room` characters, or else are all bare."""
    tallies = [_Tally(appraisal) for appraisal in appraisals]
    spare = room - sum(tally.size for tally in tallies)

    misses = 0
    for _, offer, tally in _best_first(tallies):
        if spare <= 0 or misses == _MISSES:
            break
        size_before = tally.size
        if tally.take(offer, spare):
            spare -= tally.size - size_before
            misses = 0
        else:
            misses += 1

    # What is left goes to whole calls, newest first. Only here does an old image stay.
    for tally in reversed(tallies):
        rest = tally.whole_size - tally.size
        if rest <= spare:
            spare -= rest
            tally.size = tally.whole_size
    return [tally.choice() for tally in tallies]


def _best_first(tallies: Sequence[_Tally]) -> list[tuple[float, Offer, _Tally]]:
    """Every offer, with its score and its call's tally. The sort is stable, so newer calls win ties."""
    offers = []
    for tally in reversed(tallies):
        offers += [(offer.score, offer, tally) for offer in tally.appraisal.offers]
    return sorted(offers, key=itemgetter(0), reverse=True)


class _Tally:
    """What one call keeps so far, and the most that this can take once it is rendered.

    `size` never passes `whole_size`: when an excerpt would be as large as the call, the call stays whole.
    """

    def __init__(self, appraisal: Appraisal) -> None:
        self.appraisal = appraisal
        candidate = appraisal.candidate
        self._kept: list[list[Stretch]] = [[] for _ in candidate.sources]
        self._gap_chars = 0  # worked out with the first stretch, since most calls never keep one
        size = candidate.least_size
        for source_index, layout in enumerate(appraisal.layouts):
            if layout.required:
                size += self._keep(self._kept, source_index, layout.required)
        self.whole_size = candidate.size
        self.size = min(size, self.whole_size)

    def take(self, offer: Offer, spare: float) -> bool:
        """Take an offer if it adds at most `spare` characters, and say whether it did fit."""
        if self.size == self.whole_size:
            return True
        kept = [stretches.copy() for stretches in self._kept]
        size = min(self.size + self._keep(kept, offer.source_index, offer.stretches), self.whole_size)
        if size - self.size > spare:
            return False
        self._kept, self.size = kept, size
        return True

    def choice(self) -> Choice:
        return None if self.size == self.whole_size else self._kept

    def _keep(self, kept: list[list[Stretch]], source_index: int, stretches: Iterable[Stretch]) -> int:
        """Add stretches to `kept`, and return what they add to the size. The first bring the result's frame."""
        cost = 0
        if not any(kept):
            note = self.appraisal.candidate.remains.note
            self._gap_chars = _longest_gap(note)
            cost += _note_growth(note)
            cost += self._merge(kept, len(kept) - 1, self.appraisal.layouts[-1].frame)
        return cost + self._merge(kept, source_index, stretches)

    def _merge(self, kept: list[list[Stretch]], source_index: int, stretches: Iterable[Stretch]) -> int:
        """Add stretches to one source, each joined with those that it touches. Return what they add to the size."""
        source = self.appraisal.candidate.sources[source_index]
        own = kept[source_index]
        cost = 0
        for start, end in stretches:
            if not own:
                cost += 1 + self._gap_chars  # a line break before the excerpt, and a gap after it
                if len(kept) > 1:
                    cost += len(label(source.name))
            touched = _touching(own, start, end)
            for old_start, old_end in own[touched]:
                cost -= self._stretch_chars(source.text, old_start, old_end)
                start, end = min(start, old_start), max(end, old_end)
            own[touched] = [(start, end)]
            cost += self._stretch_chars(source.text, start, end)
        return cost

    def _stretch_chars(self, text: str, start: int, end: int) -> int:
        """A stretch's text, the gap before it, and a mark at each end that is in the middle of a line."""
        chars = end - start
        if start > 0:
            chars += self._gap_chars
            if text[start - 1] != "\n":
                chars += len(CUT)
        if end == len(text):
            chars -= self._gap_chars  # the excerpt needs no gap after it
        elif text[end - 1] != "\n":
            chars += len(CUT) + 1  # with a line break
        return chars


def _longest_gap(note: Note) -> int:
    """The most that a gap in this note's call can take, with its line break."""
    last_line = note.chars + note.argument_chars + _HEADING_LINES  # as if each character were a line
    return len(gap(last_line - 1, last_line, is_archived=bool(note.ref))) + 1


def _note_growth(note: Note) -> int:
    """The most that a note gains once some or all of the result is shown."""
    showing_some = note.showing(max(note.chars - 1, 0)).line()
    showing_all = note.showing(note.chars).line()
    return max(len(showing_some), len(showing_all)) - len(note.showing(0).line())


def _touching(stretches: Sequence[Stretch], start: int, end: int) -> slice:
    """Which of these stretches, in order and apart, overlap or adjoin the one from `start` to `end`."""
    first = bisect_left(stretches, (start, 0))
    if first > 0:
        _, previous_end = stretches[first - 1]
        if previous_end >= start:
            first -= 1
    return slice(first, bisect_left(stretches, (end + 1, 0)))
