"""Turning what a call keeps into an edit: its note, and an excerpt in which every gap is marked."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ..archive.archiver import ref_in
from ..archive.entries import first_lines
from ..core.edits import Edit, Edits, Span
from ..core.lines import line_starts
from ..core.notes import CUT, GAP, Remains, gap, shown_chars
from ..core.sizes import call_size
from .appraisal import Appraisal
from .candidates import Candidate, Source
from .outline import Stretch
from .selection import Choice, select


def edits_for(appraisals: Sequence[Appraisal], room: float) -> Edits:
    """Select for a size, and render."""
    edits = {}
    for appraisal, choice in zip(appraisals, select(appraisals, room)):
        edit = _render(appraisal.candidate, choice)
        if edit is not None:
            edits[appraisal.candidate.call.id] = edit
    return edits


def _render(candidate: Candidate, choice: Choice) -> Edit | None:
    """The edit, or None if the call is no larger as it is."""
    if choice is None:
        return None
    *arguments, result_source = candidate.sources
    *kept_of_arguments, kept_of_result = choice
    before = candidate.remains

    quotes = []
    if any(kept_of_arguments):
        argument_lines = first_lines(candidate.call) if before.note.ref else {}
        for source, kept in zip(arguments, kept_of_arguments):
            if quote := _excerpt(candidate, source, kept, argument_lines):
                quotes.append((source.name, quote))

    result, note = before.result, before.note
    excerpt = _excerpt(candidate, result_source, kept_of_result, {})
    if excerpt != result:
        shown = shown_chars(excerpt)
        if shown < note.chars:  # or else the marks would take more than they save
            result, note = excerpt, note.showing(shown)

    text = Remains(note, result, tuple(quotes)).text()
    edit = Edit(text, candidate.input, kept=_spans(candidate.sources, choice), ref=note.ref)
    return edit if call_size(candidate.call, edit) < candidate.size else None


def _spans(sources: Sequence[Source], choice: Sequence[Sequence[Stretch]]) -> tuple[Span, ...]:
    """Where the kept stretches stand in the call as it is now."""
    spans = []
    for source, kept in zip(sources, choice):
        for start, end in kept:
            if source.offset is None:
                spans.append(Span(source.name, start, end))
            else:
                spans.append(Span(None, source.offset + start, source.offset + end))
    return tuple(spans)


def _excerpt(candidate: Candidate, source: Source, kept: Sequence[Stretch], argument_lines: dict[str, int]) -> str:
    """The kept stretches of a source, with a gap for each part that is left out."""
    if not kept:
        return ""
    text = source.text
    if candidate.remains.is_start and source.is_result:
        text, kept = _with_final_gap(text, kept)
    if kept[0] == (0, len(text)):
        return text

    numbers = _line_numbers(text, _first_line(candidate, source, argument_lines), source.is_excerpt)
    is_archived = bool(candidate.remains.note.ref)
    parts = []
    reached = 0
    for start, end in kept:
        if start > reached:
            parts.append(numbers.gap(reached, start, is_archived))
        parts.append(_with_cuts_marked(text, start, end))
        reached = end
    if reached < len(text):
        parts.append(numbers.gap(reached, len(text), is_archived))
    return "\n".join(parts)


def _with_final_gap(text: str, kept: Sequence[Stretch]) -> tuple[str, Sequence[Stretch]]:
    """The threshold rule keeps a result's start and marks no gap. This gives that start the marks of an excerpt."""
    cut_line = f"{text}{CUT}\n"
    last_start, last_end = kept[-1]
    if last_end == len(text):
        kept = [*kept[:-1], (last_start, len(cut_line))]
    return cut_line + CUT, kept


def _with_cuts_marked(text: str, start: int, end: int) -> str:
    """A stretch of a text, with a mark at each end that is in the middle of a line."""
    piece = text[start:end]
    if start > 0 and text[start - 1] != "\n":
        piece = CUT + piece
    if end < len(text) and not piece.endswith("\n"):
        piece += CUT
    return piece.removesuffix("\n")


def _first_line(candidate: Candidate, source: Source, argument_lines: dict[str, int]) -> int | None:
    """The number of the source's first line in the call's archive entry, or None if that is not known."""
    call, remains = candidate.call, candidate.remains
    is_original = remains.result is call.output.text
    if not is_original and remains.note.ref != ref_in(call):
        return None  # a new entry will hold the earlier excerpt, whose gaps count the lines of another text
    if source.is_result:
        return 1
    if is_original:
        return argument_lines.get(source.name, 1)
    # Only its first gap tells where an earlier quote starts.
    first_gap = re.search(GAP, source.text) if source.is_excerpt else None
    if first_gap is None or first_gap["first"] is None:
        return None
    before_gap = source.text[: first_gap.start()].removesuffix(f"{CUT}\n")  # a cut line goes on in the gap
    return int(first_gap["first"]) - before_gap.count("\n")


class _LineNumbers(NamedTuple):
    """For each line of a text: where it starts, and the first and last line of the original that it stands for.

    The two differ only for an earlier gap. None is a number that is not known.
    """

    starts: Sequence[int]
    firsts: Sequence[int | None]
    lasts: Sequence[int | None]

    def gap(self, start: int, end: int, is_archived: bool) -> str:
        """The gap that stands for the text from `start` to `end`."""
        first = self.firsts[bisect_right(self.starts, start) - 1]
        last = self.lasts[bisect_right(self.starts, end - 1) - 1]
        if first and last:
            return gap(first, max(first, last), is_archived)
        return CUT


def _line_numbers(text: str, first_line: int | None, is_excerpt: bool) -> _LineNumbers:
    if first_line is None:
        return _LineNumbers([0], [None], [None])
    if is_excerpt:
        return _line_numbers_of_excerpt(text, first_line)
    starts = line_starts(text)
    numbers = range(first_line, first_line + len(starts))
    return _LineNumbers(starts, numbers, numbers)


def _line_numbers_of_excerpt(text: str, first_line: int) -> _LineNumbers:
    """Count on from each earlier gap. After one that has no numbers, none is known until the next that has."""
    starts = line_starts(text)
    firsts: list[int | None] = []
    lasts: list[int | None] = []
    gap_pattern = re.compile(GAP)
    number: int | None = first_line  # of the next line
    for start in starts:
        earlier_gap = gap_pattern.match(text, start)
        ends_its_line = True
        if earlier_gap is None:
            first = last = number
        elif earlier_gap["first"] is None:
            first = last = None
        else:
            first = int(earlier_gap["first"])
            last = int(earlier_gap["last"] or first)
            ends_its_line = not text.startswith(CUT, earlier_gap.end() + 1)
        firsts.append(first)
        lasts.append(last)
        number = last + 1 if last and ends_its_line else last
    return _LineNumbers(starts, firsts, lasts)
