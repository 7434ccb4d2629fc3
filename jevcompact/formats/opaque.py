"""Counting the parts of a message that we never edit: images, files, thinking, and whatever we do not know."""

from __future__ import annotations

from typing import Any

from ..core.model import Entry
from ..core.tokens import IMAGE_TOKENS
from .records import LIST, fields_of

_UNKNOWN_CHARS_PER_TOKEN = 3
_THINKING_CHARS_PER_TOKEN = 4
_FILE_CHARS_PER_TOKEN = 20  # a guess: providers charge for a file by the page or the second, not by its bytes


def add_image(entry: Entry) -> None:
    entry.opaque_tokens += IMAGE_TOKENS
    entry.other_parts += 1


def add_file(entry: Entry, file: Any) -> None:
    entry.opaque_tokens += max(IMAGE_TOKENS, _size(file) // _FILE_CHARS_PER_TOKEN)
    entry.other_parts += 1


def add_unknown(entry: Entry, part: Any) -> None:
    entry.opaque_tokens += _size(part) // _UNKNOWN_CHARS_PER_TOKEN
    entry.other_parts += 1


def add_thinking(entry: Entry, text: Any, signature: Any) -> None:
    entry.opaque_tokens += thinking_tokens(text, signature)
    entry.thinking_blocks += 1


def thinking_tokens(text: Any, signature: Any) -> int:
    """A signature holds the whole reasoning, encrypted, of which the text may be a summary or nothing."""
    return max(_size(text), _size(signature)) // _THINKING_CHARS_PER_TOKEN


def _size(value: Any) -> int:
    """The characters and bytes in a value of unknown shape."""
    if isinstance(value, str):
        return len(value)
    size, pending, seen = 0, [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, (str, bytes)):
            size += len(value)
        elif value is not None and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, LIST):
                pending += value
                continue
            for key, child in fields_of(value).items():
                if child is not None:  # an SDK's object has many fields that are not sent
                    pending += (key, child)
    return size
