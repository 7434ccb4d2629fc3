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


@dataclass(frozen=True)
class Ceiling:
    """A token limit, and the two ends between which a room is sought. The floor is the try with no room at all."""

    limit: int
    floor: Try
    untouched: Try

    @property
    def is_within_reach(self) -> bool:
        return self.floor.tokens <= self.limit

    @property
    def target(self) -> float:
        """The tokens that a step aims at."""
        if not self.is_within_reach:
            return self.floor.tokens + _OUT_OF_REACH * self.limit
        return max(_LANDING * self.limit, self.floor.tokens + _FAIR_SHARE * (self.limit - self.floor.tokens))

    @property
    def is_worth_a_step(self) -> bool:
        return self.is_within_reach or self.target <= (1 - _LEAST_SAVING) * self.untouched.tokens

    def room_between(self, low: Try, high: Try) -> int:
        """The room that would meet the target if tokens grew evenly from one try to the other."""
        share = min((self.target - low.tokens) / max(high.tokens - low.tokens, 1), 1)
        return int(low.used + share * (high.used - low.used))

    def best_room(self, attempt: Callable[[float], Try], most_room: float) -> float:
        """Of a few tries, the room of the one that is nearest to the target and under the limit."""
        target = self.target
        best, low, high = self.floor, self.floor, self.untouched
        for _ in range(_MOST_TRIES):
            tried = attempt(min(self.room_between(low, high), most_room))
            is_allowed = tried.tokens <= self.limit or not self.is_within_reach
            if is_allowed and abs(tried.tokens - target) < abs(best.tokens - target):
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
