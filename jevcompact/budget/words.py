"""The words of a text, for telling which blocks are about the same things as the present work."""

from __future__ import annotations

import re
import string

_WORD_BYTES = (string.ascii_letters + string.digits + "_-.").encode() + bytes(range(128, 256))
_SPACED = bytes(code if code in _WORD_BYTES else ord(" ") for code in range(256)).lower()
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*[A-Za-z0-9_]")
_UNLIKE_PROSE = re.compile(r"[0-9_.]|[a-z][A-Z]|-[a-z]+-")
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"  # Thai, kana, Han and Hangul
_SHORTEST_WORD, _LONGEST_NAME = 4, 80


def words_in(text: str) -> set[bytes]:
    """The words in lower case. In scripts that have no spaces, each pair of characters stands in for a word."""
    if not text.isascii():
        pairs = re.findall(f"(?=({_UNSPACED}{{2}}))", text)
        text = " ".join([re.sub(_UNSPACED, " ", text) if pairs else text, *pairs]).lower()
    spaced = text.encode("utf-8", "replace").translate(_SPACED)
    return set(spaced.replace(b".", b" ").split())


def telling_words_in(text: str) -> set[bytes]:
    return {word for word in words_in(text) if len(word) >= _SHORTEST_WORD}


def names_in(text: str) -> set[str]:
    """The words that a model could not guess, and so has to copy: identifiers, file names and ids."""
    words = set(_NAME.findall(text))
    return {word for word in words if _SHORTEST_WORD <= len(word) <= _LONGEST_NAME and _UNLIKE_PROSE.search(word)}
