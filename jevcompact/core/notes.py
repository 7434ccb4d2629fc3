"""The line that says what a result has lost. Users store these and we read them back: the spec fixes the grammar."""

from __future__ import annotations

import re
from typing import NamedTuple

from .model import Output
from .text import clip, plural

OPENING = "[jevcompact: "
GAP = "…"
MAX_LENGTH = 119

# What is left of the result's text.
WHOLE, START, EXCERPT, NOTHING = "all of", "start of", "excerpt of", "removed"

_NOTE = (
    r"\[jevcompact: (all of|start of|excerpt of|removed) ([0-9]{1,10}) chars(?:; removed ([0-9]{1,6}) images?)?"
    r"(?:; removed argument ([^;\]\n]+) of ([0-9]{1,10}) chars)?\]"
)


class Note(NamedTuple):
    """Sizes are those of the original call, however often it has been compacted since."""

    left: str
    chars: int
    images: int = 0
    arguments: str = ""
    argument_chars: int = 0

    def line(self) -> str:
        line = f"{OPENING}{self.left} {self.chars} chars"
        if self.images:
            line += f"; removed {plural(self.images, 'image')}"
        if self.arguments:
            line += "; removed argument "
            ending = f" of {self.argument_chars} chars"
            line += clip(self.arguments, MAX_LENGTH - len(line) - len(ending) - 1) + ending
        return line + "]"

    def attach(self, body: str) -> str:
        """A start runs into its note; anything else stands under it."""
        if not body:
            return self.line()
        return f"{body}\n{self.line()}" if self.left == START else f"{self.line()}\n{body}"


def detach(output: Output) -> tuple[Note, str]:
    """A result's note and the text beside it. A result with no note gets one that says that its text is whole.

    The note counts the result's images as removed, because any edit removes them.
    """
    text = output.text
    note, body = Note(WHOLE, len(text)), text
    if text.startswith(OPENING):
        line, _, rest = text.partition("\n")
        if (found := _parse(line, rest)) and found.left != START:
            note, body = found, rest
    if body is text and text.endswith((" chars]", " image]", " images]")):
        rest, _, line = text.rpartition("\n")
        if (found := _parse(line, rest)) and found.left == START:
            note, body = found, rest
    return (note._replace(images=note.images + output.images) if output.images else note), body


def _parse(line: str, body: str) -> Note | None:
    match = re.fullmatch(_NOTE, line) if len(line) <= MAX_LENGTH else None
    if not match:
        return None
    note = Note(match[1], int(match[2]), int(match[3] or 0), match[4] or "", int(match[5] or 0))
    # Tool output can imitate a note. Ours never claim less than what stands beside them.
    return note if len(body) <= note.chars + note.argument_chars + MAX_LENGTH else None
