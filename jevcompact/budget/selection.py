"""Filling one size across all calls, with the best blocks first."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Optional

from ..core.notes import CUT, gap, label
from ..core.sizes import CALL_CHARS, call_size
from ..core.text import to_json
from .blocks import Block
from .outline import Stretch
from .scores import Appraisal

# For each source of a call, the stretches that stay. None stands for the call as it is.
Choice = Optional[list[list[Stretch]]]

_MISSES = 50  # blocks in a row that do not fit, after which the room counts as full


def select(appraisals: Sequence[Appraisal], room: float) -> list[Choice]:
    """What each call keeps, so that together they take at most `room` characters, or else are all bare."""
    tallies = [_Tally(appraisal) for appraisal in appraisals]
    spare = room - sum(tally.size for tally in tallies)
    misses = 0
    for _, call, source, block in _best_first(appraisals) if spare > 0 else ():
        added = tallies[call].add(source, appraisals[call].layouts[source].blocks[block], spare)
        misses = misses + 1 if added is None else 0
        spare -= added or 0
        if misses == _MISSES:
            break
    # What is left goes to whole calls, newest first. Only here does an old image stay.
    for tally in reversed(tallies):
        if tally.whole_size - tally.size <= spare:
            spare -= tally.whole_size - tally.size
            tally.size = tally.whole_size
    return [None if tally.size == tally.whole_size else tally.runs for tally in tallies]


def _best_first(appraisals: Sequence[Appraisal]) -> list[tuple[float, int, int, int]]:
    ranked = []
    for call in reversed(range(len(appraisals))):  # so that newer calls win ties
        for source, scores in enumerate(appraisals[call].scores):
            ranked += [(score, call, source, block) for block, score in enumerate(scores)]
    ranked.sort(key=lambda each: -each[0])
    return ranked


class _Tally:
    """What one call keeps so far, and the most that this can take once it is rendered."""

    def __init__(self, appraisal: Appraisal) -> None:
        candidate, self._layouts = appraisal.candidate, appraisal.layouts
        self._candidate = candidate
        self._has_frame = False
        self.runs: list[list[Stretch]] = [[] for _ in candidate.sources]
        self.whole_size = call_size(candidate.call)
        # No line has a higher number than this, and a gap inside a line has a cut on either side.
        last_line = candidate.remains.note.chars + candidate.remains.note.argument_chars
        self._gap_chars = len(gap(last_line // 10, last_line)) + 1

        arguments = candidate.call.use.input_json if candidate.input is None else to_json(candidate.input)
        self._excerpt_size = CALL_CHARS + len(arguments) + len(candidate.remains.note._replace(shown=0).line())
        required = [(at, stretch) for at, layout in enumerate(self._layouts) for stretch in layout.required]
        if required:
            self._excerpt_size += self._keep(self.runs, required)
            self._has_frame = True
        self.size = min(self._excerpt_size, self.whole_size)

    def add(self, source: int, block: Block, spare: float) -> int | None:
        """Keep a block if it fits in `spare`, and say how much it took."""
        if self.size == self.whole_size:
            return 0
        runs = list(map(list, self.runs))
        excerpt_size = self._excerpt_size + self._keep(runs, [(source, stretch) for stretch in block.stretches])
        added = min(excerpt_size, self.whole_size) - self.size
        if added > spare:
            return None
        self.runs, self._excerpt_size, self.size, self._has_frame = runs, excerpt_size, self.size + added, True
        return added

    def _keep(self, runs: list[list[Stretch]], stretches: Iterable[tuple[int, Stretch]]) -> int:
        """Add stretches to `runs`, and return what they add to the size."""
        cost = 0
        if not self._has_frame:
            stretches = [*stretches, *((len(runs) - 1, stretch) for stretch in self._layouts[-1].frame)]
            note = self._candidate.remains.note
            cost += len(note._replace(shown=max(note.chars - 1, 0)).line()) - len(note._replace(shown=0).line())
        for at, (start, end) in stretches:
            source = self._candidate.sources[at]
            if not runs[at]:
                cost += 1 + self._gap_chars + (len(label(source.name)) if len(runs) > 1 else 0)
            low = bisect_left(runs[at], (start,))
            if low and runs[at][low - 1][1] >= start:
                low -= 1
            high = bisect_right(runs[at], (end + 1,))
            touched = runs[at][low:high]
            if touched:
                start, end = min(start, touched[0][0]), max(end, touched[-1][1])
            runs[at][low:high] = [(start, end)]
            cost += self._run_chars(source.text, start, end) - sum(
                self._run_chars(source.text, *run) for run in touched
            )
        return cost

    def _run_chars(self, text: str, start: int, end: int) -> int:
        """A run's text, its cuts, and the gap that it adds."""
        chars = end - start + self._gap_chars * (1 - (start == 0) - (end == len(text)))
        if start and text[start - 1] != "\n":
            chars += len(CUT)
        if text[end - 1] != "\n" and end < len(text):
            chars += len(CUT) + 1
        return chars
