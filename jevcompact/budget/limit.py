"""The room that brings a transcript well under a token limit, so that steps are rare and the prompt cache holds.

Tokens follow characters only roughly, and an edit can take thinking with it. So a few rooms are tried and counted.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

_LANDING = 0.5  # of the limit
_FAIR_SHARE = 0.15  # of what is free above the floor, where that is more
_OUT_OF_REACH = 0.05  # of the limit: what the old calls keep when the floor is over it
_LEAST_SAVING = 0.1  # of the transcript, for a step that cannot reach the limit
_NEAR_ENOUGH = 0.03  # of the target
_MOST_TRIES = 5


@dataclass(frozen=True)
class Try:
    """A room, the characters of it that are used, and the tokens of the whole transcript then."""

    room: float
    used: int
    tokens: int


def target_for(floor: Try, limit: int) -> float:
    """The tokens that a step aims at. The floor is the try with no room at all."""
    if floor.tokens > limit:
        return floor.tokens + _OUT_OF_REACH * limit
    return max(_LANDING * limit, floor.tokens + _FAIR_SHARE * (limit - floor.tokens))


def room_between(low: Try, high: Try, target: float) -> int:
    """The room that would meet the target if tokens grew evenly from one try to the other."""
    share = min((target - low.tokens) / max(high.tokens - low.tokens, 1), 1)
    return int(low.used + share * (high.used - low.used))


def best_room(attempt: Callable[[float], Try], floor: Try, untouched: Try, limit: int, most_room: float) -> float:
    """Of a few tries, the room of the one that is nearest to the target and under the limit."""
    target = target_for(floor, limit)
    is_out_of_reach = floor.tokens > limit
    if is_out_of_reach and target > (1 - _LEAST_SAVING) * untouched.tokens:
        return untouched.room

    best, low, high = floor, floor, untouched
    for _ in range(_MOST_TRIES):
        tried = attempt(min(room_between(low, high, target), most_room))
        if (is_out_of_reach or tried.tokens <= limit) and abs(tried.tokens - target) < abs(best.tokens - target):
            best = tried
        if abs(best.tokens - target) <= _NEAR_ENOUGH * target:
            break
        if tried.tokens > target:
            high = tried
        elif tried.room == most_room or tried.used == low.used:
            break  # more room is not to be had, or not to be used
        else:
            low = tried
    return best.room
