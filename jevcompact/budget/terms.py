"""Finding the names (identifiers, file names, ids) and the words in a text, quickly."""

from __future__ import annotations

import re
import string

EXTENSIONS = (
    "c|cc|cfg|conf|cpp|cs|css|csv|dart|env|ex|exs|go|h|hpp|html|ini|ipynb|java|js|json|jsonl|jsx|kt|lock|lua|md|mdx"
    "|mjs|pdf|php|proto|py|rb|rs|rst|scala|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml|zig"
)

_EXTENSION_DOT = re.compile(rf"\.(?=(?:{EXTENSIONS})\b)".encode())
_WORD_BYTES = (string.ascii_letters + string.digits + "_-").encode()
_SPACED = bytes(ord(".") if code == 128 else code if code in _WORD_BYTES else ord(" ") for code in range(256))
_UNLIKE_PROSE = re.compile(rb"[0-9_.]|[a-z][A-Z]|-[a-z]+-")
_SUBWORD = re.compile(rb"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han and Hangul
_FOREIGN = rf"(?=([{_UNSPACED}]{{2}}))|(?<!\w)(?=[a-z]*[^\W\x00-\x7f])(?=([^\W\d_{_UNSPACED}]{{4,5}}))"


def spaced(text: str) -> bytes:
    """`text` with a blank for all but its words, position for position, so that `split` lists them."""
    marked = _EXTENSION_DOT.sub(b"\x80", text.encode("ascii", "replace"))
    return marked.translate(_SPACED).replace(b" --", b"   ").replace(b" -", b"  ")


def is_name(word: bytes) -> bool:
    """Whether a model could not guess the word, and so has to copy it."""
    return 5 <= len(word) <= 80 and _UNLIKE_PROSE.search(word) is not None


def names_in(text: str) -> set[bytes]:
    return set(filter(is_name, set(spaced(text).split())))


def subwords(text: bytes) -> list[bytes]:
    """`parseHTTPHeader` gives parse, http and header."""
    return b" ".join(_SUBWORD.findall(text)).lower().split()


def foreign_words(text: str) -> set[str]:
    """Stand-ins for the words outside ASCII: pairs of characters where a script has no spaces, else stems."""
    return set() if text.isascii() else {pair or stem for pair, stem in re.findall(_FOREIGN, text.lower())}
