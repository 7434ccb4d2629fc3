"""Token estimates with no tokenizer: for a Jev request, and for the agent's context."""

from __future__ import annotations

import string
from collections.abc import Callable

from .model import Entry

IMAGE_TOKENS = 1600  # about the most that providers charge for one image
_TOKENS_PER_PART = 4
_TOKENS_PER_CALL_HALF = 25  # the id and envelope of a use, or of a result


def _classes(default: str, **members: str) -> bytes:
    table = bytearray(default.encode() * 256)
    for name, characters in members.items():
        for character in characters:
            table[ord(character)] = ord(name)
    return bytes(table)


_KINDS = _classes(".", a=string.ascii_lowercase, A=string.ascii_uppercase, d=string.digits, _=string.whitespace)
_LETTERS = _classes("_", a="aA")
_LETTERS_AND_DIGITS = _classes("_", a="aA", d="d")


def tenths(text: str) -> int:
    """The estimate in tenths of a token. It adds up exactly over pieces that meet at a symbol or a blank."""
    kinds = text.encode("ascii", "replace").translate(_KINDS)
    letters = kinds.translate(_LETTERS)
    leftovers = letters.replace(b"aaaaaa", b"")
    words = (len(letters) - len(leftovers)) // 6 + leftovers.count(b"a_") + leftovers.endswith(b"a")
    mixed = kinds.translate(_LETTERS_AND_DIGITS)
    # Hashes and base64 switch class every few characters, and tokenizers split at each switch.
    switches = mixed.count(b"ad") + mixed.count(b"da") + kinds.count(b"aA")
    return 10 * words + 5 * kinds.count(b"d") + 9 * kinds.count(b".") + 7 * switches


def round_up(amount_in_tenths: int) -> int:
    return -(-amount_in_tenths // 10)


def estimate_tokens(text: str) -> int:
    """Estimate the tokens in `text`.

    >>> estimate_tokens("hello world"), estimate_tokens("9f86d081884c")
    (2, 12)
    """
    return round_up(tenths(text))


def entry_chars(entry: Entry) -> int:
    chars = len(entry.text)
    for use in entry.uses:
        chars += len(use.input_json)
    for output in entry.outputs:
        chars += len(output.text)
    return chars


def entry_tokens(entry: Entry, count: Callable[[str], int]) -> int:
    """What an entry costs in the agent's context."""
    if not entry.role:
        return 0
    tokens = _TOKENS_PER_PART + entry.opaque_tokens
    if entry.text:
        tokens += count(entry.text)
    if entry.aside:
        tokens += count(entry.aside)
    for use in entry.uses:
        tokens += _TOKENS_PER_CALL_HALF + count(use.input_json)
    for output in entry.outputs:
        tokens += _TOKENS_PER_CALL_HALF + count(output.text) + IMAGE_TOKENS * output.images
    return tokens


context_tokens = estimate_tokens
