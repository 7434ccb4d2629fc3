"""The words of a text, for telling which blocks are about the same things as the present work."""

from __future__ import annotations

import re
import string

_LETTERS = string.ascii_lowercase.encode() + bytes(range(128, 256))
_LETTERS_ALONE = bytes(code if code in _LETTERS else ord(" ") for code in range(256))
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"  # Thai, kana, Han and Hangul
_WORD_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_SHORTEST_WORD = 4


def topic_of(text: str) -> frozenset[bytes]:
    """The words of a text that says what the work is about, in the forms that `words_in` would find them in.

    `parseHeader` gives parse and header; and also arse and eader, since `words_in` splits at capitals for speed.
    """
    parts = {part.lower().encode() for part in _WORD_PART.findall(text) if len(part) >= _SHORTEST_WORD}
    foreign = () if text.isascii() else [word for word in words_in(text) if not word.isascii()]
    return frozenset({*parts, *(part[1:] for part in parts), *foreign})


def words_in(text: str) -> list[bytes]:
    """The runs of small letters. In scripts that have no spaces, each pair of characters stands in for a word."""
    pairs = []
    if not text.isascii():
        pairs = re.findall(f"(?=({_UNSPACED}{{2}}))", text)
        text = re.sub(rf"[^\w\x00-\x7f]|{_UNSPACED}", " ", text)
        text = re.sub(r"[^\x00-\x7f]+", lambda letters: letters[0].lower(), text)
    return " ".join([text, *pairs]).encode("utf-8", "replace").translate(_LETTERS_ALONE).split()
