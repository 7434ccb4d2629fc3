"""Counting the parts of a message that we never edit: images, files, thinking, and whatever we do not know."""

from __future__ import annotations

import re
from typing import Any

from ..core.model import Entry
from ..core.tokens import IMAGE_TOKENS
from .records import LIST, fields_of, get_text

_UNKNOWN_CHARS_PER_TOKEN = 3
_THINKING_CHARS_PER_TOKEN = 4
_FILE_CHARS_PER_TOKEN = 20  # a guess: providers charge for a file by the page or the second, not by its bytes
_TYPE_KEYS = ("mime_type", "mimeType", "media_type", "format")
# A media type, or a format as Bedrock names it.
_IMAGE_TYPE = "image/.*|png|jpeg|gif|webp"
_TEXT_TYPE = "text/.*|application/(?:json|xml)|txt|csv|md|html"


def add_image(entry: Entry) -> None:
    entry.opaque_tokens += IMAGE_TOKENS
    entry.other_parts += 1


def add_file(entry: Entry, file: Any) -> None:
    """Count a file by its type: a picture as an image, and a text as all of its characters."""
    media_type = _media_type(file)
    if re.fullmatch(_IMAGE_TYPE, media_type):
        add_image(entry)
    elif re.fullmatch(_TEXT_TYPE, media_type):
        add_unknown(entry, file)
    else:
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


def _media_type(file: Any) -> str:
    """The type that a part gives, itself or in one of its fields. Empty if it gives none."""
    for holder in (file, *fields_of(file).values()):
        for key in _TYPE_KEYS:
            if media_type := get_text(holder, key):
                return media_type
    return ""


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
