"""Where a command's output, or an error, says how it went."""

from __future__ import annotations

import re
from bisect import bisect_right

from .activity import RUN
from .drafts import Draft
from .passages import Passage

# Matched against lower-cased text.
_MESSAGE = re.compile(rb"(?:error|exception|panic|fatal)(?:\[\w+\]| [a-z]+[0-9]+)?:|\ne   ")
_LOCATION = re.compile(rb"\.[a-z]{1,4}(?:\", line |:|\()[0-9]")
_OUTCOME = re.compile(rb"fail(?:ed|ures?)?\b|pass(?:ed|ing)\b")
_BAD_EXIT = re.compile(rb"code(?::? |>)[1-9]")
_REACH = 400  # characters between a message and its location
_MINOR = 0.3


def verdicts(draft: Draft) -> dict[Passage, float]:
    """The passages with the outcome and with the first and last error and its location; less surely, the end."""
    if not (draft.call.is_error or draft.activity.kind == RUN):
        return {}
    text = draft.result.text.encode("ascii", "replace").lower()
    places = _first_and_last(_OUTCOME, text)[-1:] + ([0, len(text)] if draft.call.is_error else [])
    for message in _first_and_last(_MESSAGE, text):
        nearby = [match.end() for match in _LOCATION.finditer(text, max(message - _REACH, 0), message + _REACH)]
        places += [message, *sorted(nearby, key=lambda place: abs(place - message))[:1]]
    passages = draft.result.passages
    starts = [passage.start for passage in passages]

    def at(place: int) -> Passage:
        return passages[max(bisect_right(starts, place - 1) - 1, 0)]

    minor = [len(text), *_first_and_last(_BAD_EXIT, text)[:1]]
    return {**dict.fromkeys(map(at, minor), _MINOR), **dict.fromkeys(map(at, places), 1.0)}


def _first_and_last(pattern: re.Pattern[bytes], text: bytes) -> list[int]:
    ends = [match.end() for match in pattern.finditer(text)]
    return ends[:1] + ends[-1:]
