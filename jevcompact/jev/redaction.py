"""Removing secrets from what is sent to Jev (RED-1, RED-2). The transcript itself is never redacted (RED-3)."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..core.text import flatten
from .secrets import find_secrets, names_a_secret

REDACTED = "[REDACTED]"

_FILLED_IN = ("value", "values", "text", "content", "data")  # arguments that another argument can label
_LONGEST_LABEL = 80


def redact(text: str) -> str:
    """`text` without its secrets, and without lone surrogates, one of which fails a whole request.

    >>> redact("export API_KEY=swordfish")
    'export API_KEY=[REDACTED]'
    """
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()
    spans = find_secrets(text)
    if not spans:
        return text
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start >= end:
            continue
        if start > position or not pieces:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def redact_value(value: Any) -> Any:
    """JSON data without its secrets. In a list or an object, one member can say that another is secret."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return _redact_object(value)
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


def _redact_object(members: dict[Any, Any]) -> dict[str, Any]:
    safe = {}
    for key, value in members.items():
        safe_key, is_secret = _read_key(str(key))
        if safe_key.lower() in _FILLED_IN:  # as in {"selector": "#password", "text": ...}
            is_secret = any(_is_secret_label(other) for other in members.values() if other is not value)
        if is_secret and value is not None and not isinstance(value, bool):
            safe[safe_key] = REDACTED
        else:
            safe[safe_key] = redact_value(value)
    return safe


@lru_cache(maxsize=256)
def _read_key(key: str) -> tuple[str, bool]:
    """The key as it may be sent, and whether it says that its value is secret."""
    return redact(key), names_a_secret(key)


def _is_secret_label(value: object) -> bool:
    return isinstance(value, str) and len(value) < _LONGEST_LABEL and names_a_secret(value)
