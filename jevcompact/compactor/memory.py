"""What a process remembers, so that the usual turn reads only its new messages. All of it can be lost."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any

from .gauge import Gauge, Size, newest_reply
from .snapshots import count_unchanged, snapshot
from .steps import opening_length
from .views import INSERTED, View

_MOST_TURNS = 32
_MOST_RECORDS = 256

_LOCK = Lock()  # held only to change a few references


@dataclass(frozen=True)
class Turn:
    """A history and its view. The view is the *head* that a step left, and then the history from `stepped` on."""

    snapshots: list[Any]  # of the history
    sizes: list[Size]  # of the view
    gauge: Gauge
    counted: int  # a reply that starts before this place answered a request from before the step
    opening: int  # how many of the first messages may change without harm to the step
    key: str = ""  # of the step
    stepped: int = 0
    head: list[int] = field(default_factory=list)  # the origins of its messages
    made: dict[int, Any] = field(default_factory=dict)  # those of them that are not the caller's, by place
    made_snapshots: dict[int, Any] = field(default_factory=dict)
    conversation: object = field(default_factory=object)

    @classmethod
    def of(cls, view: View, snapshots: list[Any], sizes: list[Size], key: str) -> Turn:
        history, step = view.history, view.step
        head = [origin for origin in view.origins if origin < step.length]
        made = {}
        for place, origin in enumerate(head):
            if origin == INSERTED or view.messages[place] is not history.items[origin]:
                made[place] = view.messages[place]
        opening = 0 if step.rests_on_opening else min([opening_length(history.entries), *made])
        return cls(snapshots, sizes, step.gauge, len(head), opening, key, step.length, head, made, snapshot(made))

    def view_of(self, history: list[Any]) -> list[Any]:
        head = [self.made.get(place, history[origin]) for place, origin in enumerate(self.head)]
        return head + history[self.stepped :]

    def told(self, input_tokens: int | None) -> Turn:
        if newest_reply(self.sizes) < self.counted:
            return self
        return replace(self, gauge=self.gauge.told(input_tokens, self.sizes))

    def shared_length(self, history: list[Any]) -> int:
        """How far the history is as it was, the opening apart. 0 if the step does not apply to it."""
        length = self.opening + count_unchanged(self.snapshots[self.opening :], history[self.opening :])
        # The caller has had our messages in hand, and may have put marks on them.
        applies = self.stepped <= length <= len(history) and self.made_snapshots == self.made
        return length if applies else 0

    def next(self, history: list[Any], shared: int, measure: Callable[[list[Any]], list[Size]]) -> Turn | None:
        """The turn with this history, if it goes on from ours. It must not pass a request that we have not seen."""
        snapshots = self.snapshots[:shared] + snapshot(history[shared:])
        sizes = self.sizes[: len(self.head) + shared - self.stepped] + measure(history[shared:])
        for index in range(self.opening):
            if snapshots[index] != history[index]:
                snapshots[index], [sizes[index]] = snapshot(history[index]), measure([history[index]])

        reply = newest_reply(self.sizes)
        known = slice(self.opening, reply + 1)  # a moved cache mark changes no size
        if sizes[known] != self.sizes[known]:
            return None
        if newest_reply(sizes[: newest_reply(sizes)]) > reply:
            return None  # another process may have taken a step for that request
        return replace(self, snapshots=snapshots, sizes=sizes)


class Memory:
    """The last turn of each of the newest conversations."""

    def __init__(self) -> None:
        self._turns: list[Turn] = []  # the newest first; it is replaced whole, so threads can read it without the lock

    def __len__(self) -> int:
        return len(self._turns)

    def next_turn(self, history: list[Any], measure: Callable[[list[Any]], list[Size]]) -> Turn | None:
        nearest, longest = None, 0
        for turn in self._turns:
            if (length := turn.shared_length(history)) > longest:
                nearest, longest = turn, length
            if length == len(turn.snapshots) > turn.opening:
                break
        return nearest and nearest.next(history, longest, measure)

    def add(self, *turns: Turn) -> None:
        with _LOCK:
            others = [other for other in self._turns if other.conversation is not turns[0].conversation]
            self._turns = [*turns, *others][:_MOST_TURNS]


class Records(dict[str, str]):
    """Holds the newest steps where there is no archive."""

    def __setitem__(self, key: str, record: str) -> None:
        with _LOCK:
            super().__setitem__(key, record)
            if len(self) > _MOST_RECORDS:
                del self[next(iter(self))]
