"""How large a request is. A provider counts about `beside + scale * estimate`, for a system prompt and tools."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.model import Entry
from ..core.tokens import entry_tokens

MOST_IMAGES = 100  # our own cautious choice
MOST_MEDIA_BYTES = 28_000_000  # Anthropic refuses a request of over 32 MB, of which text takes a few

_LEAST_BELIEVED = 0.4  # of our estimate: a lower count has left out the cached tokens
_LOWEST_SCALE, _HIGHEST_SCALE = 0.5, 2.0  # that a tokenizer may have
_HIGHEST_GUESS = 1.3  # of the scale from one count, since our estimate errs high
_LEAST_DISTANCE = 500  # tokens between two requests, for their counts to show the scale


@dataclass(frozen=True)
class Size:
    """What one message adds to a request."""

    role: str
    tokens: int  # by our estimate
    media: float  # its share of the images or bytes that a request may have


def size_of(entry: Entry, count: Callable[[str], int]) -> Size:
    images, media_bytes = entry.images, entry.media_bytes
    for output in entry.outputs:
        images += output.images
        for image in output.image_sources:
            media_bytes += image.request_bytes
    return Size(entry.role, entry_tokens(entry, count), max(images / MOST_IMAGES, media_bytes / MOST_MEDIA_BYTES))


def newest_reply(messages: Sequence[Size] | Sequence[Entry]) -> int:
    """Where the newest reply starts, which is where the last request ended. With no reply, 0."""
    start = 0
    for index in reversed(range(len(messages))):
        if messages[index].role == "assistant":
            start = index
        elif start and messages[index].role:
            break
    return start


@dataclass(frozen=True)
class Room:
    """The token limit in terms of our estimate, in which what the provider has not counted yet weighs more."""

    tokens: int
    weight_of_new: float = 1
    scale: float = 1
    beside: float = 0

    def as_counted(self, tokens: int) -> int:
        """The most that the provider is taken to count for a request of this size."""
        return round(self.beside + self.scale * tokens)

    def holds(self, sizes: Sequence[Size]) -> bool:
        reply = newest_reply(sizes)
        old, new = sum(size.tokens for size in sizes[:reply]), sum(size.tokens for size in sizes[reply:])
        return old + self.weight_of_new * new <= self.tokens and sum(size.media for size in sizes) <= 1


@dataclass(frozen=True)
class Gauge:
    """Our estimate and the provider's count, for the last request and for an earlier one of another size."""

    estimate: int = 0
    count: int = 0
    other_estimate: int = 0
    other_count: int = 0
    is_wary: bool = False  # the last count left out the cache, so the next may do so too and yet look right

    def told(self, input_tokens: int | None, sizes: Sequence[Size]) -> Gauge:
        """The gauge that knows the count of the request which the newest reply answers."""
        estimate = sum(size.tokens for size in sizes[: newest_reply(sizes)])
        is_too_low = input_tokens is not None and input_tokens < _LEAST_BELIEVED * estimate
        if input_tokens is None or not estimate or is_too_low or (self.is_wary and input_tokens < estimate):
            beside = max(self.count - self.estimate, 0)
            return Gauge(estimate, estimate + beside, 0, beside, is_too_low) if beside else Gauge(is_wary=is_too_low)
        if self.other_count and abs(self.other_estimate - estimate) > abs(self.estimate - estimate):
            return Gauge(estimate, input_tokens, self.other_estimate, self.other_count)
        return Gauge(estimate, input_tokens, self.estimate, self.count)

    def room(self, token_limit: int) -> Room:
        """Where the counts leave doubt, what a step removes is taken to save little, and what is new to cost much."""
        if not self.estimate:
            return Room(max(token_limit - self.count, 1), beside=self.count)
        highest = min(self.count / self.estimate, _HIGHEST_SCALE)  # were nothing sent beside the messages
        lowest = min(highest, _LOWEST_SCALE)
        distance = self.estimate - self.other_estimate
        if self.other_count and abs(distance) >= _LEAST_DISTANCE:
            lowest = highest = min(max((self.count - self.other_count) / distance, lowest), highest)
        else:
            is_mostly_beside = highest == _HIGHEST_SCALE  # as in a first request, which says nothing of the scale
            highest = min(highest, 1 if is_mostly_beside else _HIGHEST_GUESS)
            if self.count > token_limit:  # as in a thread that was never compacted, where caution would leave no room
                lowest = max(lowest, min(highest, 1))
        beside = self.count - lowest * self.estimate
        # New text may be denser than the old, so it never counts less than our estimate.
        return Room(max(int((token_limit - beside) / lowest) - 1, 1), max(highest, 1) / lowest, lowest, beside)
