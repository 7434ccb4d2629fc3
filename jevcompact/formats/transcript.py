"""A caller's messages with the rules' view of them: the first and last steps of the pipeline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from ..core.edits import Edit, patches
from ..core.errors import InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_CALLS, MAX_SIZE, TOO_BIG, TOO_MANY_CALLS
from ..core.model import Entry, ToolCall
from ..core.tokens import entry_chars
from . import find_format, format_names, refuse_unknown_format
from .base import REMOVED, Format, Thinking
from .thinking import settle_thinking
from .turns import forbid_dropping
from .unknown import sign_of_foreign_result, sign_of_unread_result

_CACHE_POINTS = 4  # the most that Anthropic or OpenAI writes for one request


@dataclass(frozen=True)
class Rebuilt:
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
        settle_thinking(self.entries, thinking)
        for entry in [entry for entry in self.entries if entry.marks_cache][-_CACHE_POINTS:]:
            forbid_dropping([*entry.uses, *entry.outputs])

    def rebuild(self, calls: Sequence[ToolCall], edits: Mapping[str, Edit]) -> Rebuilt:
        """The items after `edits`, which are keyed by call id. An item that nothing touched is the same object."""
        items, entries = list(self.items), list(self.entries)
        patched = []
        for index, patch in patches(calls, edits):
            items[index] = self.format.patch(items[index], patch)
            patched.append(index)
        if not patched:
            return Rebuilt(items, entries)
        self.mend(items, min(patched))
        gone = Entry()
        for index, (old, entry) in enumerate(zip(self.items, self.entries)):
            if items[index] is REMOVED:
                entries[index] = gone
            elif items[index] is not old and entry.role:
                entries[index] = self.format.read(items[index])
                entries[index].turn = entry.turn
        return Rebuilt(items, entries)

    def mend(self, items: list[Any], first_change: int) -> None:
        """Make the changes that follow from those in `items`, which line up with the transcript's own.

        For a message that will be inserted, `first_change` is the index of the item before it.
        """
        self._drop_thinking(items, first_change)
        self.format.repair(self.items, self.entries, items)

    def _drop_thinking(self, items: list[Any], first_change: int) -> None:
        """Remove from `items` the thinking that their changes have made stale, or left at the end of a reply."""
        next_entry = Entry()
        reply_has_changed = reply_goes_on = False  # from this item to the reply's end
        for index in reversed(range(len(items))):
            entry, item, original = self.entries[index], items[index], self.items[index]
            if entry.role != "assistant":
                continue
            # Neighbours are one reply, and so are parts of one turn that results stand between.
            if next_entry.turn > entry.turn + 1:
                reply_has_changed = reply_goes_on = False
            next_entry = entry
            reply_has_changed |= item is not original
            if item is REMOVED:
                continue
            if index >= first_change and entry.thinking_wanted in ("auto", "drop"):
                holds_first_change = index == first_change and item is not original
                items[index] = self.format.without_thinking(item, original if holds_first_change else None)
            elif entry.thinking_blocks and reply_has_changed and not reply_goes_on:
                items[index] = self.format.without_thinking(item, original=item)
            reply_goes_on |= items[index] is not REMOVED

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
                    refuse_unknown_format(self.items, partial(sign_of_foreign_result, self.format))
                    cause += f" (read as the {self.format.name} format; the formats are {format_names()})"
                raise type(error)(cause, index) from None
            entries.append(entry)
            chars += entry_chars(entry)
            uses += len(entry.uses)
            if chars > MAX_SIZE or uses > MAX_CALLS:
                raise LimitExceeded(TOO_BIG if chars > MAX_SIZE else TOO_MANY_CALLS)
        return entries
