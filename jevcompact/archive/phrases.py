"""Finding a phrase as a reader sees it, through JSON's quotes and escapes. The report's search follows the same rule.

A phrase is a row of pieces: words, and single symbols. *Filler* separates them, in the phrase and in the text alike.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_BLANK_OR_QUOTE = r"""[\s"']|\\[nrt]"""
_BACKSLASH = r"\\(?![nrt]|\\?u[0-9a-f]{4})"  # but not one that begins a blank or a character's code
_COLOUR_CODE = r"(?:\x1b|\\\\?u001b)\[[0-9;]*[mk]"
_FILLER = f"(?:{_BLANK_OR_QUOTE}|{_BACKSLASH}|{_COLOUR_CODE})"
_LONGEST_FILLER = 200
_PIECE = re.compile(rf"{_FILLER}|(\w+|.)")


class Phrase:
    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces = [piece for piece in _PIECE.findall(folded(text)) if piece]
        self._plain_words = sorted(re.findall("[a-z0-9_]+", " ".join(self.pieces)), key=len, reverse=True)
        self._pattern = re.compile(_pattern_for(self.pieces))

    def spans_in(self, folded_text: str, start: int = 0) -> Iterator[tuple[int, int]]:
        if all(word in folded_text for word in self._plain_words):  # far quicker than the pattern, and mostly false
            yield from map(re.Match.span, self._pattern.finditer(folded_text, start))


def folded(text: str) -> str:
    """In lower case, with each character where it was: İ would become two, and Σ has two lower cases."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _pattern_for(pieces: list[str]) -> str:
    pattern = ""
    after_word = False
    for piece in pieces:
        is_word = bool(re.match(r"\w", piece))
        if pattern:
            pattern += f"{_FILLER}{{{int(after_word and is_word)},{_LONGEST_FILLER}}}"
        pattern += "".join(map(_spellings, piece))
        after_word = is_word
    return pattern


def _spellings(character: str) -> str:
    """A pattern for the character, or for its code in JSON, which may itself stand in a JSON string."""
    if re.fullmatch("[a-z0-9_]", character):
        return character
    spellings = [re.escape(character)]
    for case in dict.fromkeys([character, character.upper()]):
        code = case.encode("utf-16-be", "surrogatepass").hex()
        spellings.append(re.sub("....", lambda unit: rf"\\\\?u{unit[0]}", code))
    return f"(?:{'|'.join(spellings)})"
