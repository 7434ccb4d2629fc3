"""The protocol of a format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

from ..core.edits import Patch
from ..core.model import Entry

Thinking = Literal["auto", "drop", "keep"]

REMOVED: Any = object()  # stands in a patched transcript where an item was


class Format(ABC):
    """`read` and `patch` see one item at a time; `relate` and `repair` handle what spans items."""

    name: str

    @abstractmethod
    def claims(self, item: Any) -> bool:
        """Whether the item has a shape that only this format has."""

    @abstractmethod
    def read(self, item: Any) -> Entry:
        """The rules' view of the item. Raises `InvalidTranscript`, naming the field."""

    @abstractmethod
    def patch(self, item: Any, patch: Patch) -> Any:
        """A copy of the item with the edits made, or `REMOVED` if nothing is left of it."""

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        """Number the turns, and mark what depends on an entry's neighbours."""
        for turn, entry in enumerate(entries):
            entry.turn = turn

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:  # noqa: B027
        """Mend, in `patched`, the items that refer to one that was changed or removed."""

    def hold_thinking(self, items: Sequence[Any], entries: Sequence[Entry]) -> None:  # noqa: B027
        """Anchor the calls that thinking depends on, for a caller who keeps it."""

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        """The item without the thinking that an earlier edit invalidates.

        Up to the first edited item, `original` is given, and thinking before the edit stays if something follows it.
        """
        return item


def group_turns(entries: Sequence[Entry]) -> None:
    """For formats that split a message into several items: neighbours from one side are one API message."""
    turn, previous = -1, ""
    for entry in entries:
        if entry.role:
            turn += entry.role != previous
            entry.turn, previous = turn, entry.role
