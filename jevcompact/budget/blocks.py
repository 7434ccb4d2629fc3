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
from .outline import LINE_NUMBER, LONG_LINE, Outline, Stretch, outline_of

_SMALLEST_BLOCK, _LARGEST_BLOCK = 400, 1200
_UNSPLIT = 800  # a result up to this long is one block
_HEADER_CHARS = 200  # that are kept of a header
_LINE_CHARS = 400  # that are kept of a single line, such as the sign of a failure
_MOST_HEADERS = 8
_MOST_FIELDS = 2  # that come with the line that opens their record
_NAME_REACH = 2000  # characters from a record's start, in which the field that names it is looked for
_GAP_CHARS = 20  # text that is shorter than a gap is not worth replacing by one

# The first line of one of these says what the call was.
_NAMING_ARGUMENTS = ("command", "cmd", "file_path", "path", "pattern", "url", "query", "code", "script", "sql", "input")
_PATCH_OPENING = "*** Begin Patch\n"
# The start of the first line that is neither blank nor like one of our own marks.
_FIRST_LINE = re.compile(r"^(?!…|\[jevcompact)[^\S\n]*\S.{0,120}\n?", re.MULTILINE)
# Comments and control flow are less deep than the lines under them, but do not say what those belong to.
_NO_HEADER = re.compile(
    rf"(?:{LINE_NUMBER})?\s*"
    r"(?:/[*/]|\*[ /]|(?:if|else|elif|for|while|switch|select|try|catch|except|finally|with|return)[ (:])"
)
# A line that ends in "{" or "<item>", perhaps before an earlier gap.
_OPENS_RECORD = re.compile(r"(?:\{|<[\w:-]+>)(?:\\n)?\s*(?:$|…)")
_FIELD = re.compile("[\"']:|</")  # as in `"id": 7` or `<id>7</id>`
_OPENS_YAML_RECORD = re.compile(rf"(?:{LINE_NUMBER})? *- [\w-]+:")
# The key of a field that names its record: `"id":`, `<name>`, or `name:` in YAML.
_NAMING_KEY = re.compile(r"""["'<](?:_?id|Id|ID|uuid|key|number|[Nn]ame|title)(?:\\?["']:|>)| (?:id|name): """)
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{300,}")


class Block(NamedTuple):
    start: int
    end: int
    stretches: Sequence[Stretch]  # what keeping it keeps: itself without its holes, its headers and any warning


class Layout(NamedTuple):
    """What can be kept of one source, and what must be."""

    blocks: Sequence[Block] = ()
    frame: Sequence[Stretch] = ()  # comes with any excerpt of the call
    required: Sequence[Stretch] = ()  # stays even when nothing else does
    verdict: Sequence[Stretch] = ()  # the few lines that say how a run went


def layouts_of(candidate: Candidate, with_blocks: bool = False, with_verdict: bool = False) -> list[Layout]:
    """A layout for each source. By default it holds only what a bare call keeps, which is far quicker."""
    *arguments, result = candidate.sources
    layouts = []
    has_quotes = False
    for source in arguments:
        blocks = _Split(source, candidate).blocks() if with_blocks and source.text else []
        required = _naming_lines(source)
        layouts.append(Layout(blocks, required=required))
        if blocks or required:
            has_quotes = True
    layouts.append(_layout_of_result(result, candidate, with_blocks, with_verdict, has_quotes))
    return layouts


def _naming_lines(argument: Source) -> list[Stretch]:
    """What says which call this was: the files that a patch touched, or the first line of a command."""
    text = argument.text
    if "*** " in text or "+++ " in text:  # far quicker than the pattern
        lines = [(match.start(), min(match.end() + 1, len(text))) for match in PATCHED_FILE.finditer(text)]
        if lines and text.startswith(_PATCH_OPENING):  # which is shorter than a gap
            lines.append((0, len(_PATCH_OPENING)))
        if lines:
            return lines
    if argument.name in _NAMING_ARGUMENTS and (first_line := _FIRST_LINE.search(text)):
        return [first_line.span()]
    return []


