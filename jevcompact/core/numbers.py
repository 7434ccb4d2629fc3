"""JSON numbers that keep their spelling.

Python's own round trip rounds long decimals and turns 1e999 into Infinity, which is not JSON. So a number that would
come back in another spelling remembers its own.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

_MARK = os.urandom(16).hex()


class SpelledNumber(float):
    spelling: str


def read_number(spelling: str) -> float:
    """A decoder's `parse_float`."""
    number = float(spelling)
    if repr(number) == spelling:
        return number
    spelled = SpelledNumber(number)
    spelled.spelling = spelling
    return spelled


def encode_as_spelled(value: Any, encode: Callable[[Any], str]) -> str:
    """An encoder has no hook for numbers. They pass through it as strings, with a mark that no text can have."""
    text = encode(_with_numbers_marked(value))
    return re.sub(f'"{_MARK}([^"]+)"', r"\1", text) if _MARK in text else text


def _with_numbers_marked(value: Any) -> Any:
    if isinstance(value, SpelledNumber):
        return _MARK + value.spelling
    if isinstance(value, dict):
        return {key: _with_numbers_marked(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_with_numbers_marked(item) for item in value]
    return value
