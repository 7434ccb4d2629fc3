"""Splitting a source into blocks that mean something alone, each with the lines that must come with it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from . import landmarks
from .activity import PATCHED_FILE
from .candidates import Candidate, Source
from .outline import LINE_NUMBER, LONG_LINE, Outline, Stretch, outline_of

SMALLEST_BLOCK, LARGEST_BLOCK = 400, 1200

_HEADER_CHARS, _LANDMARK_CHARS, _COMMAND_CHARS = 200, 400, 120
_MOST_HEADERS = 8
_COMMAND_ARGUMENTS = (
    "command",
    "cmd",
    "file_path",
    "path",
    "pattern",
    "url",
    "query",
    "code",
    "script",
    "sql",
    "input",
)
_LOG_FILE = re.compile(r"\.(?:log|out|output)\b")
# These lines are less deep than those under them, but do not say what they belong to.
_NO_HEADER = re.compile(
    rf"(?:{LINE_NUMBER})?\s*"
    r"(?:/[*/]|\*|(?:if|else|elif|for|while|switch|select|try|catch|except|finally|with|return)[ (:])"
)
_OPENS_RECORD = re.compile(r"\{\s*$")


class Block(NamedTuple):
    start: int
    end: int
    stretches: Sequence[Stretch]  # what keeping it keeps: itself without its holes, its headers and any warning


class Layout(NamedTuple):
    blocks: list[Block]
    frame: Sequence[Stretch]  # comes with any excerpt of the call
    required: Sequence[Stretch]  # stays even when nothing else does
    has_verdict: bool = False  # the last block is no part of the text, but the few lines that say how a run went


class _Cut(NamedTuple):
    """The line at which a block starts, and that line's headers, nearest first."""

    line: int
    headers: list[int]


def layout_of(source: Source, candidate: Candidate) -> Layout:
    text = source.text
    if source.is_result and candidate.is_short:
        return Layout([], [], [(0, len(text))] if text else [])
    if not text:
        return Layout([], [], [])
    outline = outline_of(text)
    cuts = _cuts(outline)
    holes = merged(source.holes)
    warnings = landmarks.warning_lines(text, outline) if source.is_result else []

    def context(line: int, headers: Iterable[int]) -> list[Stretch]:
        stretches = [_header(text, outline, at) for at in headers if not _NO_HEADER.match(text, outline.starts[at])]
        if warnings:
            after = bisect_left(warnings, line)
            stretches += [_start_of(outline, at, _LANDMARK_CHARS) for at in warnings[max(after - 2, 0) : after + 1]]
        return stretches

    def with_context(lines: Iterable[int], chars: int) -> list[Stretch]:
        stretches = []
        for line in set(lines):
            headers = _headers(outline, line, cuts[bisect_right(cuts, (line + 1,)) - 1])
            stretches += [_start_of(outline, line, chars), *context(line, headers)]
        return merged(stretches)

    blocks = []
    ends = [outline.starts[cut.line] for cut in cuts[1:]] + [len(text)]
    for cut, end in zip(cuts, ends):
        start = outline.starts[cut.line]
        if own := _without(holes, [(start, end)]):
            blocks.append(Block(start, end, own + _without(holes, context(*cut))))

    if not source.is_result:
        # What names the call is true even where its text is outdated.
        return Layout(blocks, [], _what_names_the_call(source, outline))
    is_log = candidate.activity.kind == "run" or _LOG_FILE.search(candidate.activity.text, 0, LONG_LINE) is not None
    failures = landmarks.failures_in_log(text, outline) if is_log or candidate.call.is_error else []
    required = landmarks.failure_signs(text, outline, candidate.call.is_error, is_log) + failures[-1:]
    required += landmarks.saved_output_lines(text, outline)
    verdict = with_context(landmarks.verdict_lines(text, outline, failures), _LANDMARK_CHARS) if is_log else []
    if verdict := _without(holes, verdict):
        blocks.append(Block(len(text), len(text), verdict))
    frame = with_context(landmarks.frame_lines(text, outline), _LANDMARK_CHARS)
    return Layout(
        blocks, _without(holes, frame), _without(holes, with_context(required, _LANDMARK_CHARS)), bool(verdict)
    )


def merged(stretches: Iterable[Stretch]) -> list[Stretch]:
    """In order, with those that touch joined."""
    runs: list[Stretch] = []
    for start, end in sorted(stretches):
        if runs and start <= runs[-1][1]:
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        else:
            runs.append((start, end))
    return runs


def _cuts(outline: Outline) -> list[_Cut]:
    """Each block ends before the least deep line that gives it a fair size, so a function or a record stays whole."""
    starts, depths = outline
    cuts = [_Cut(0, [])]
    while True:
        start = starts[cuts[-1].line]
        low = bisect_left(starts, start + SMALLEST_BLOCK)
        if low >= len(depths) or starts[-1] - starts[low] < SMALLEST_BLOCK // 2:
            return cuts
        window = depths[low : max(bisect_right(starts, start + LARGEST_BLOCK), low + 1)]
        line = low + window.index(min(window))
        cuts.append(_Cut(line, _headers(outline, line, cuts[-1])))


def _headers(outline: Outline, line: int, earlier: _Cut) -> list[int]:
    """A line's headers, nearest first. They stand after an earlier cut, or else are among its headers."""
    depths, headers = outline.depths, []
    depth = depths[line]
    for at in chain(range(line - 1, earlier.line - 1, -1), earlier.headers):
        if depths[at] < depth:
            headers.append(at)
            depth = depths[at]
    return headers[:_MOST_HEADERS]


def _header(text: str, outline: Outline, line: int) -> Stretch:
    """A header line. A bracket does not say whose record it opens, so the record's first fields come with it."""
    start, end = _start_of(outline, line, _HEADER_CHARS)
    if _OPENS_RECORD.search(text, start, end):
        for field in range(line + 1, min(line + 3, len(outline.depths) - 1)):
            is_plain = outline.depths[field + 1] <= outline.depths[field] and '":' in text[end : end + _HEADER_CHARS]
            if not is_plain or outline.starts[field + 1] - start > _HEADER_CHARS:
                break
            end = outline.starts[field + 1]
    return start, end


def _start_of(outline: Outline, line: int, chars: int) -> Stretch:
    start = outline.starts[line]
    return start, min(outline.starts[line + 1], start + chars)


def _what_names_the_call(source: Source, outline: Outline) -> list[Stretch]:
    """Of a removed argument: the files that a patch touched, or the first line of a command."""
    text = source.text
    if files := [(match.start(), min(match.end() + 1, len(text))) for match in PATCHED_FILE.finditer(text)]:
        return files
    first = re.search(rf"(?m)^(?![…\[])[^\S\n]*\S.{{0,{_COMMAND_CHARS}}}\n?", text)
    return [first.span()] if first and source.name in _COMMAND_ARGUMENTS else []


def _without(holes: Sequence[Stretch], stretches: list[Stretch]) -> list[Stretch]:
    return [part for stretch in stretches for part in _parts_outside(holes, *stretch)] if holes else stretches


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
