"""A caller's messages with the rules' view of them: the first and last steps of the pipeline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from ..core.edits import Edit, patches
from ..core.errors import InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_CALLS, MAX_SIZE, TOO_BIG, TOO_MANY_CALLS
from ..core.model import Entry, ToolCall
from ..core.tokens import entry_chars
from . import find_format, format_names, refuse_unknown_format
from .base import REMOVED, Format, Thinking
from .thinking import BindsThinking, settle_thinking
from .unknown import sign_of_unread_result


class Rebuilt(NamedTuple):
    """`items` and `entries` line up with the input's; a removed item is `REMOVED`, with an empty entry."""

    items: list[Any]
    entries: list[Entry]

    @property
    def messages(self) -> list[Any]:
        return [item for item in self.items if item is not REMOVED]


class Transcript:
    """The caller's `items`, their `format`, and one of `entries` for each item."""

    def __init__(self, items: Sequence[Any], format: str | Format | None = None, thinking: Thinking = "auto") -> None:
        if not isinstance(items, Sequence) or isinstance(items, (str, bytes, bytearray)):
            raise InvalidTranscript(f"messages must be a list or another sequence, not {type(items).__name__}")
        if thinking not in get_args(Thinking):
            raise InvalidOption(f"must be 'auto', 'drop' or 'keep', not {thinking!r}", "thinking")
        self.items = items if isinstance(items, list) else list(items)
        self.format = find_format(self.items, format)
        self.entries = self._read(format_is_a_guess=format is None)
        if format is None and not any(entry.outputs for entry in self.entries):
            refuse_unknown_format(self.items, sign_of_unread_result)
        self.format.relate(self.items, self.entries)
        self.drops_thinking = isinstance(self.format, BindsThinking) and settle_thinking(
            self.format, self.items, self.entries, thinking
        )

    def rebuild(self, calls: Sequence[ToolCall], edits: Mapping[str, Edit]) -> Rebuilt:
        """The items after `edits`, which are keyed by call id. An item that nothing touched is the same object."""
        items, entries = list(self.items), list(self.entries)
        by_index = patches(calls, edits)
        if not by_index:
            return Rebuilt(items, entries)
        for index, patch in by_index.items():
            items[index] = self.format.patch(items[index], patch)
        self.mend(items, min(by_index))
        for index, (old, entry) in enumerate(zip(self.items, self.entries)):
            if items[index] is REMOVED:
                entries[index] = Entry()
            elif items[index] is not old and entry.role:
                entries[index] = self.format.read(items[index])
                entries[index].turn = entry.turn
        return Rebuilt(items, entries)

    def mend(self, items: list[Any], first_change: int) -> None:
        """Make the changes that follow from those in `items`: repair links, and drop the thinking that is now stale."""
        self.format.repair(self.items, self.entries, items)
        if self.drops_thinking:
            self._drop_thinking(items, first_change)

    def _drop_thinking(self, items: list[Any], first_edit: int) -> None:
        assert isinstance(self.format, BindsThinking)
        for index in reversed(range(len(items))):
            # Before the first edit, only thinking whose call has gone from the next item is affected.
            if index < first_edit and items[index + 1] is not REMOVED:
                break
            if self.entries[index].bound_thinking and items[index] is not REMOVED:
                is_edited = index == first_edit and items[index] is not self.items[index]
                original = self.items[index] if index < first_edit or is_edited else None
                items[index] = self.format.without_thinking(items[index], original)

    def _read(self, format_is_a_guess: bool) -> list[Entry]:
        live, unsent = self.format.live(self.items), Entry()
        entries: list[Entry] = []
        chars = uses = 0
        for index, item in enumerate(self.items):
            if index not in live:
                entries.append(unsent)
                continue
            try:
                entry = self.format.read(item)
            except InvalidTranscript as error:
                cause = error.cause
                if format_is_a_guess and type(error) is InvalidTranscript and not any(each.outputs for each in entries):
                    # No result has confirmed the guess yet, so the messages may be in a format that we do not know.
                    cause += f" (read as the {self.format.name} format; the formats are {format_names()})"
                raise type(error)(cause, index) from None
            entries.append(entry)
            chars += entry_chars(entry)
            uses += len(entry.uses)
            if chars > MAX_SIZE or uses > MAX_CALLS:
                raise LimitExceeded(TOO_BIG if chars > MAX_SIZE else TOO_MANY_CALLS)
        return entries
