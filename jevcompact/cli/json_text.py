"""Reading and writing JSON text without changing it.

Python's own round trip rounds long decimals and turns 1e999 into Infinity, which is not JSON. So a number that
would come back in another spelling remembers its own, and the places of a list's items are recorded, so that
the items that are not edited need never be written again.
"""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")


class Place(NamedTuple):
    """Where a value stands in a JSON text."""

    start: int
    end: int


class _SpelledNumber(float):
    spelling: str


class Codec:
    """Reads the JSON of one file, and writes what it has read with the numbers spelled as they were."""

    def __init__(self) -> None:
        self.loads = json.JSONDecoder(parse_float=self._read_number).decode
        self._has_spelled_numbers = False

    def dumps(self, value: Any, indent: str | None = None, ensure_ascii: bool = False) -> str:
        """The value as JSON, on one line unless there is an `indent`."""
        separators = (",", ":") if indent is None else (",", ": ")
        encoder = json.JSONEncoder(ensure_ascii=ensure_ascii, indent=indent, separators=separators)
        if not self._has_spelled_numbers:
            return encoder.encode(value)
        # The encoder has no hook for numbers. They pass through it as strings, with a mark that no text can have.
        mark = os.urandom(16).hex()
        text = encoder.encode(_with_numbers_marked(value, mark))
        return re.sub(f'"{mark}([^"]+)"', r"\1", text)

    def _read_number(self, spelling: str) -> float:
        number = float(spelling)
        if repr(number) == spelling:
            return number
        self._has_spelled_numbers = True
        spelled = _SpelledNumber(number)
        spelled.spelling = spelling
        return spelled


def _with_numbers_marked(value: Any, mark: str) -> Any:
    if isinstance(value, _SpelledNumber):
        return mark + value.spelling
    if isinstance(value, dict):
        return {key: _with_numbers_marked(item, mark) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_with_numbers_marked(item, mark) for item in value]
    return value


def item_places(text: str, key: str | None = None) -> list[Place]:
    """The places of the items of the list that `text` is, or that it holds under `key`. `text` must be valid JSON."""
    start = _skip(_SPACE, text, 0)
    if key is not None:
        members = _places_within(text, start)
        for name, value in zip(members[::2], members[1::2]):
            if json.loads(text[name.start : name.end]) == key:
                start = value.start  # of a repeated key the last counts, as in `json.loads`
    return _places_within(text, start)


def _places_within(text: str, bracket: int) -> list[Place]:
    """The items of the list, or the keys and values of the object, that opens at `bracket`."""
    decoder = json.JSONDecoder()
    places = []
    start = _skip(_SPACE, text, bracket + 1)
    while text[start] not in "]}":
        _, end = decoder.raw_decode(text, start)
        places.append(Place(start, end))
        start = _skip(_PUNCTUATION, text, end)
    return places


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
