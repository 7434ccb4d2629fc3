"""Splitting a source into blocks that mean something alone, each with the lines that must come with it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from . import failures, frames
from .activity import PATCHED_FILE, command_of
from .candidates import Candidate, Source
from .holes import holes_in, merged, without
from .outline import LINE_NUMBER, Outline, Stretch, outline_of

SMALLEST_BLOCK, LARGEST_BLOCK = 400, 1200

_UNSPLIT = 800  # a result up to this long is one block
_HEADER_CHARS, _LANDMARK_CHARS = 200, 400
_MOST_HEADERS = 8
_GAP_CHARS = 20  # text that is shorter than a gap is not worth replacing by one
_NAMING_ARGUMENTS = ("command", "cmd", "file_path", "path", "pattern", "url", "query", "code", "script", "sql", "input")
_PATCH_OPENING = "*** Begin Patch\n"
_FIRST_LINE = re.compile(r"^(?!…|\[jevcompact)[^\S\n]*\S.{0,120}\n?", re.MULTILINE)
# These lines are less deep than those under them, but do not say what they belong to.
_NO_HEADER = re.compile(
    rf"(?:{LINE_NUMBER})?\s*"
    r"(?:/[*/]|\*[ /]|(?:if|else|elif|for|while|switch|select|try|catch|except|finally|with|return)[ (:])"
)
_OPENS_RECORD = re.compile(r"(?:\{|<[\w:-]+>)(?:\\n)?\s*$")
_FIELD = re.compile("[\"']:|</")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{300,}")


class Block(NamedTuple):
    start: int
    end: int
    stretches: Sequence[Stretch]  # what keeping it keeps: itself without its holes, its headers and any warning


class Layout(NamedTuple):
    blocks: Sequence[Block] = ()
    frame: Sequence[Stretch] = ()  # comes with any excerpt of the call
    required: Sequence[Stretch] = ()  # stays even when nothing else does
    verdict: Sequence[Stretch] = ()  # the few lines that say how a run went


def layouts_of(candidate: Candidate, with_blocks: bool = False, with_verdict: bool = False) -> list[Layout]:
    """A layout for each source. By default it holds only what a bare call keeps, which is far quicker."""
    *arguments, result = candidate.sources
    layouts = [_of_argument(source, candidate, with_blocks) for source in arguments]
    text = result.text
    if candidate.has_short_result or not text:
        return [*layouts, Layout(required=[(0, len(text))] if text else ())]

    required = failures.signs(text, candidate.call.is_error, candidate.is_log) + frames.saved_output(text)
    if candidate.activity.kind == "edit" and not failures.claims_success(text):  # it may have failed, in any words
        required.append(0)
    if not (required or with_verdict or any(layout.required or layout.blocks for layout in layouts)):
        if not with_blocks:
            return [*layouts, Layout()]
        if len(text) <= _UNSPLIT and not holes_in(result, candidate):  # all or nothing, so it needs no frame
            return [*layouts, Layout([Block(0, len(text), [(0, len(text))])])]

    split = _Split(result, candidate)
    may_be_foreign = not (candidate.activity.files or command_of(candidate.call.input))
    frame = split.places_in(frames.frame(text, may_be_foreign)) + frames.column_names(text)
    layout = Layout(
        blocks=split.blocks() if with_blocks else (),
        frame=split.lines_at(frame),
        required=split.lines_at(required),
        verdict=split.lines_at(failures.verdict(text)) if with_verdict else (),
    )
    return [*layouts, layout]


def _of_argument(source: Source, candidate: Candidate, with_blocks: bool) -> Layout:
    """What names the call is required: the files that a patch touched, or the first line of a command."""
    text = source.text
    required = []
    if "*** " in text or "+++ " in text:
        required = [(match.start(), min(match.end() + 1, len(text))) for match in PATCHED_FILE.finditer(text)]
    if required and text.startswith(_PATCH_OPENING):  # which is shorter than a gap
        required.append((0, len(_PATCH_OPENING)))
    if not required and source.name in _NAMING_ARGUMENTS and (first_line := _FIRST_LINE.search(text)):
        required = [first_line.span()]
    return Layout(_Split(source, candidate).blocks() if with_blocks and text else (), required=required)


class _Cut(NamedTuple):
    """The line at which a block starts, and that line's headers, nearest first."""

    line: int
    headers: list[int]


