"""The structure of a text: where each of its lines starts, and how deep it stands.

A line's header is the nearest line before it that is less deep. That one idea covers indented code, the sections of
a document, the rows of a table, matches under their file's name, and JSON. A line too long to be a block is outlined
as if it had been laid out: JSON and XML by their nesting, a JSON string by the lines that it holds, and prose by its
sentences.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.notes import CUT

Stretch = tuple[int, int]  # of a text: its start and its end

# What viewers and searches put in front of a line.
LINE_NUMBER = r" {0,12}[0-9]{1,12}(?:\t|→| \| (?!.*\|)|[:|-](?![0-9]{2}[:-]) ?)"
LONG_LINE = 1000

_PIECE, _SHORTEST_PIECE = 300, 100
_PIECE_ENDS = (". ", "。", "; ", ", ", "，", " ", ",")

# Depths. Each column of indentation adds _STEP, which leaves room for the finer differences.
_STEP = 4
_NUMBERED, _STARTS_PARAGRAPH = 2, -1
_HEADINGS = {"part": -20, "chapter": -18, "section": -4}
_TABLE_HEADER = -2

_LINE = re.compile(
    rf"(?P<number>{LINE_NUMBER})?(?P<indent>[ \t]*)"
    r"(?:(?=[^\w\s]|d)(?:"
    r"(?P<closer>\)|[}\]](?!, *\{))"
    r"|(?P<rule>\|? ?:?-{2,}[ :]*[|+]|[+├╞][-=─═]{2,}[+┼╪])"
    r"|(?P<part>diff --git |==> |\*\*\* \w+ File: |[=_*-]+[ \[].{1,200}[ \]][=_*+-]{3,}\r?$)"
    r"|(?P<chapter>#{2,6} |# (?=.*\n(?: *[0-9]+[\t→])?\r?\n))"
    r"|(?P<section>@@|\[\[?[\w.\" -]+\]\]?\r?$|\.[\w./-]*:$)"
    r"))?"
    r".*\n?(?P<blanks>(?: *[0-9]+[\t→]\r?\n|\s*\n))?",
    re.MULTILINE,
)
_JSON_START = re.compile(r"""[{\[]\s*["'{\[]""")
# A cut ends a string, because an earlier excerpt may have lost its closing quote.
_JSON_TOKEN = re.compile(
    rf"""(?P<string>"[^"\\{CUT}]*(?:\\.[^"\\{CUT}]*)*"?)"""
    rf"""|(?P<closer>[}}\]])|(?:(?P<opener>[{{\[])|, ?)(?:{CUT} +)?"""
)
_TAG = re.compile(r"<(?P<closes>/)?[A-Za-z][^<>]*>")
_CUT_LINE = re.compile(rf"{CUT}\n{CUT}.{{0,30}}\n{CUT}")


class Outline(NamedTuple):
    """A line takes in the blank lines after it. `starts` has one more item than `depths`: the end of the text."""

    starts: Sequence[int]
    depths: Sequence[int]


def outline_of(text: str) -> Outline:
    starts, depths = array("i"), array("i")
    _add_lines(_with_cut_lines_joined(text), 0, 0, starts, depths)
    starts.append(len(text))
    return Outline(starts, depths)


def _with_cut_lines_joined(text: str) -> str:
    """In an earlier excerpt, the pieces of one long line are still one line. Positions stay as they are."""
    return _CUT_LINE.sub(lambda marks: CUT.ljust(len(marks[0])), text) if CUT in text else text


def _add_lines(text: str, offset: int, base: int, starts: array[int], depths: array[int]) -> None:
    """Outline a text that stands at `offset` in the whole, and at the depth `base`."""
    depth, after_blank = base, True
    for line in _LINE.finditer(text):
        start, end = line.span()
        number, indent, closer, rule, part, chapter, section, blanks = line.groups()
        if start == end or (text[start] == CUT and end - start < 32):  # the end, or an earlier gap
            if not starts and start < end:
                starts.append(offset)
                depths.append(base)
            continue
        if rule and start:
            depths[-1] = base + _TABLE_HEADER
            continue
        if (part or chapter or section) and not indent:
            level = _HEADINGS["part" if part else "chapter" if chapter else "section"]
            depth = base + level + (len(chapter) if chapter else 0)
        elif not closer:  # which belongs with the line before it
            depth = (
                base + _STEP * len(indent) + (_NUMBERED if number else 0) + (_STARTS_PARAGRAPH if after_blank else 0)
            )
        starts.append(offset + start)
        depths.append(depth)
        after_blank = blanks is not None
        if end - start > LONG_LINE:
            _add_parts(text[start:end], offset + start, max(depth, base) + _STEP, starts, depths)


def _add_parts(line: str, offset: int, base: int, starts: array[int], depths: array[int]) -> None:
    """Outline the inside of a long line."""
    if _JSON_START.search(line, 0, _PIECE):
        parts = _json_parts(line)
    elif line.count("><") > len(line) // LONG_LINE:
        parts = _elements(line)
    else:
        parts = _sentences(line)
    for start, nesting, string in parts:
        if string:
            # Its headings must not rise above its key.
            _add_lines(unescaped(string), offset + start, base + _STEP * nesting - _HEADINGS["part"], starts, depths)
        elif start < len(line) and offset + start > starts[-1]:
            starts.append(offset + start)
            depths.append(base + _STEP * nesting)


def _json_parts(line: str) -> Iterator[tuple[int, int, str]]:
    """Where each member starts, with its nesting; and each long string."""
    nesting = 0
    for token in _JSON_TOKEN.finditer(line):
        kind = token.lastgroup
        if kind == "closer":
            nesting = max(nesting - 1, 0)
        elif kind != "string":
            nesting += kind == "opener"
            yield token.end(), nesting, ""
        elif token.end() - token.start() > LONG_LINE:
            yield token.start() + 1, nesting + 1, token[0][1:-1]


def _elements(line: str) -> Iterator[tuple[int, int, str]]:
    """Where each element of XML starts, with its nesting. A long text in one is cut into sentences."""
    nesting = last = 0
    for tag in _TAG.finditer(line):
        if tag.start() - last > LONG_LINE:
            yield from ((last + start, nesting, string) for start, _, string in _sentences(line[last : tag.start()]))
        last = tag.start()
        if tag["closes"]:
            nesting = max(nesting - 1, 0)
        else:
            yield last, nesting, ""
            nesting += not tag[0].endswith("/>")
    yield from ((last + start, nesting, string) for start, _, string in _sentences(line[last:]))


def _sentences(line: str) -> Iterator[tuple[int, int, str]]:
    if line.count("\\n") > len(line) // LONG_LINE:  # a quoted string, with no JSON around it
        yield 1, 0, line[1:]
        return
    start = 0
    while len(line) - start > _PIECE + _SHORTEST_PIECE:
        low, start = start + _SHORTEST_PIECE, start + _PIECE
        for mark in _PIECE_ENDS:
            if (found := line.rfind(mark, low, start)) >= 0:
                start = found + len(mark)
                break
        yield start, 0, ""


def unescaped(string: str) -> str:
    """The text that a JSON string stands for, padded so that every position stays as it is."""
    halved = string.replace("\\\\", "\0")
    return halved.replace("\\n", " \n").replace("\\t", "\t ").replace('\\"', '" ').replace("\0", " \\")