def _layout_of_result(
    result: Source, candidate: Candidate, with_blocks: bool, with_verdict: bool, has_quotes: bool
) -> Layout:
    """`has_quotes` says that some of an argument may be kept, which brings the result's frame."""
    text = result.text
    if not text:
        return Layout()
    if candidate.has_short_result:
        return Layout(required=[(0, len(text))])

    required = _required_places(text, candidate)
    # Splitting is slow, so it is skipped where no frame can be needed.
    if not (required or with_verdict or has_quotes):
        if not with_blocks:
            return Layout()
        if len(text) <= _UNSPLIT and not holes_in(result, candidate):  # it stays whole or not at all
            return Layout([Block(0, len(text), [(0, len(text))])])

    split = _Split(result, candidate)
    may_be_foreign = not (candidate.activity.files or command_of(candidate.call.input))
    frame = split.places_in(frames.frame(text, may_be_foreign)) + frames.column_names(text)
    return Layout(
        blocks=split.blocks() if with_blocks else (),
        frame=split.lines_at(frame),
        required=split.lines_at(required),
        verdict=split.lines_at(failures.verdict(text)) if with_verdict else (),
    )


def _required_places(text: str, candidate: Candidate) -> list[int]:
    """The places in a result whose lines stay even when the call is bare."""
    places = failures.signs(text, candidate.call.is_error, candidate.is_log) + frames.saved_output(text)
    if candidate.activity.kind == "edit" and not failures.claims_success(text):  # it may have failed, in any words
        places.append(0)
    return places


class _BlockStart(NamedTuple):
    """The line at which a block starts, and that line's headers, nearest first."""

    line: int
    headers: list[int]


