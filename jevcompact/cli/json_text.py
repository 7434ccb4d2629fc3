"""Reading and writing JSON text without changing it.

Numbers keep their spelling, and the places of a list's items are recorded, so that the items that are not edited need
never be written again.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from ..core.numbers import SpelledNumber, encode_as_spelled, read_number

_SPACE = re.compile(r"[ \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")


@dataclass(frozen=True)
class Place:
    """Where a value stands in a JSON text."""

    start: int
    end: int


class Codec:
    """Reads the JSON of one file, and writes what it has read with the numbers spelled as they were."""

    def __init__(self) -> None:
        self.loads = json.JSONDecoder(parse_float=self._read_number).decode
        self._has_spelled_numbers = False

    def dumps(self, value: Any, indent: str | None = None, ensure_ascii: bool = False) -> str:
        """The value as JSON, on one line unless there is an `indent`."""
        separators = (",", ":") if indent is None else (",", ": ")
        encoder = json.JSONEncoder(ensure_ascii=ensure_ascii, indent=indent, separators=separators)
        return encode_as_spelled(value, encoder.encode) if self._has_spelled_numbers else encoder.encode(value)

    def _read_number(self, spelling: str) -> float:
        number = read_number(spelling)
        self._has_spelled_numbers |= isinstance(number, SpelledNumber)
        return number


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
