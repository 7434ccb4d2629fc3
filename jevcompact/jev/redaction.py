"""Removing secrets from what is sent to Jev (RED-1, RED-2). The transcript itself is never redacted (RED-3)."""

from __future__ import annotations

import sys
from functools import lru_cache
from typing import Any

from ..core.text import flatten
from .secrets import find_secrets, names_a_secret

REDACTED = "[REDACTED]"

# The ends of the names of arguments whose caption can be another argument.
_FILLED_IN = ("value", "values", "text", "content", "contents", "data", "string", "str")
_LONGEST_CAPTION, _LONGEST_PATH = 80, 1000
_SPARE_CHARS = 130


def redact(text: str) -> str:
    """`text` without its secrets, and without lone surrogates, one of which fails a whole request.

    >>> redact("export API_KEY=swordfish")
    'export API_KEY=[REDACTED]'
    """
    data = text.encode("utf-8", "replace")
    places = find_secrets(data)
    if not places:
        return text if text.isascii() else data.decode()
    safe_pieces: list[bytes] = []
    position = 0
    for start, end in sorted(places):
        if start < end:
            if start > position or not safe_pieces:  # or else it joins the place before
                safe_pieces.append(data[position:start])
            position = max(position, end)
    safe_pieces.append(data[position:])
    return REDACTED.encode().join(safe_pieces).decode()


def redact_value(value: Any) -> Any:
    """JSON data without its secrets. In a list or an object, one member can say that another is secret."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return redact_arguments(value)
    if isinstance(value, (list, tuple)):
        return _redact_list(value)
    return value


def _redact_list(items: list[Any] | tuple[Any, ...]) -> list[Any]:
    safe_items = [redact_value(item) for item in items]
    if len(items) < 2 or any(isinstance(item, (dict, list)) for item in safe_items):
        return safe_items
    safe_command = redact(" ".join(map(flatten, items)))  # as in ["login", "--password", ...]
    if safe_command == " ".join(map(flatten, safe_items)):
        return safe_items
    return [safe_command]


def redact_arguments(arguments: dict[Any, Any], chars: int = sys.maxsize) -> dict[str, Any]:
    """An object without its secrets. What lies beyond the first `chars` characters of its strings may be left out.

    That spares us reading a whole file to show its first lines.
    """
    safe: dict[str, Any] = {}
    for key, value in arguments.items():
        safe_key, is_secret, is_filled_in = _read_key(key)
        if is_filled_in:  # as in {"selector": "#password", "text": ...}
            is_secret = any(_is_secret_caption(other) for other in arguments.values() if other is not value)
        if is_secret and value is not None and not isinstance(value, bool):
            safe[safe_key] = REDACTED
        elif not isinstance(value, str):
            safe[safe_key] = redact_value(value)
        elif len(value) > chars and (first_lines := _redact_first_lines(value, chars)):
            safe[safe_key] = first_lines
            break
        else:
            safe[safe_key] = redact(value)
            chars -= len(safe[safe_key])
    return safe


def _redact_first_lines(text: str, chars: int) -> str | None:
    """Whole lines that still have over `chars` characters once they are redacted, if a first try finds them."""
    cut = text.find("\n", max(chars, 0) + _SPARE_CHARS)
    if cut < 0:
        return None
    first_lines = redact(text[:cut])
    # A state can show an input with its blanks squeezed out (FIT-6), so blanks alone are not enough.
    is_mostly_blank = len("".join(first_lines[:_SPARE_CHARS].split())) < _SPARE_CHARS // 2
    if len(first_lines) <= chars or is_mostly_blank:
        return None
    return first_lines


@lru_cache(maxsize=256, typed=True)
def _read_key(key: object) -> tuple[str, bool, bool]:
    """The key as it may be sent, whether it says that its value is secret, and whether a caption can say so."""
    name = str(key)
    return redact(name), names_a_secret(name), name.lower().endswith(_FILLED_IN)


def _is_secret_caption(value: object) -> bool:
    """A caption is a few words, or a file's path."""
    if not isinstance(value, str) or len(value) >= _LONGEST_PATH:
        return False
    is_one_word = len(value.split(maxsplit=1)) == 1
    return (is_one_word or len(value) < _LONGEST_CAPTION) and names_a_secret(value)
