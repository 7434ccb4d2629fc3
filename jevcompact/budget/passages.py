"""Finding the passages that a model quotes, and cutting a result down to them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..archive.phrases import Phrase, folded
from ..core.edits import Edit, Span
from ..core.model import ToolCall
from ..core.notes import CUT, WARNINGS, Note, gap
from .activity import READS, activities_of
from .outcomes import outcome_of, with_failure

Range = tuple[int, int]  # of positions in a text

_THROUGH = re.compile(r" (?:\.\.\.|…) ")
_LONGEST_QUOTE = 300  # beyond which words add nothing to where a passage starts or ends
_LONG_LINE = 400  # characters, beyond which only a window of a line is shown
_WINDOW = 60  # on either side of the words, in a long line
_OPEN_END = 600  # from a passage's start, if its last words are not found
_SMALLEST_GAP = 40  # a smaller one takes about as much room as its text


def find_passage(quote: str, text: str) -> Range | None:
    """Where `first words ... last words` stands in a text, or words alone. None if no part of it does."""
    if (start := text.find(quote)) >= 0:
        return start, start + len(quote)
    first_words, *later = _THROUGH.split(quote)
    first = _find_words(first_words, text, 0)
    if not later:
        return first
    last = _find_words(later[-1], text, first[1] if first else 0)
    if first is None:
        return last and (max(last[1] - _OPEN_END, 0), last[1])
    return first[0], last[1] if last else min(first[1] + _OPEN_END, len(text))


def _find_words(quote: str, text: str, start: int) -> Range | None:
    """The words as they are, or else as `recall` finds them: in any case, and through JSON's quotes and escapes."""
    quote = quote.strip()[:_LONGEST_QUOTE]
    if quote and (position := text.find(quote, start)) >= 0:
        return position, position + len(quote)
    phrase = Phrase(quote)
    return next(phrase.spans_in(folded(text), start), None) if phrase.pieces else None


def excerpt(text: str, passages: Iterable[Range], note: Note, opening: int, closing: int) -> Edit:
    """The passages, with so many characters of the text's opening and closing lines, and the warnings around them."""
    passages = [_whole_lines(text, *passage) for passage in passages]
    passages.append(_closing(text, closing))
    ranges = [_opening(text, opening), *passages, *_warnings_around(text, passages)]
    return _cut_to(text, _merged(ranges), note)


def paged(call: ToolCall, chars: int, ref: str) -> Edit:
    """A result's start and end, in about `chars` characters. Its images go."""
    text = call.output.text
    note = Note(len(text), images=call.output.images, ref=ref)
    edit = excerpt(text, [], note, opening=2 * chars // 3, closing=chars // 3)
    [activity] = activities_of([call])
    return with_failure(edit, outcome_of(call, activity)) if call.is_error or activity.kind not in READS else edit


def _whole_lines(text: str, start: int, end: int) -> Range:
    """The lines that a range touches, or only a window where they are long."""
    first_start, first_end = _line_at(text, start)
    last_start, last_end = _line_at(text, max(end - 1, start))
    if first_end - first_start > _LONG_LINE:
        first_start = max(start - _WINDOW, first_start)
    if last_end - last_start > _LONG_LINE:
        last_end = min(end + _WINDOW, last_end)
    return first_start, last_end


def _line_at(text: str, position: int) -> Range:
    end = text.find("\n", position)
    return text.rfind("\n", 0, position) + 1, len(text) if end < 0 else end


def _opening(text: str, chars: int) -> Range:
    """The lines that end within `chars` characters, and at least the start of the first that is not blank."""
    first = min(len(text) - len(text.lstrip()), _LONG_LINE)
    reach = min(first + chars, len(text))
    start, end = _line_at(text, reach)
    if start > first and end - start <= _LONG_LINE:
        return 0, start - 1
    return 0, _whole_lines(text, reach, reach)[1]


def _closing(text: str, chars: int) -> Range:
    last = max(len(text.rstrip()) - 1, len(text) - _LONG_LINE, 0)
    reach = max(last - chars, 0)
    start, end = _line_at(text, reach)
    if end < last and end - start <= _LONG_LINE:
        return end + 1, len(text)
    return _whole_lines(text, reach, reach)[0], len(text)


def _warnings_around(text: str, passages: list[Range]) -> Iterator[Range]:
    """The nearest line with a warning before each passage, and the nearest after it."""
    lowered = folded(text)
    for warning in WARNINGS:
        if warning in lowered:
            for start, end in passages:
                for position in (lowered.rfind(warning, 0, start), lowered.find(warning, end)):
                    if position >= 0:
                        yield _whole_lines(text, position, position + 1)


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start - merged[-1][1] < _SMALLEST_GAP:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _cut_to(text: str, ranges: list[Range], note: Note) -> Edit:
    """The note, then each range with a gap between. The first starts the text, and the last ends it."""
    parts = []
    line, position = 1, 0  # how far the text has been read
    for start, end in ranges:
        piece = text[start:end]
        if start:
            first_missing = line + text.startswith("\n", position)
            line += text.count("\n", position, start)
            starts_a_line = text[start - 1] == "\n"
            parts.append(gap(first_missing, line - starts_a_line, is_archived=bool(note.ref)))
            piece = piece if starts_a_line else CUT + piece
        parts.append(piece if end == len(text) or text[end] == "\n" else piece + CUT)
        line, position = line + text.count("\n", start, end), end
    note = replace(note, shown=sum(end - start for start, end in ranges))
    kept = tuple(Span(None, start, end) for start, end in ranges)
    return Edit("\n".join([note.line(), *parts]), kept=kept, ref=note.ref)
