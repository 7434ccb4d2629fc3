"""Counting the parts of a message that we never edit: images, files, thinking, and whatever we do not know."""

from __future__ import annotations

import re
from typing import Any

from ..core.model import Entry, Image, Output
from ..core.tokens import IMAGE_TOKENS
from .records import LIST, fields_of

_UNKNOWN_CHARS_PER_TOKEN = 3
_THINKING_CHARS_PER_TOKEN = 4
_FILE_CHARS_PER_TOKEN = 20  # a guess: providers charge for a file by the page or the second, not by its bytes
_TEXT_TYPE = "text/.*|application/(?:json|xml)|txt|csv|md|html"  # a media type, or a format as Bedrock names it

# The names that providers and frameworks give to the fields of an image or a file.
_TYPE_KEYS = ("media_type", "mime_type", "mimeType", "format")
_DATA_KEYS = ("data", "base64", "bytes", "file_data", "result")
_ADDRESS_KEYS = ("url", "image_url", "file_url", "uri", "file_uri", "fileUri", "file_id", "id")
_DEEPEST_FIELD = 4  # Bedrock's image.source.s3Location.uri


def source_of(part: Any) -> Image:
    """The type and the data or address of an image or a file, however deep in its part they stand."""
    strings: dict[str, Any] = {}
    records = [part]
    for _ in range(_DEEPEST_FIELD):
        fields = [field for record in records for field in fields_of(record).items()]
        strings = {**{key: value for key, value in fields if isinstance(value, (str, bytes))}, **strings}
        records = [value for _, value in fields]

    def first(keys: tuple[str, ...]) -> Any:
        return next(filter(None, map(strings.get, keys)), "")

    media_type, source = str(first(_TYPE_KEYS)), first(_DATA_KEYS) or first(_ADDRESS_KEYS)
    if media_type in ("png", "jpeg", "gif", "webp"):
        media_type = f"image/{media_type}"
    if isinstance(source, str) and (url := re.match(r"data:([^;,]*)", source)):
        return Image(url[1], source)
    return Image(media_type, source) if first(_DATA_KEYS) else Image(media_type, address=str(source))


def add_result_image(output: Output, image: Image) -> None:
    output.images += 1
    if image.data or image.address:
        output.image_sources.append(image)


def add_image(entry: Entry, image: Image) -> None:
    entry.opaque_tokens += IMAGE_TOKENS
    entry.other_parts += 1
    entry.images += 1
    entry.media.append(image)


def add_file(entry: Entry, file: Any) -> None:
    """Count a file by its type: a picture as an image, and a text as all of its characters."""
    source = source_of(file)
    if source.media_type.startswith("image/"):
        add_image(entry, source)
        return
    entry.media.append(source)
    if re.fullmatch(_TEXT_TYPE, source.media_type):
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
