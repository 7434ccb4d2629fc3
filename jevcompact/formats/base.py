"""The protocol of a format. docs/formats.md shows how to implement it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from typing import Any

from ..core.edits import Patch
from ..core.errors import InvalidOption
from ..core.model import Entry
from ..core.model import Thinking as Thinking
from .turns import number_turns

REMOVED: Any = object()  # stands in a patched transcript where an item was


class Format(ABC):
    """How to read and edit one kind of transcript. An instance can be passed wherever a format's name can.

    A transcript is a sequence of *items*: messages, or the rows of a log. A format needs only `read` and `patch`, which
    see one item at a time. The other methods are for rules that span items. No method may change an item.
    """

    name = "custom"

    @abstractmethod
    def read(self, item: Any) -> Entry:
        """The rules' view of the item. Raises `InvalidTranscript`, naming the field, if the item is malformed."""

    @abstractmethod
    def patch(self, item: Any, patch: Patch) -> Any:
        """A copy of the item with the edits made, or `REMOVED` if nothing is left of it."""

    def user_message(self, text: str, like: Any) -> Any:
        """A new user message, as a dict or an SDK's object like the item `like`, whose place it takes.

        Only a summarizer needs it. If it follows another user message, put `between_user_messages()` before it.
        """
        raise InvalidOption(f"{self.name} needs a user_message(text, like) method to hold a summary", "format")

    def between_user_messages(self) -> list[Any]:
        """What must stand between two user messages: a short reply where roles have to alternate, or else nothing."""
        return []

    def claims(self, item: Any) -> bool:
        """Whether the item has a shape that only this format has. Only the built-in formats are asked."""
        return False

    def starts_afresh(self, item: Any) -> bool:
        """Whether this row of a log makes all earlier rows irrelevant, so that a reader need not even parse them."""
        return False

    def last_fresh_start(self, items: Sequence[Any]) -> int:
        """The index of the last item that starts afresh, or 0."""
        return next((index for index in reversed(range(len(items))) if self.starts_afresh(items[index])), 0)

    def live(self, items: Sequence[Any]) -> Container[int]:
        """The indexes of the items that reach the model. The others are not read, counted or edited."""
        return range(len(items))

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        """Number the turns, and mark in `entries` what depends on an entry's neighbours."""
        number_turns(entries)

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        """The reply without Claude's thinking, or `REMOVED` if nothing else is left.

        If `original` is given, thinking ahead of the first difference from it stays, unless the reply would end in it.
        """
        return item

    def unless_empty(self, reply: Any) -> Any:
        """The reply, or `REMOVED` if it neither says nor calls anything."""
        entry = self.read(reply)
        return reply if entry.uses or entry.outlives_calls else REMOVED

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:  # noqa: B027
        """Mend, in `patched`, the items that refer to one that was changed or removed."""
