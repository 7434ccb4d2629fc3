"""A view as the budget rule reads it, and what a trial of the rule shows. A trial leaves no trace."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any

from ..archive.store import Archive
from ..core.model import Entry, ToolCall
from ..core.options import BudgetOptions
from ..core.pairing import pair_calls, pinned_indexes, with_protection
from ..core.result import CompactResult
from ..formats.base import Format, Thinking
from ..pipeline import Compaction
from .gauge import Room, size_of

_HELD = ("user_text", "provider", "protected", "instructions", "task_list", "still_current")


@dataclass(frozen=True)
class Settings:
    """The options of one step."""

    options: BudgetOptions  # with the most messages that are pinned
    pins_yield: bool
    format: str | Format | None
    thinking: Thinking
    count_tokens: Callable[[str], int] | None
    room: Room
    archive: Archive | None


class Reading(Compaction):
    """By default it pins as few messages as the settings allow: those that the model has not seen."""

    def __init__(self, messages: Sequence[Any], settings: Settings, pins: int | None = None) -> None:
        super().__init__(messages, settings.options, settings.format, settings.thinking, settings.count_tokens)
        self.settings = settings
        self.limit = settings.room.tokens
        self.reply_turn = max((entry.turn for entry in self.entries if entry.role == "assistant"), default=0)
        if pins is None and settings.pins_yield:
            pins = max(len({entry.turn for entry in self.entries if entry.turn > self.reply_turn}), 1)
        self.pins = settings.options.preserve_recent_messages if pins is None else pins
        self.options = replace(settings.options, token_limit=self.limit, preserve_recent_messages=self.pins)
        self.pinned = pinned_indexes(self.entries, self.pins)
        self.calls = with_protection(pair_calls(self.entries, self.pinned), self.options.protect_tools)
        self.newest_calls = [call for call in self.calls if self.entries[call.call_index].turn == self.reply_turn]

    def tokens_of(self, entry: Entry) -> int:
        """An image weighs its share of what a request may have, if that is more than its tokens."""
        size = size_of(entry, self.count)
        weight = self.settings.room.weight_of_new if entry.turn >= self.reply_turn else 1
        return ceil(max(weight * size.tokens, size.media * self.limit))

    def argument_tokens(self, call: ToolCall) -> int:
        return self.tokens_of(Entry("assistant", uses=[call.use], turn=self.entries[call.call_index].turn))

    def result_tokens(self, call: ToolCall) -> int:
        return self.tokens_of(Entry("user", outputs=[call.output], turn=self.entries[call.result_index].turn))

    @cached_property
    def trial(self) -> CompactResult[Any]:
        """A run that removes all it can."""
        trial, archive = copy(self), self.settings.archive
        trial.options = replace(self.settings.options, token_limit=1, preserve_recent_messages=self.pins)
        return trial.run(archive=None if archive is None else ChainMap({}, archive)).result

    @property
    def floor(self) -> int:
        """The tokens of all that the rule cannot remove."""
        return self.trial.stats.floor_tokens or 0

    @cached_property
    def held(self) -> dict[str, str]:
        """Why each call would stay whole even with no pins, by id."""
        decisions = Reading(self.transcript.items, self.settings, pins=0).trial.decisions
        return {decision.id: decision.reason for decision in decisions if decision.reason in _HELD}
