"""Cutting a text into passages, and joining the kept ones into an excerpt."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from ..core.notes import GAP, OPENING

_LONG_LINE, _PIECE, _SHORTEST_PIECE = 400, 200, 80
_SHORT_HEADER = 5  # times shorter than a passage
_TWIN_REACH = 20_000
TELLING_LINE = 12  # shorter lines, such as a closing brace, recur everywhere

# A line and the blank ones after it. Viewers put a number in front, which is no part of the indentation.
_LINE = re.compile(r"(?: *[0-9]+(?:\t|→|: ?|\|))?([ \t]*)(.*)\n?(?:(?: *[0-9]+[\t→])?\s*\n)?")
_NO_HEADER = re.compile(
    r"[)}\]`*]|/[*/]|(?:if|else|elif|for|while|switch|select|case|default|try|catch|except|finally|with|return)\b"
)
_DECLARATION = re.compile(
    r"""(?:(?:export|pub|public|private|protected|static|async) )*"""
    r"""(?:class|def|fn|func|function|impl|interface|struct|enum|type)\b"""
    r"""|(?:["']?[\w-]+["']?:\s*)?[{\[]?\r?$|- [\w-]+:"""
)
_SECTION = re.compile(r"(?P<heading>#{2,6}) |diff --git |==> |\[\[?[\w.\" -]+\]\]?\s*$")
_TABLE_RULE = re.compile(r"(?: *[0-9]+[\t→])?\| ?:?--")
_BASE64 = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])[A-Za-z0-9+/]+")
_PIECE_ENDS = ("}, ", "},", "\\n", ". ", "。", ", ", ",", " ")


class Passage:
    """A span of its source's text. `header` opens the block that it stands in, and is kept whenever it is."""

    __slots__ = ["after", "before", "cue", "end", "header", "kept", "names", "quoting", "source", "start", "value"]

    def __init__(self, source: Source, start: int, end: int, header: Passage | None) -> None:
        self.source, self.start, self.end, self.header = source, start, end, header
        self.before: Passage | None = None  # the neighbours that it touches
        self.after: Passage | None = None
        self.names: tuple[bytes, ...] = ()
        self.cue = 0.0
        self.quoting = 0.0  # its value to a later edit
        self.value = 0.0  # the rest of its value, apart from its names
        self.kept = False

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


