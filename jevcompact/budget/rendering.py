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
        if (edit := render(appraisal.candidate, choice)) is not None:
            edits[appraisal.candidate.call.id] = edit
    return edits


def render(candidate: Candidate, choice: Choice) -> Edit | None:
    """The edit, or None if the call is no larger as it is."""
    if choice is None:
        return None
    excerpts, spans = [], []
    is_archived = bool(candidate.remains.note.ref)
    argument_lines = first_lines(candidate.call) if is_archived and any(choice[:-1]) else {}
    for source, kept in zip(candidate.sources, choice):
        excerpts.append(_excerpt(candidate, source, kept, argument_lines))
        argument, offset = (source.name, 0) if source.offset is None else (None, source.offset)
        spans += [Span(argument, offset + start, offset + end) for start, end in kept]
    *quotes, result = excerpts

    before = candidate.remains
    if result == before.result:
        note = before.note
    else:
        note = before.note.showing(shown_chars(result))
        if note.shown >= note.chars:  # the marks would take more than they save
            result, note = before.result, before.note
    labelled = tuple((source.name, quote) for source, quote in zip(candidate.sources, quotes) if quote)
    text = Remains(note, result, labelled).text()
    edit = Edit(text, candidate.input, kept=tuple(spans), ref=note.ref)
    return edit if call_size(candidate.call, edit) < candidate.size else None


def _excerpt(candidate: Candidate, source: Source, kept: Sequence[Stretch], argument_lines: dict[str, int]) -> str:
    text = source.text
    if not kept:
        return ""
    if candidate.remains.is_start and source.is_result:  # the threshold rule cut it, and marked no gap
        text += f"{CUT}\n{CUT}"
        kept = [(start, end + 2 if end == len(source.text) else end) for start, end in kept]
    if kept[0] == (0, len(text)):
        return text
    numbers = _line_numbers(text, _first_line(candidate, source, argument_lines), source.is_excerpt)
    is_archived = bool(candidate.remains.note.ref)
    lines, reached = [], 0
    for start, end in kept:
        if start > reached:
            lines.append(numbers.gap(reached, start, is_archived))
        piece = text[start:end]
        if start > 0 and text[start - 1] != "\n":
            piece = CUT + piece
        if end < len(text) and not piece.endswith("\n"):
            piece += CUT
        lines.append(piece.removesuffix("\n"))
        reached = end
    if reached < len(text):
        lines.append(numbers.gap(reached, len(text), is_archived))
    return "\n".join(lines)


def _first_line(candidate: Candidate, source: Source, argument_lines: dict[str, int]) -> int | None:
    """The number of the source's first line in the call's archive entry, or None if that is not known."""
    call, remains = candidate.call, candidate.remains
    is_original = remains.result is call.output.text
    if is_original:
        return 1 if source.is_result else argument_lines.get(source.name, 1)
    if remains.note.ref != ref_in(call):  # the entry will hold the excerpt, whose gaps count other lines
        return None
    first_gap = re.search(GAP, source.text) if source.is_excerpt else None
    if first_gap and first_gap[1]:
        return 1 if source.is_result else int(first_gap[1]) - source.text.count("\n", 0, first_gap.start())
    return 1 if source.is_result else None


class _LineNumbers(NamedTuple):
    """The lines of the original that each line of a text stands for, if known. An earlier gap stands for many."""

    starts: Sequence[int]
    firsts: Sequence[int | None]
    lasts: Sequence[int | None]

    def gap(self, start: int, end: int, is_archived: bool) -> str:
        first = self.firsts[bisect_right(self.starts, start) - 1]
        last = self.lasts[bisect_right(self.starts, end - 1) - 1]
        return gap(first, max(first, last), is_archived) if first and last else CUT


def _line_numbers(text: str, first_line: int | None, is_excerpt: bool) -> _LineNumbers:
    if first_line is None:
        return _LineNumbers([0], [None], [None])
    starts = line_starts(text)
    if not is_excerpt:
        numbers = range(first_line, first_line + len(starts))
        return _LineNumbers(starts, numbers, numbers)
    firsts: list[int | None] = []
    lasts: list[int | None] = []
    number: int | None = first_line
    gap_at = re.compile(GAP).match
    for start in starts:
        if earlier := gap_at(text, start):
            first = int(earlier[1]) if earlier[1] else None
            last = int(earlier[2]) if earlier[2] else first
            goes_on = text.startswith(CUT, earlier.end() + 1)  # the next piece is still of the gap's last line
            number = last and last + (not goes_on)
        else:
            first = last = number
            number = number and number + 1
        firsts.append(first)
        lasts.append(last)
    return _LineNumbers(starts, firsts, lasts)
