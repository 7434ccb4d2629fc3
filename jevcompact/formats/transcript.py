"""A caller's messages with the rules' view of them: the first and last steps of the pipeline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from ..core.edits import Edit, patches
from ..core.errors import InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_CALLS, MAX_SIZE, TOO_BIG, TOO_MANY_CALLS
from ..core.model import Entry, ToolCall
from ..core.tokens import entry_chars
from . import find_format
from .base import REMOVED, Format, Thinking
from .records import LIST, check_record


class Rebuilt(NamedTuple):
    """`items` and `entries` line up with the input's; a removed item is `REMOVED`, with an empty entry."""

    items: list[Any]
    entries: list[Entry]

    @property
    def messages(self) -> list[Any]:
        return [item for item in self.items if item is not REMOVED]


class Transcript:
    def __init__(self, items: Sequence[Any], format: str | Format | None = None, thinking: str = "auto") -> None:
        if not isinstance(items, LIST):
            raise InvalidTranscript(f"messages must be a list, not {type(items).__name__}")
        if thinking not in get_args(Thinking):
            raise InvalidOption(f"thinking must be 'auto', 'drop' or 'keep', not {thinking!r}")
        self.items = items
        self.format = find_format(items, format)
        self.thinking = thinking
        self.entries = self._read()
        self.format.relate(items, self.entries)
        if thinking == "keep":
            self.format.hold_thinking(items, self.entries)

    def rebuild(self, calls: Sequence[ToolCall], edits: Mapping[str, Edit]) -> Rebuilt:
        items, entries = list(self.items), list(self.entries)
        by_index = patches(calls, edits)
        if not by_index:
            return Rebuilt(items, entries)
        for index, patch in by_index.items():
            items[index] = self.format.patch(items[index], patch)
        self.format.repair(self.items, self.entries, items)
        if self.thinking != "keep":
            self._drop_thinking(items, min(by_index))
        for index, (old, entry) in enumerate(zip(self.items, self.entries)):
            if items[index] is REMOVED:
                entries[index] = Entry()
            elif items[index] is not old and entry.role:
                entries[index] = self.format.read(items[index])
                entries[index].turn = entry.turn
        return Rebuilt(items, entries)

    def _drop_thinking(self, items: list[Any], first_edit: int) -> None:
        for index in range(len(items) - 1, -1, -1):
            # Before the first edit, only thinking whose call has gone from the next item is affected.
            if index < first_edit and items[index + 1] is not REMOVED:
                break
            if self.entries[index].thinking_blocks and items[index] is not REMOVED:
                original = self.items[index] if index <= first_edit else None
                items[index] = self.format.without_thinking(items[index], original)

    def _read(self) -> list[Entry]:
        entries: list[Entry] = []
        chars = uses = 0
        for item in self.items:
            try:
                check_record(item, "")
                entry = self.format.read(item)
            except InvalidTranscript as error:
                raise type(error)(error.cause, len(entries)) from None
            entries.append(entry)
            chars += entry_chars(entry)
            uses += len(entry.uses)
            if chars > MAX_SIZE or uses > MAX_CALLS:
                raise LimitExceeded(TOO_BIG if chars > MAX_SIZE else TOO_MANY_CALLS)
        return entries
