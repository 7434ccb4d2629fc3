"""The size of a text in a request to Jev, with no tokenizer."""

from __future__ import annotations

import zlib

from ..core.errors import InvalidOption

_BLANK, _LOWER, _UPPER, _DIGIT, _SYMBOL = range(5)
_BYTES = [bytes([code]) for code in range(256)]
_KINDS = bytes([b.isspace(), b.islower(), b.isupper(), b.isdigit(), True].index(True) for b in _BYTES)
_LETTERS = (_LOWER, _UPPER)


def _cost(previous: int, kind: int) -> int:
    """Tenths of a token for a character of one kind after one of another."""
    # Hashes and base64 switch kind every few characters, and tokenizers split at each switch.
    switch = (previous, kind) == (_LOWER, _UPPER) or {previous, kind} in ({_DIGIT, _LOWER}, {_DIGIT, _UPPER})
    starts_word = kind in _LETTERS and previous not in _LETTERS
    return 7 * switch + 10 * starts_word + 5 * (kind == _DIGIT) + 9 * (kind == _SYMBOL)


_COSTS = bytes(_cost(*divmod(pair, 8)) if pair < 40 else 0 for pair in range(256))
_INSIDE_WORD = bytes(pair // 8 in _LETTERS and pair % 8 in _LETTERS for pair in range(256))
_CHUNK = 3800  # at 17 a character at most, its sum stays under Adler-32's modulus


def tenths(text: str) -> int:
    """The estimate in tenths of a token. It adds up exactly over pieces that meet at a symbol or a blank.

    No Python loop touches a character: the text is one long integer, and Adler-32's low half is a sum of bytes.
    """
    kinds = int.from_bytes(text.encode("ascii", "replace").translate(_KINDS), "big")
    pairs = (kinds | kinds >> 5).to_bytes(len(text), "big")  # each byte: 8 * previous kind + own kind
    costs = pairs.translate(_COSTS)
    total = 10 * pairs.translate(_INSIDE_WORD).count(b"\1" * 6)  # a long word starts again every six letters
    for start in range(0, len(costs), _CHUNK):
        total += zlib.adler32(costs[start : start + _CHUNK], 0) & 0xFFFF
    return total


def round_up(amount_in_tenths: int) -> int:
    return -(-amount_in_tenths // 10)


def estimate_tokens(text: str) -> int:
    """Estimate the tokens in `text`.

    >>> estimate_tokens("hello world"), estimate_tokens("9f86d081884c")
    (2, 11)
    """
    if not isinstance(text, str):
        raise InvalidOption(f"text must be a string, not {type(text).__name__}")
    return round_up(tenths(text))
