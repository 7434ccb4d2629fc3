"""The stretches of a source that are never quoted: outdated text, and lines that would pass for our own marks."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from ..core.notes import CUT, GAP, OPENING
from .candidates import Candidate, Source
from .changes import old_text_in, replaced_in
from .outline import Stretch

_EARLIER_GAP = rf"(?:{CUT}\n)?{GAP}(?:\n{CUT}?)?"  # with the cuts on either side
_LOOKS_LIKE_A_MARK = rf"^(?:{CUT}|{re.escape(OPENING)}).*\n?"


def holes_in(source: Source, candidate: Candidate) -> list[Stretch]:
    kind, text = candidate.activity.kind, source.text
    shows_file = kind == ("view" if source.is_result else "edit")
    if shows_file and candidate.since.is_outdated:
        return [(0, len(text))]
    holes: list[Stretch] = []
    if CUT in text or OPENING in text:
        marks = _EARLIER_GAP if source.is_excerpt else _LOOKS_LIKE_A_MARK
        holes += [mark.span() for mark in re.finditer(marks, text, re.MULTILINE)]
    if kind == "edit" and source.offset is None:
        holes += old_text_in(candidate.call.input[source.name])
    if candidate.since.edits:
        holes += replaced_in(text, candidate.since.edits)
    return merged(holes)


def without(holes: Sequence[Stretch], stretches: list[Stretch]) -> list[Stretch]:
    if not holes:
        return stretches
    return [part for start, end in stretches for part in _parts_outside(holes, start, end)]


def merged(stretches: Iterable[Stretch], across: int = 0) -> list[Stretch]:
    """In order, and joined wherever at most `across` characters lie between."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1] + across:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _parts_outside(holes: Sequence[Stretch], start: int, end: int) -> Iterator[Stretch]:
    for at in range(max(bisect_left(holes, (start,)) - 1, 0), len(holes)):
        hole_start, hole_end = holes[at]
        if hole_start >= end:
            break
        if hole_start > start:
            yield start, hole_start
        start = max(start, hole_end)
    if start < end:
        yield start, end
