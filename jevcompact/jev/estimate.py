"""The size of a text in a request to Jev, with no tokenizer (EST-1 to EST-4).

`plain_tenths` is the definition. `tenths` gives the same number far sooner, and a test holds the two equal.
"""

from __future__ import annotations

import math
import re
import zlib

from ..core.errors import InvalidOption

# Costs, in tenths of a token.
_PER_WORD_PIECE = 10
_PER_DIGIT = 5
_PER_SYMBOL = 9
_PER_SWITCH = 7  # hashes and base64 switch kind every few characters, and tokenizers split at each switch
_PIECE_LETTERS = 6


def estimate_tokens(text: str) -> int:
    """Estimate the tokens that `text` takes in a request to Jev. Raises `InvalidOption` if it is not a string.

    >>> estimate_tokens("hello world"), estimate_tokens("9f86d081884c")
    (2, 11)
    """
    if not isinstance(text, str):
        raise InvalidOption(f"must be a string, not {type(text).__name__}", "text")
    return round_up(tenths(text))


def round_up(amount_in_tenths: int) -> int:
    """EST-4."""
    return (amount_in_tenths + 9) // 10


def plain_tenths(text: str) -> int:
    """The estimate in tenths of a token. It adds up exactly over pieces that meet at a symbol or a blank."""
    pieces = sum(math.ceil(len(word) / _PIECE_LETTERS) for word in re.findall("[A-Za-z]+", text))  # EST-1
    digits = len(re.findall("[0-9]", text))  # EST-2
    symbols = len(re.findall(r"[^A-Za-z0-9 \t-\r]", text))  # EST-2
    switches = len(re.findall("(?=[a-z][A-Z]|[A-Za-z][0-9]|[0-9][A-Za-z])", text))  # EST-3
    return _PER_WORD_PIECE * pieces + _PER_DIGIT * digits + _PER_SYMBOL * symbols + _PER_SWITCH * switches


def tenths(text: str) -> int:
    """`plain_tenths`, with no Python loop over the characters.

    Nearly all of a character's cost follows from its kind and the kind before it. So we make a byte for each such
    pair, look the costs up in a table, and add them.
    """
    kinds = int.from_bytes(text.encode("ascii", "replace").translate(_KINDS), "big")
    pairs = (kinds | kinds >> 5).to_bytes(len(text), "big")  # each byte: 8 * the kind before + its own kind
    costs = pairs.translate(_COSTS)
    total = 0
    for start in range(0, len(costs), _CHUNK):
        total += zlib.adler32(costs[start : start + _CHUNK], 0) & 0xFFFF  # the low half is the sum of the bytes
    later_pieces = pairs.translate(_INSIDE_WORD).count(b"\1" * _PIECE_LETTERS)
    return total + _PER_WORD_PIECE * later_pieces


_BLANK, _LOWER, _UPPER, _DIGIT, _SYMBOL = range(5)
_LETTERS = (_LOWER, _UPPER)
_SWITCHES = {(_LOWER, _UPPER), (_LOWER, _DIGIT), (_UPPER, _DIGIT), (_DIGIT, _LOWER), (_DIGIT, _UPPER)}


def _kind(character: bytes) -> int:
    if character.isalpha():
        return _LOWER if character.islower() else _UPPER
    if character.isdigit():
        return _DIGIT
    return _BLANK if character.isspace() else _SYMBOL


def _cost(before: int, kind: int) -> int:
    cost = {_DIGIT: _PER_DIGIT, _SYMBOL: _PER_SYMBOL}.get(kind, 0)
    if kind in _LETTERS and before not in _LETTERS:
        cost += _PER_WORD_PIECE
    if (before, kind) in _SWITCHES:
        cost += _PER_SWITCH
    return cost


_PAIRS = [divmod(byte, 8) for byte in range(256)]
_KINDS = bytes(_kind(bytes([byte])) for byte in range(256))
_COSTS = bytes(_cost(before, kind) for before, kind in _PAIRS)
_INSIDE_WORD = bytes(before in _LETTERS and kind in _LETTERS for before, kind in _PAIRS)
_CHUNK = 3800  # at 17 a character at most, a chunk's sum stays under Adler-32's modulus