class _Split:
    """A source, cut where its blocks start. Lines are those of its outline."""

    def __init__(self, source: Source, candidate: Candidate) -> None:
        self._text = source.text
        self._outline = outline_of(source.text)
        self._cuts = _cuts(self._outline)
        self._holes = holes_in(source, candidate)
        warnings = frames.warnings(source.text) if source.is_result else ()
        self._warnings = sorted({self._line_at(place) for place in warnings if not self._is_file_line(place)})

    def blocks(self) -> list[Block]:
        starts = [self._outline.starts[cut.line] for cut in self._cuts]
        blocks = []
        for cut, start, end in zip(self._cuts, starts, [*starts[1:], len(self._text)]):
            is_useless = _BASE64.fullmatch(self._text, start, end) or not without(self._holes, [(start, end)])
            if not is_useless:
                stretches = merged([(start, end), *self._context(*cut)], across=_GAP_CHARS)
                blocks.append(Block(start, end, without(self._holes, stretches)))
        return blocks

    def lines_at(self, places: Iterable[int]) -> list[Stretch]:
        """The lines that hold these places, each with its headers and any warning."""
        stretches = []
        for line, place in {self._line_at(place): place for place in places}.items():
            cut = self._cuts[bisect_right(self._cuts, (line + 1,)) - 1]
            start, end = self._start_of(line, _LANDMARK_CHARS)
            if place > start + _LANDMARK_CHARS / 2:  # in a line that is too long to keep whole
                end = min(place + _LANDMARK_CHARS // 2, self._outline.starts[line + 1])
            stretches += [(start, end), *self._context(line, _headers(self._outline, line, cut))]
        return without(self._holes, merged(stretches, across=_GAP_CHARS))

    def places_in(self, stretches: Iterable[Stretch]) -> list[int]:
        """A place in each line that these stretches touch."""
        places = []
        for start, end in stretches:
            last = self._line_at(min(end, len(self._text)) - 1)
            places += [start, *self._outline.starts[self._line_at(start) + 1 : last + 1]]
        return [place for place in places if not self._is_file_line(place)]

    def _is_file_line(self, place: int) -> bool:
        """A file's own numbered lines frame nothing, and warn of nothing."""
        return frames.FILE_LINE.match(self._text, self._outline.starts[self._line_at(place)]) is not None

    def _context(self, line: int, headers: Iterable[int]) -> list[Stretch]:
        stretches = [each for each in map(self._header, headers) if not _NO_HEADER.match(self._text, *each)]
        if self._warnings:
            # The nearest before it may be a sentence under a tag, and the next may be the closing tag.
            after = bisect_left(self._warnings, line)
            stretches += [self._start_of(at, _LANDMARK_CHARS) for at in self._warnings[max(after - 2, 0) : after + 1]]
        return stretches

    def _header(self, line: int) -> Stretch:
        """A bracket or a tag does not say whose record it opens, so the record's first plain fields come with it."""
        starts, depths = self._outline
        start, end = self._start_of(line, _HEADER_CHARS)
        if _OPENS_RECORD.search(self._text, start, end):
            for field in range(line + 1, min(line + 3, len(depths) - 1)):
                is_plain = depths[field + 1] <= depths[field] and _FIELD.search(self._text, end, starts[field + 1])
                if not is_plain or starts[field + 1] - start > _HEADER_CHARS:
                    break
                end = starts[field + 1]
        return start, end

    def _start_of(self, line: int, chars: int) -> Stretch:
        start = self._outline.starts[line]
        return start, min(self._outline.starts[line + 1], start + chars)

    def _line_at(self, place: int) -> int:
        return bisect_right(self._outline.starts, place) - 1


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
