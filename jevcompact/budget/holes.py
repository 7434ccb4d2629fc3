"""The stretches of a source that are never quoted: outdated text, and lines that would pass for our own marks."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from ..core.notes import CUT, GAP, OPENING
from .activity import READS
from .candidates import Candidate, Source
from .changes import old_text_in, replaced_in
from .outline import Stretch

_EARLIER_GAP = rf"(?:{CUT}\n)?{GAP}(?:\n{CUT}?)?"  # with the cuts on either side
_LOOKS_LIKE_A_MARK = rf"^(?:{CUT}|{re.escape(OPENING)}).*\n?"


def holes_in(source: Source, candidate: Candidate) -> list[Stretch]:
    """The source's holes, in order and apart."""
    kind, text = candidate.activity.kind, source.text
    shows_file = (kind in READS and source.is_result) or (kind == "edit" and not source.is_result)
    if shows_file and candidate.since.is_outdated:
        return [(0, len(text))]
    holes: list[Stretch] = []
    if CUT in text or OPENING in text:
        marks = _EARLIER_GAP if source.is_excerpt else _LOOKS_LIKE_A_MARK
        holes += [mark.span() for mark in re.finditer(marks, text, re.MULTILINE)]
    if kind == "edit" and source.offset is None:  # an argument that is still whole
        holes += old_text_in(candidate.call.input[source.name])
    if candidate.since.edits:
        holes += replaced_in(text, candidate.since.edits)
    return merged(holes)


def without(holes: Sequence[Stretch], stretches: list[Stretch]) -> list[Stretch]:
    """What is left of the stretches outside the holes."""
    if not holes:
        return stretches
    parts: list[Stretch] = []
    for start, end in stretches:
        parts += _parts_outside(holes, start, end)
    return parts


def merged(stretches: Iterable[Stretch], across: int = 0) -> list[Stretch]:
    """In order, and joined wherever at most `across` characters lie between."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1] + across:
            last_start, last_end = joined[-1]
            joined[-1] = (last_start, max(end, last_end))
        else:
            joined.append((start, end))
    return joined


def _parts_outside(holes: Sequence[Stretch], start: int, end: int) -> Iterator[Stretch]:
    first = max(bisect_left(holes, (start, 0)) - 1, 0)  # the last hole that starts earlier may reach past `start`
    for index in range(first, len(holes)):
        hole_start, hole_end = holes[index]
        if hole_start >= end:
            break
        if hole_start > start:
            yield start, hole_start
        start = max(start, hole_end)
    if start < end:
        yield start, end
