"""The lines that an edit quotes from its file, and finding many such lines in a text at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..core.text import flatten

SHORTEST_LINE = 12  # a shorter line, such as `else:`, could have come from anywhere

_QUOTING_ARGUMENTS = ("old_string", "old_str", "oldText", "old_text", "oldString", "old_content", "old")
_FEW_LINES = 200  # up to here, one `in` for each line is quicker than one pass in Python


def quoted_lines(arguments: dict[str, Any]) -> Iterator[list[str]]:
    """For each stretch of a file that a call has to reproduce exactly, its lines without their indentation."""
    for quote in _quoted_texts(arguments):
        lines = map(str.strip, quote.split("\n"))
        yield [line for line in lines if len(line) >= SHORTEST_LINE]


def _quoted_texts(arguments: dict[str, Any]) -> Iterator[str]:
    replacements = [arguments]
    for value in arguments.values():
        if isinstance(value, list):  # some tools take a list of edits
            replacements += [each for each in value if isinstance(each, dict)]
    for replacement in replacements:
        for name in _QUOTING_ARGUMENTS:
            if isinstance(replacement.get(name), str):
                yield replacement[name]

    patch = flatten(arguments)
    if "*** Update File" in patch:
        for hunk in patch.split("\n@@")[1:]:
            lines = hunk.partition("\n*** ")[0].split("\n")[1:]
            yield "\n".join(line[1:] for line in lines if not line.startswith("+"))


class LineFinder:
    """Finds quoted lines anywhere in a text, in a time that does not grow with the number of lines."""

    def __init__(self, quotes: Iterable[Iterable[str]]) -> None:
        self._lines = {line for quote in quotes for line in quote}
        self._lengths_by_start: dict[str, set[int]] = {}
        for line in self._lines:
            self._lengths_by_start.setdefault(line[:SHORTEST_LINE], set()).add(len(line))

    def found_in(self, text: str) -> set[str]:
        """The lines for which `line in text` is true."""
        if len(self._lines) <= _FEW_LINES:
            return {line for line in self._lines if line in text}
        found = set()
        for position in range(len(text)):
            for length in self._lengths_by_start.get(text[position : position + SHORTEST_LINE], ()):
                candidate = text[position : position + length]
                if candidate in self._lines:
                    found.add(candidate)
        return found
