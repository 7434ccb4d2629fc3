"""Text helpers. Every length is in code points."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from .numbers import SpelledNumber

to_json: Callable[[Any], str] = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int) -> str:
    """The start of a text, with single spaces for all its blanks."""
    return clip(" ".join(text.split(maxsplit=limit)[:limit]), limit)


def flatten(value: Any) -> str:
    """The leaves of a JSON value as the model wrote them, unescaped, one after another."""
    if isinstance(value, str):
        return value
    if type(value) is int:  # the commonest of the rest, and the encoder is slow to start
        return str(value)
    if isinstance(value, SpelledNumber):
        return value.spelling
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(flatten, value)) if isinstance(value, (list, tuple)) else to_json(value)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
