"""The list of removed calls, which ends the result of one call that stays: its *carrier*.

[jevcompact: 41 calls removed to save space; recall ref=6f7a8b9c0d lists and searches all that was removed]
… Read src/rates.py offset=80, changed since; ref=1a2b3c4d5e
… Bash npm test → "3 failed, 118 passed"; ref=77c1d0e2aa
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .notes import CUT, OPENING, REF, read_note
from .text import plural

LONGEST_LINE = 300
ARROW = " → "  # stands only in the line of a call that may have changed something
CHANGED = ", changed since"

_HEADER = re.compile(
    r"\[jevcompact: (?=[0-9r])(?:(?P<count>[0-9]{1,10}) calls? removed to save space)?"
    rf"(?:(?:; )?recall ref=(?P<ref>{REF}) lists and searches all that was removed)?\]"
)
_LINE = re.compile(rf"{CUT} (?P<text>.{{1,{LONGEST_LINE}}}?)(?:; ref=(?P<ref>{REF}))?")


@dataclass(frozen=True)
class Line:
    """What a list says of one call."""

    text: str
    ref: str = ""

    def __str__(self) -> str:
        return f"{CUT} {self.text}; ref={self.ref}" if self.ref else f"{CUT} {self.text}"

    @property
    def is_read(self) -> bool:
        return ARROW not in self.text


@dataclass(frozen=True)
class CallList:
    count: int  # of the calls that are gone, with or without a line
    ref: str = ""
    lines: Sequence[Line] = ()

    def __str__(self) -> str:
        clauses = []
        if self.count:
            clauses.append(f"{plural(self.count, 'call')} removed to save space")
        if self.ref:
            clauses.append(f"recall ref={self.ref} lists and searches all that was removed")
        return "\n".join([f"{OPENING}{'; '.join(clauses)}]", *map(str, self.lines)])


def split_list(text: str) -> tuple[str, CallList | None]:
    """A result's own text, and the list that ends it."""
    last_plain_line = text.rfind("\n") + 1
    if not text.startswith((CUT, OPENING), last_plain_line):
        return text, None
    while last_plain_line and text.startswith(CUT, last_plain_line):
        last_plain_line = text.rfind("\n", 0, last_plain_line - 1) + 1

    first, *others = text[last_plain_line:].split("\n")
    header = _HEADER.fullmatch(first)
    lines = [Line(line["text"], line["ref"] or "") for line in map(_LINE.fullmatch, others) if line]
    if header is None or len(lines) < len(others):
        return text, None
    return text[: max(last_plain_line - 1, 0)], CallList(int(header["count"] or 0), header["ref"] or "", lines)


def references(text: str) -> list[str]:
    """Every reference in a result's note and list."""
    own_text, call_list = split_list(text)
    refs = []
    if note := read_note(own_text):
        refs += [note.ref, note.list_ref]
    if call_list:
        refs += [call_list.ref, *(line.ref for line in call_list.lines)]
    return [ref for ref in refs if ref]