class Source:
    """A result, or a removed argument, that an excerpt may quote. `label` is the argument's name."""

    def __init__(self, label: str, text: str) -> None:
        self.label, self.text = label, text
        self.passages: list[Passage] = []
        self.required: list[Passage] = []  # the lines that say which call this was
        self.run_cost = len(GAP) + 1  # the most that marking one more gap can add

    def cut(self, required: Collection[int], replaced: Collection[str], is_patch: bool, size: int) -> None:
        """Make the passages. Each ends with the line that takes it past `size`, or with its block.

        Lines that start at an offset in `required` stand alone, and replaced lines are in no passage.
        """
        text = self.text
        blocks: list[tuple[int, Passage]] = []  # the open headers, with their indentation
        current: Passage | None = None
        last_start, last_depth, last_line = 0, 0, ""
        for match in _LINE.finditer(text):
            start, end = match.span()
            indent, line = match.groups()
            depth = len(indent)
            if not line:
                if self.passages and self.passages[-1].end == start:
                    self.passages[-1].end = end
                continue
            looks_like_ours = line[0] in "…[" and (line == GAP or line.startswith(OPENING))
            if looks_like_ours or (is_patch and text[start] == "-") or (replaced and self._was(replaced, line, start)):
                current, last_line = None, ""
                continue
            level = _section_level(text, start, end, line) if not depth and (line[0] in "#[d|=" or not start) else 0
            if level:
                while blocks and blocks[-1][0] >= level:
                    blocks.pop()
                blocks.append((level, self._add(start, end, blocks)))
                current, last_line = None, ""
                continue
            if depth > last_depth and last_line and _opens_block(last_line, last_depth):
                # A short header, such as a bracket, says little without its first fields.
                if len(last_line) * _SHORT_HEADER > size:
                    self._split_last(last_start, blocks)
                    current = None
                blocks.append((last_depth, self.passages[-1]))
            elif depth <= last_depth:
                while blocks and blocks[-1][0] >= depth + (line[0] in ")}]"):
                    if blocks.pop()[1] is not current:
                        current = None
            last_start, last_depth, last_line = start, depth, line
            if len(line) > _LONG_LINE or start in required:
                pieces = [self._add(*span, blocks) for span in self._pieces(start, end, len(line))]
                if start in required:
                    self.required.append(pieces[0])
                current, last_line = None, ""
            elif current and current.end - current.start < size:
                current.end = end
            else:
                current = self._add(start, end, blocks)

    def is_whole(self) -> bool:
        return sum(passage.end - passage.start for passage in self.passages if passage.kept) == len(self.text)

    def excerpt(self) -> str:
        """The kept passages in order, with every gap marked."""
        text, lines, reached = self.text, [], 0
        for start, end in self._runs():
            opens_mid_line = start > 0 and text[start - 1] != "\n"
            if start > reached and not opens_mid_line and not _mid_line(text, reached):
                lines.append(GAP)
            run = text[start:end]
            lines.append(GAP * opens_mid_line + (run + GAP if _mid_line(text, end) else run.removesuffix("\n")))
            reached = end
        if lines and reached < len(text) and not _mid_line(text, reached):
            lines.append(GAP)
        return "\n".join(lines)

    def _runs(self) -> Iterator[tuple[int, int]]:
        start = 0
        for passage in self.passages:
            if passage.kept:
                if not (passage.before and passage.before.kept):
                    start = passage.start
                if not (passage.after and passage.after.kept):
                    yield start, passage.end

    def _was(self, replaced: Collection[str], line: str, start: int) -> bool:
        """Whether this is a line that an edit replaced. Where the line has a twin, there is no telling which went."""
        line = line.lstrip("+").strip()
        if line not in replaced or len(line) < TELLING_LINE:
            return False
        return self.text.count(line, max(start - _TWIN_REACH, 0), start + len(line) + _TWIN_REACH) == 1

    def _add(self, start: int, end: int, blocks: list[tuple[int, Passage]]) -> Passage:
        passage = Passage(self, start, end, blocks[-1][1] if blocks else None)
        if self.passages and self.passages[-1].end == start:
            passage.before = self.passages[-1]
            passage.before.after = passage
        self.passages.append(passage)
        return passage

    def _split_last(self, start: int, blocks: list[tuple[int, Passage]]) -> None:
        last = self.passages[-1]
        if last.start < start:
            end, last.end = last.end, start
            self._add(start, end, blocks)

    def _pieces(self, start: int, end: int, length: int) -> Iterator[tuple[int, int]]:
        """A long line's spans, ending where a record or a sentence does."""
        stop = start + length
        while stop - start > _PIECE + _SHORTEST_PIECE:
            self.run_cost = 2 * (len(GAP) + 1)
            low, high = start + _SHORTEST_PIECE, start + _PIECE
            cut = next((at + len(mark) for mark in _PIECE_ENDS if (at := self.text.rfind(mark, low, high)) > 0), high)
            if cut < high or not _BASE64.fullmatch(self.text, start, cut):  # a part of that is of no use
                yield start, cut
            start = cut
        yield start, end


def _opens_block(line: str, depth: int) -> bool:
    return not _NO_HEADER.match(line) and (depth == 0 or _DECLARATION.match(line) is not None)


def _section_level(text: str, start: int, end: int, line: str) -> int:
    """For a line that heads unindented ones, a depth below zero: the lower, the more it holds. Otherwise zero."""
    if len(line) > _LONG_LINE:
        return 0
    if section := _SECTION.match(line):
        return len(section["heading"] or "") - 8
    if line[0] == "|":
        return -1 if _TABLE_RULE.match(text, end) else 0
    row = "" if start else text[end : end + _LONG_LINE].partition("\n")[0]
    return -1 if any(line.count(mark) == row.count(mark) > 1 for mark in ",;\t") else 0  # the columns of a CSV file


def _mid_line(text: str, position: int) -> bool:
    return 0 < position < len(text) and text[position - 1] != "\n"
