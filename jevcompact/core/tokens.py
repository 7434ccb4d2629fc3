"""The size of a transcript in the agent's context, with no tokenizer.

The estimate of a text is a sum over its UTF-8 bytes, in hundredths of a token:

     33  for a lower-case letter, a space, or a byte of a widely used script: tokenizers know whole words of these
     88  for any other ASCII character
    100  for a byte of an emoji, a symbol or a rare script, which tokenizers spell out byte by byte

Text that is rich in digits is no prose, and gets a second estimate if that is higher. The sums are found by deleting
and counting bytes, which is many times quicker than a loop.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from .model import Entry

IMAGE_TOKENS = 1600  # about the most that providers charge for one image
_TOKENS_PER_TEXT = 4  # not for each item, so that a conversation counts the same however a format splits it
_TOKENS_PER_CALL_HALF = 59  # the id and envelope of a use, or of a result

_COMMON_COST, _OTHER_ASCII_COST, _RARE_COST = 33, 88, 100
_ENCODED_COST = 80  # for each character of base64 and the like
_NUMBER_COST = 105  # for each token in a table of numbers, with a margin

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz "
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
_ASCII = bytes(range(128))
# All but Latin, Greek, Cyrillic, the main scripts of Asia, punctuation, arrows and box drawing.
_RARE = r"[^\x80-\u10ff\u1e00-\u21ff\u2500-\u259f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7ff\uff00-\uffff]+"
_DIGITS_AND_DOTS = (b"." * ord("0") + b"0" * 10).ljust(256, b".")  # turns each digit into 0, and all else into a dot
_RICH_IN_DIGITS = 1 / 8
_FEW_SPACES = 1 / 50


def context_tokens(text: str) -> int:
    """Estimate the tokens that `text` takes in the agent's context. It errs high: docs/benchmarks.md says how far."""
    data = text.encode("utf-8", "replace")
    others = data.translate(_DIGITS_AS_ZERO, _WORD_BYTES)
    cost = _COMMON_COST * len(data) + (_OTHER_ASCII_COST - _COMMON_COST) * len(others)
    if not text.isascii():
        beyond_ascii = others.translate(None, _ASCII)
        cost -= (_OTHER_ASCII_COST - _COMMON_COST) * len(beyond_ascii)
        rare = "".join(re.findall(_RARE, beyond_ascii.decode()))
        cost += (_RARE_COST - _COMMON_COST) * len(rare.encode())
    if others.count(b"0") > _RICH_IN_DIGITS * len(data):
        cost = max(cost, _cost_of_data(data))
    return (cost + 99) // 100


def _cost_of_data(data: bytes) -> int:
    """A number shares no token with what is around it, so with its comma and its space it may take three."""
    numbers = data.translate(_DIGITS_AND_DOTS).count(b".0") + 1
    cost = _NUMBER_COST * min(3 * numbers, len(data))
    if data.count(b" ") < _FEW_SPACES * len(data):
        return max(cost, _ENCODED_COST * len(data))
    return cost


def entry_chars(entry: Entry) -> int:
    """The characters in an entry's text, arguments and results."""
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
    tokens = unspoken_tokens(entry, count)
    if entry.text:
        tokens += _TOKENS_PER_TEXT + count(entry.text)
    for use in entry.uses:
        tokens += _TOKENS_PER_CALL_HALF + count(use.input_json)
    for output in entry.outputs:
        tokens += _TOKENS_PER_CALL_HALF + count(output.text) + IMAGE_TOKENS * output.images
    return tokens


def unspoken_tokens(entry: Entry, count: Callable[[str], int]) -> int:
    """What an entry costs beside its text and its calls: thinking, attachments and the like."""
    return entry.opaque_tokens + (count(entry.aside) if entry.aside else 0)
