"""The words of the present work, for telling which blocks are about the same things."""

from __future__ import annotations

import re
import string
from typing import NamedTuple

# A table for `bytes.translate`, which turns all but small letters into blanks.
_SMALL_LETTERS = bytes(code if chr(code) in string.ascii_lowercase else ord(" ") for code in range(256))
_WORD_PART = re.compile(r"[A-Za-z][a-z]{3,}")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han and Hangul
# Each pair of characters in those scripts, which have no spaces; or the stem of a word in any other.
_FOREIGN = rf"(?=([{_UNSPACED}]{{2}}))|([^\W\x00-\x7f{_UNSPACED}]{{4,5}})\w*"


class Topic(NamedTuple):
    """Each word is mapped to a number, so that what is found in a text takes little memory."""

    english: dict[bytes, int]  # and any other language that is mostly ASCII, and code
    foreign: dict[str, int]

    def found_in(self, text: str) -> list[int]:
        """The numbers of the topic's words that stand in a text."""
        # Splitting at every capital is far quicker than a pattern, and `topic_of` allows for it.
        words = text.encode("ascii", "replace").translate(_SMALL_LETTERS).split()
        found = set(map(self.english.__getitem__, self.english.keys() & words))
        if self.foreign:
            found.update(map(self.foreign.__getitem__, self.foreign.keys() & _foreign_words(text)))
        return list(found)


def topic_of(text: str) -> Topic:
    """`parseHeader` gives parse and header, each also without its first letter, in case that is a capital."""
    words = sorted({word.lower().encode() for word in set(_WORD_PART.findall(text))})
    english = {word[1:]: number for number, word in enumerate(words)}
    for number, word in enumerate(words):  # these come second, so a whole word wins over the tail of another
        english[word] = number
    foreign = {word: number for number, word in enumerate(_foreign_words(text), start=len(words))}
    return Topic(english, foreign)


def _foreign_words(text: str) -> set[str]:
    """Stand-ins for the words of other scripts: pairs of characters where there are no spaces, and else stems."""
    if text.isascii():
        return set()
    outside_ascii = " ".join(re.findall(r"[^\x00-\x7f]{2,}", text)).lower()
    return {pair or stem for pair, stem in re.findall(_FOREIGN, outside_ascii)}