class _Split:
    """A source, divided into blocks. A *line* is an index into its outline, and a *place* one into its text."""

    def __init__(self, source: Source, candidate: Candidate) -> None:
        self._text = source.text
        self._outline = outline_of(source.text)
        self._block_starts = _block_starts(self._outline)
        self._first_lines = [each.line for each in self._block_starts]
        self._holes = holes_in(source, candidate)
        warnings = frames.warnings(source.text) if source.is_result else []
        warnings = [place for place in warnings if not self._is_file_line(place)]
        self._warning_lines = sorted({self._line_at(place) for place in warnings})
        self._warning_tag_lines = sorted({self._line_at(at) for at in warnings if frames.is_in_tag(self._text, at)})
        self._stretches_by_header: dict[int, list[Stretch]] = {}  # since many blocks share one

    def blocks(self) -> list[Block]:
        """All but those that are not worth keeping: encoded data, and those that lie in a hole."""
        starts = [self._outline.starts[line] for line in self._first_lines]
        ends = [*starts[1:], len(self._text)]
        blocks = []
        for (line, headers), start, end in zip(self._block_starts, starts, ends):
            if _BASE64.fullmatch(self._text, start, end) or not without(self._holes, [(start, end)]):
                continue
            blocks.append(Block(start, end, self._quotable([(start, end), *self._context(line, headers)])))
        return blocks

    def lines_at(self, places: Iterable[int]) -> list[Stretch]:
        """The lines that hold these places, each with its headers and any warning."""
        place_by_line = {self._line_at(place): place for place in places}
        stretches = []
        for line, place in place_by_line.items():
            start, end = self._start_of(line, _LINE_CHARS)
            if place > start + _LINE_CHARS // 2:  # a long line is kept until well past the place
                end = min(place + _LINE_CHARS // 2, self._outline.starts[line + 1])
            block_start = self._block_starts[bisect_right(self._first_lines, line) - 1]
            stretches.append((start, end))
            stretches += self._context(line, _headers(self._outline, line, block_start))
        return self._quotable(stretches)

    def places_in(self, stretches: Iterable[Stretch]) -> list[int]:
        """A place in each line that these stretches touch."""
        places = []
        for start, end in stretches:
            first_line = self._line_at(start)
            last_line = self._line_at(min(end, len(self._text)) - 1)
            places.append(start)
            places += self._outline.starts[first_line + 1 : last_line + 1]
        return [place for place in places if not self._is_file_line(place)]

    def _quotable(self, stretches: Iterable[Stretch]) -> list[Stretch]:
        """The stretches in order, joined where they are close, and without the holes."""
        return without(self._holes, merged(stretches, across=_GAP_CHARS))

    def _is_file_line(self, place: int) -> bool:
        """A file's own numbered lines frame nothing, and warn of nothing."""
        return frames.FILE_LINE.match(self._text, self._outline.starts[self._line_at(place)]) is not None

    def _context(self, line: int, headers: Iterable[int]) -> list[Stretch]:
        """What must come with a line: its headers, and the warnings around it."""
        stretches = []
        for header in headers:
            if header not in self._stretches_by_header:
                self._stretches_by_header[header] = self._header(header)
            stretches += self._stretches_by_header[header]
        if not self._warning_lines:
            return stretches
        # Tags are looked for apart, or the foreign text's own words could take their place.
        for warnings in (self._warning_lines, self._warning_tag_lines):
            # Two before the line: a sentence under a tag, or the end of the text before. The next may be a closing tag.
            following = bisect_left(warnings, line)
            for warning in warnings[max(following - 2, 0) : following + 1]:
                stretches.append(self._start_of(warning, LONG_LINE))  # all of it: the warning may be at its end
        return stretches

    def _header(self, line: int) -> list[Stretch]:
        """A bracket or a tag does not say whose record it opens, so the fields that do come with it."""
        start, end = self._start_of(line, _HEADER_CHARS)
        if _NO_HEADER.match(self._text, start, end):
            return []
        if _OPENS_RECORD.search(self._text, start, end):
            end = self._end_of_first_fields(line, end)
        elif not _OPENS_YAML_RECORD.match(self._text, start, end):
            return [(start, end)]
        if _NAMING_KEY.search(self._text, start, end):
            return [(start, end)]
        stretches = [(start, end), *(self._start_of(each, _HEADER_CHARS) for each in self._lines_naming(line))]
        last_end = max(end for _, end in stretches)
        return [(start, last_end)] if last_end - start <= _HEADER_CHARS else stretches

    def _lines_naming(self, record: int) -> list[int]:
        """The least deep field that names the record which opens at this line, with the field's headers inside it."""
        starts, depths = self._outline
        reach = min(self._line_at(starts[record] + _NAME_REACH), len(depths))
        record_end = next((line for line in range(record + 1, reach) if depths[line] <= depths[record]), reach)
        keys = _NAMING_KEY.finditer(self._text, starts[record + 1], starts[record_end])
        field = min((self._line_at(key.start()) for key in keys), key=depths.__getitem__, default=None)
        if field is None:
            return []
        return [field, *_headers(self._outline, field, _BlockStart(record, []))]

    def _end_of_first_fields(self, line: int, end: int) -> int:
        """Where the first plain fields end, of the record that this line opens."""
        starts, depths = self._outline
        for field in range(line + 1, min(line + 1 + _MOST_FIELDS, len(depths) - 1)):
            field_end = starts[field + 1]
            has_members = depths[field + 1] > depths[field]
            is_too_far = field_end - starts[line] > _HEADER_CHARS
            if has_members or is_too_far or not _FIELD.search(self._text, end, field_end):
                break
            end = field_end
        return end

    def _start_of(self, line: int, chars: int) -> Stretch:
        """At most the first `chars` characters of a line."""
        start = self._outline.starts[line]
        return start, min(self._outline.starts[line + 1], start + chars)

    def _line_at(self, place: int) -> int:
        return bisect_right(self._outline.starts, place) - 1


def _block_starts(outline: Outline) -> list[_BlockStart]:
    """Each block ends before the least deep line that gives it a fair size, so a function or a record stays whole."""
    starts, depths = outline
    text_end = starts[-1]
    block_starts = [_BlockStart(0, [])]
    while True:
        previous = block_starts[-1]
        earliest = bisect_left(starts, starts[previous.line] + _SMALLEST_BLOCK)
        if earliest >= len(depths) or text_end - starts[earliest] < _SMALLEST_BLOCK // 2:
            return block_starts  # the rest is too little for another block
        too_late = bisect_right(starts, starts[previous.line] + _LARGEST_BLOCK)
        choices = depths[earliest : max(too_late, earliest + 1)]
        line = earliest + choices.index(min(choices))
        block_starts.append(_BlockStart(line, _headers(outline, line, previous)))


def _headers(outline: Outline, line: int, earlier: _BlockStart) -> list[int]:
    """A line's headers, nearest first. The search goes back to an earlier block's start, whose headers are known."""
    depths = outline.depths
    depth = depths[line]
    headers = []
    for above in chain(range(line - 1, earlier.line - 1, -1), earlier.headers):
        if depths[above] < depth:
            headers.append(above)
            depth = depths[above]
    return headers[:_MOST_HEADERS]
