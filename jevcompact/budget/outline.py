"""The structure of a text: where each of its lines starts, and how deep it stands.

A line's header is the nearest line before it that is less deep. That one idea covers indented code, the sections of
a document, the rows of a table, matches under their file's name, and JSON. A line too long to be a block is outlined
as if it had been laid out: JSON and XML by their nesting, a JSON string by the lines that it holds, and prose by its
sentences.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, MutableSequence
from typing import NamedTuple

from ..core.notes import CUT

Stretch = tuple[int, int]  # of a text: its start and its end

# What viewers and searches put in front of a line: "12\t", "12→", "12 | " or "12:", but no date, time or table row.
LINE_NUMBER = r" {0,12}[0-9]{1,12}(?:\t|→| \| (?!.*\|)|[:|-](?![0-9]{2}[:-]) ?)"
LONG_LINE = 1000  # characters, up to which a line is not divided

_LONGEST_GAP = 31
# A long line of prose is cut into pieces, each at the first of these marks that gives it a fair size.
_PIECE_ENDS = (". ", "。", "; ", ", ", "，", " ", ",")
_SHORTEST_PIECE, _LONGEST_PIECE = 100, 300

# What each thing adds to a line's depth. A column of indentation adds _STEP, which leaves room for finer differences.
_STEP = 4
_NUMBERED = 2
_STARTS_PARAGRAPH = -1
_TABLE_HEADER = -2
_SECTION = -4
_CHAPTER = -18  # and one for each "#"
_PART = -20
_COMMIT = -22

_LINE = re.compile(
    rf"(?P<number>{LINE_NUMBER})?(?P<indent>[ \t]*)"
    r"(?:(?=[^\w\s]|[cd])(?:"  # for speed: all five kinds start with punctuation, "commit" or "diff"
    r"(?P<closer>\)|[}\]](?!, *\{))"  # a closing bracket, unless the next record opens after it
    r"|(?P<rule>\|? ?:?-{2,}[ :]*[|+]|[+├╞][-=─═]{2,}[+┼╪])"  # "|---|", under a table's header
    r"|(?P<part>commit [0-9a-f]{7}|diff --git |==> |\*\*\* \w+ File: "  # the start of a commit or a file among several
    r"|[=_*-]+[ \[].{1,200}[ \]][=_*+-]{3,}\r?$)"  # or a banner: "=== FAILURES ==="
    r"|(?P<chapter>#{2,6} |# (?=.*\n(?: *[0-9]+[\t→])?\r?\n))"  # "## Usage", or "# Title" above a blank line
    r"|(?P<section>@@|\[\[?[\w.\" -]+\]\]?\r?$|\.[\w./-]*:$)"  # a hunk, "[section]" or "./folder:"
    r"))?.*\n?"
    r"(?P<blanks>(?: *[0-9]+[\t→]\r?\n|\s*\n))?",  # the blank lines after it, numbered or not
    re.MULTILINE,
)
_JSON_START = re.compile(r"""[{\[]\s*["'{\[]""")
_JSON_TOKEN = re.compile(
    # A cut ends a string, because an earlier excerpt may have lost its closing quote.
    rf"""(?P<string>"[^"\\{CUT}]*(?:\\.[^"\\{CUT}]*)*"?)"""
    r"|(?P<closer>[}\]])"
    rf"|(?:(?P<opener>[{{\[])|, ?)(?:{CUT} +)?"  # a member starts after either, and after any cut
)
_TAG = re.compile(r"<(?P<closes>/)?[A-Za-z][^<>]*>")
# A gap in the middle of a line, with the cuts on either side.
_CUT_LINE = re.compile(rf"{CUT}\n{CUT}.{{0,30}}\n{CUT}")


class Outline(NamedTuple):
    """A line takes in the blank lines after it. `starts` has one more item than `depths`: the end of the text."""

    starts: MutableSequence[int]
    depths: MutableSequence[int]


# A place in a long line where a line would start if it were laid out: its position and its nesting, and, if a long
# quoted string starts there, that string.
_Break = tuple[int, int, str]


def outline_of(text: str) -> Outline:
    outline = Outline(array("i"), array("i"))
    _add_lines(outline, _with_cut_lines_joined(text), offset=0, base=0)
    outline.starts.append(len(text))
    return outline


def unescaped(string: str) -> str:
    """The text that a JSON string stands for, padded so that every position stays as it is."""
    text = string.replace("\\\\", "\0")  # set aside, lest its second half seem to start an escape
    text = text.replace("\\n", " \n").replace("\\t", "\t ").replace('\\"', '" ')
    return text.replace("\0", " \\")


def _with_cut_lines_joined(text: str) -> str:
    """In an earlier excerpt, the pieces of one long line are still one line. Positions stay as they are."""
    if CUT not in text:
        return text
    return _CUT_LINE.sub(lambda marks: CUT.ljust(len(marks[0])), text)


def _add_lines(outline: Outline, text: str, offset: int, base: int) -> None:
    """Outline a text that stands at `offset` in the whole, and at the depth `base`."""
    starts, depths = outline
    depth = base
    starts_paragraph = True
    for line in _LINE.finditer(text):
        start, end = line.span()
        if start == end:  # the end of the text
            break
        number, indent, closer, rule, part, chapter, section, blanks = line.groups()

        # An earlier gap and a table's rule join the line before them.
        if text[start] == CUT and end - start <= _LONGEST_GAP:
            if not starts:
                starts.append(offset)
                depths.append(base)
            continue
        if rule and start > 0:
            depths[-1] = base + _TABLE_HEADER
            continue

        if (part or chapter or section) and not indent:
            depth = base + _heading_depth(line)
        elif not closer:  # a closing bracket is as deep as the line before it
            depth = base + _STEP * len(indent)
            if number:
                depth += _NUMBERED
            if starts_paragraph:
                depth += _STARTS_PARAGRAPH
        starts.append(offset + start)
        depths.append(depth)
        starts_paragraph = blanks is not None

        if end - start > LONG_LINE:
            _add_long_line(outline, text[start:end], offset + start, max(depth, base) + _STEP)


def _heading_depth(line: re.Match[str]) -> int:
    if line["part"]:
        return _COMMIT if line["part"].startswith("commit") else _PART
    if line["chapter"]:
        return _CHAPTER + len(line["chapter"])
    return _SECTION


def _add_long_line(outline: Outline, line: str, offset: int, base: int) -> None:
    """Outline the inside of a long line."""
    if _JSON_START.search(line, 0, _LONGEST_PIECE):
        breaks = _breaks_in_json(line)
    elif _recurs("><", line):
        breaks = _breaks_in_xml(line)
    else:
        breaks = _breaks_in_prose(line)
    starts, depths = outline
    for start, nesting, string in breaks:
        depth = base + _STEP * nesting
        if string:
            # It goes so deep that not even its headings rise above its key.
            _add_lines(outline, unescaped(string), offset + start, depth - _COMMIT)
        elif start < len(line) and offset + start > starts[-1]:
            starts.append(offset + start)
            depths.append(depth)


def _recurs(mark: str, line: str) -> bool:
    """Whether a mark is common enough to cut a long line into short ones."""
    return line.count(mark) > len(line) // LONG_LINE


def _breaks_in_json(line: str) -> Iterator[_Break]:
    """Where each member starts, and each long string."""
    nesting = 0
    for token in _JSON_TOKEN.finditer(line):
        kind = token.lastgroup
        if kind == "string":
            if token.end() - token.start() > LONG_LINE:
                yield token.start() + 1, nesting + 1, token[0][1:-1]
        elif kind == "closer":
            nesting = max(nesting - 1, 0)
        else:
            if kind == "opener":
                nesting += 1
            yield token.end(), nesting, ""


def _breaks_in_xml(line: str) -> Iterator[_Break]:
    """Where each element starts. A long text between two tags is prose."""
    nesting = 0
    previous_tag = 0
    for tag in _TAG.finditer(line):
        if tag.start() - previous_tag > LONG_LINE:
            yield from _breaks_in_prose(line[previous_tag : tag.start()], previous_tag, nesting)
        previous_tag = tag.start()
        if tag["closes"]:
            nesting = max(nesting - 1, 0)
        else:
            yield tag.start(), nesting, ""
            if not tag[0].endswith("/>"):
                nesting += 1
    yield from _breaks_in_prose(line[previous_tag:], previous_tag, nesting)


def _breaks_in_prose(text: str, offset: int = 0, nesting: int = 0) -> Iterator[_Break]:
    """Where each piece starts, in a text that stands at `offset` in its line."""
    if _recurs("\\n", text):  # a quoted string, with no JSON around it
        yield offset + 1, nesting, text[1:]
        return
    start = 0
    while len(text) - start > _LONGEST_PIECE + _SHORTEST_PIECE:
        start = _end_of_piece(text, start)
        yield offset + start, nesting, ""


def _end_of_piece(text: str, start: int) -> int:
    for mark in _PIECE_ENDS:
        found = text.rfind(mark, start + _SHORTEST_PIECE, start + _LONGEST_PIECE)
        if found >= 0:
            return found + len(mark)
    return start + _LONGEST_PIECE
