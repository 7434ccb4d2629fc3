"""Results that are data and not text. The rules see them as JSON, and a shortened one becomes a string."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Mapping, Set
from enum import Enum
from typing import Any

from ..core.errors import InvalidTranscript, LimitExceeded
from ..core.limits import TOO_DEEP
from ..core.numbers import encode_as_spelled
from ..core.text import to_json
from .records import fields_of


def as_text(value: Any, path: str) -> str:
    """A result as the model reads it: a string as it is, and anything else as JSON."""
    if isinstance(value, str):
        return value
    try:
        return encode_as_spelled(_plain(value), to_json)
    except RecursionError:
        raise LimitExceeded(f"{path}: {TOO_DEEP}") from None
    except ValueError as error:
        raise InvalidTranscript(f"{path} is not JSON data: {error}") from None


def _plain(value: Any) -> Any:
    """A tool written in Python may return any object, which its framework turns into JSON in much this way."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(child) for key, child in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(child) for child in value]
    if isinstance(value, Set):
        return sorted(map(_plain, value), key=str)  # the order of a set differs between runs
    if isinstance(value, bytes):
        return base64.urlsafe_b64encode(value).decode()
    if isinstance(value, Enum):
        return _plain(value.value)
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump(by_alias=True))  # which leaves out the fields that the model is not shown
    if dataclasses.is_dataclass(value):
        return _plain(fields_of(value))
    return str(value)
