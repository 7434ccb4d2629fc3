"""What a step does. The rule's pins are absolute, so we choose them, and make room in this order:

1. Old calls go, by the budget rule.
2. The pins on the newest messages yield, down to the results that the model has not seen.
3. Of an unseen result that would crowd out the rest, only a *page* is shown: its start, its end and a note.
4. Where the *floor*, which is all that the rule cannot remove, leaves no room even then, the oldest turns are summarised.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import TYPE_CHECKING, Any

from ..archive.archiver import Archiver
from ..archive.store import Archive
from ..core.errors import InvalidAdvice
from ..core.model import Entry, ToolCall
from ..core.options import BudgetOptions
from ..core.result import CompactResult
from ..formats.base import Format, Thinking
from ..pipeline import Compaction, Outcome
from . import summary
from .gauge import Room, newest_reply, size_of
from .questions import Asking, Question, ask, warn_of_no_answer
from .views import View

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

# Shares of what the floor leaves free.
_SEEN_PINS = 0.25  # the most that is pinned of what the model has seen
_CROWDING = 0.7  # unseen results that take more are paged...
_AFTER_PAGING = 0.4  # ...until they take this
_PAGE = 0.1

# Shares of the limit.
_NO_ROOM = 0.9  # a floor that calls for a summary
_ADVICE_REQUEST, _LARGEST_ADVICE_REQUEST = 1.25, 2
_HUGE_ARGUMENTS = 0.25

_LEAST_PAGE_TOKENS = 400
_HELD = ("user_text", "provider", "protected", "instructions", "task_list", "still_current")


@dataclass(frozen=True)
class Settings:
    """A Compactor's options. `options` has the most messages that are pinned."""

    options: BudgetOptions
    pins_yield: bool
    format: str | Format | None
    thinking: Thinking
    count_tokens: Callable[[str], int] | None
    asker: JevAsker | None


class _Weighed(Compaction):
    """Weighs an entry as the gauge does, and an image by its share of a request if that is more."""

    def __init__(self, messages: Sequence[Any], settings: Settings, room: Room, pins: int) -> None:
        options = replace(settings.options, token_limit=room.tokens, preserve_recent_messages=pins)
        super().__init__(messages, options, settings.format, settings.thinking, settings.count_tokens)
        self.room = room
        self.reply_turn = max((entry.turn for entry in self.entries if entry.role == "assistant"), default=0)

    def tokens_of(self, entry: Entry) -> int:
        size = size_of(entry, self.count)
        weight = self.room.weight_of_new if entry.turn >= self.reply_turn else 1
        return ceil(max(weight * size.tokens, size.media * self.room.tokens))

    def weight_of(self, call: ToolCall, halves: str = "both") -> int:
        uses = [] if halves == "result" else [call.use]
        return self.tokens_of(Entry("user", "", uses, [call.output], self.entries[call.result_index].turn))


class RoomMaker:
    """Takes one step. `view` is what it has come to so far, and `failure` is the summarizer's, if that failed."""

    def __init__(self, view: View, settings: Settings, room: Room, archive: Archive | None) -> None:
        self.view = view
        self.failure: Exception | None = None
        self._settings = settings
        self._room = room
        self._limit = room.tokens
        self._archive = archive
        self._may_page = archive is not None and settings.pins_yield

    def make_room(self, advise: bool, summarize: bool, may_show_opening: bool) -> Asking[CompactResult[Any]]:
        self._survey()
        tokens_before = self._trial.stats.tokens_before
        # The summary is the last resort, but it must come first, or what it makes room for would be gone.
        while summarize and self._floor > _NO_ROOM * self._limit and (yield from self._summarise(may_show_opening)):
            self._survey()
        if self._page():
            self._survey()

        compaction = self._reading(self._pins())
        advice = (yield from self._advice(compaction)) if advise and self._floor <= self._limit else None
        outcome = self._run(compaction, advice)
        if outcome.edits:
            self.view = self.view.edited(compaction, outcome.edits, outcome.rebuilt)
        stats = replace(outcome.result.stats, tokens_before=tokens_before)
        return replace(outcome.result, messages=self.view.messages.copy(), stats=stats)

    def _reading(self, pins: int) -> _Weighed:
        return _Weighed(self.view.messages, self._settings, self._room, pins)

    def _try(self, compaction: Compaction) -> CompactResult[Any]:
        """A run that leaves no trace."""
        return compaction.run(archive=None if self._archive is None else ChainMap({}, self._archive)).result

    def _survey(self) -> None:
        """Read the view with the fewest pins, and find its floor."""
        self._fewest_pins = self._settings.options.preserve_recent_messages
        if self._settings.pins_yield:
            entries = self._reading(0).entries
            reply_turn = max((entry.turn for entry in entries if entry.role == "assistant"), default=0)
            self._fewest_pins = max(len({entry.turn for entry in entries if entry.turn > reply_turn}), 1)
        self._now = self._reading(self._fewest_pins)
        self._trial = self._try(self._now)
        self._floor = self._trial.stats.floor_tokens or self._trial.stats.tokens_after

    def _held(self) -> list[ToolCall]:
        """The calls that would stay whole even with no pins."""
        decisions = self._try(_Weighed(self.view.messages, self._settings, Room(1), 0)).decisions
        return [call for call, decision in zip(self._now.calls, decisions) if decision.reason in _HELD]

    def _unseen(self) -> list[tuple[int, ToolCall]]:
        """The new results that a page would shrink, each after its weight, the largest first."""
        weighed = []
        for call in self._now.calls:
            is_new = self._now.entries[call.call_index].turn == self._now.reply_turn
            if self._may_page and is_new and call.pinned and call.output.holds_text:
                weighed.append((self._now.weight_of(call, "result"), call))
        return sorted((each for each in weighed if each[0] > _LEAST_PAGE_TOKENS), key=lambda each: -each[0])

    def _summarise(self, may_show_opening: bool) -> Asking[bool]:
        """Replace the oldest turns, unless pages make room or a summary cannot."""
        assert self._archive is not None
        held = self._held()
        floor = self._floor - sum(weight - _LEAST_PAGE_TOKENS for weight, call in self._unseen() if call not in held)
        if floor <= _NO_ROOM * self._limit:
            return False
        plan = summary.plan(self._now, held, self._limit)
        if not plan.is_worthwhile(floor, self._limit):
            return False
        try:
            text = yield from summary.written(plan, self._now, self._limit, may_show_opening)
        except Exception as error:
            self.failure = error
            warn_of_no_answer("a summary", error)
            return False
        message = summary.archived(plan, self._now, text, self._archive)
        rests_on_opening = may_show_opening or self.view.step.rests_on_opening
        self.view = self.view.summarised(self._now.transcript, plan.places, message, rests_on_opening)
        return True

    def _page(self) -> bool:
        from ..budget.passages import paged  # the rule is imported when it is first used

        unseen = self._unseen()
        total = sum(weight for weight, _ in unseen)
        free = self._limit - self._floor + total
        if not unseen or total <= _CROWDING * free:
            return False
        held, archiver, edits = self._held(), Archiver(self._archive), {}
        page = max(min(_PAGE, _AFTER_PAGING / len(unseen)) * free, _LEAST_PAGE_TOKENS / 2)
        for weight, call in unseen:
            if call not in held and weight > 2 * page and total > _AFTER_PAGING * free:
                text_weight = self._room.weight_of_new * self._now.count(call.output.text)
                edits[call.id] = paged(call, int(call.result_chars * page / max(text_weight, page)), archiver.ref_of(call))
                total -= weight - int(page)
        if edits:
            archiver.save(edits.values())
            self.view = self.view.edited(self._now, edits, self._now.transcript.rebuild(self._now.calls, edits))
        return bool(edits)

    def _pins(self) -> int:
        """The most of the newest messages that can be pinned without crowding out the rest."""
        now, free = self._now, self._limit - self._floor
        if free < 0 and self._may_page:
            newest = [call for call in now.calls if now.entries[call.call_index].turn == now.reply_turn]
            if sum(now.count(call.use.input_json) for call in newest) > _HUGE_ARGUMENTS * self._limit:
                return 0  # the model's own arguments do not fit, and it has seen those
        turns = sorted({entry.turn for entry in now.entries if entry.role})
        for pins in range(self._settings.options.preserve_recent_messages, self._fewest_pins, -1):
            first = turns[-pins:][0]
            seen = [call for call in now.calls if not call.pinned and now.entries[call.result_index].turn >= first]
            if sum(map(now.weight_of, seen)) <= _SEEN_PINS * free:
                return pins
        return self._fewest_pins

    def _advice(self, compaction: _Weighed) -> Asking[str | None]:
        """The model is shown the view, or only its last request where the view is far over the limit."""
        weights = list(map(compaction.tokens_of, compaction.entries))
        length = len(weights) if sum(weights) <= _ADVICE_REQUEST * self._limit else newest_reply(compaction.entries)
        prompt = sum(weights[:length]) <= _LARGEST_ADVICE_REQUEST * self._limit and compaction.advice_prompt(self._archive)
        if not prompt:
            return None
        try:
            return (yield from ask(Question("advice", self.view.messages[:length], prompt)))
        except Exception as error:  # the model may refuse the request every time, and raising would end the loop
            warn_of_no_answer("advice", error)
            return None

    def _run(self, compaction: Compaction, advice: str | None) -> Outcome:
        try:
            return compaction.run(self._settings.asker, advice, self._archive)
        except InvalidAdvice as error:
            warn_of_no_answer("advice", error)
            return compaction.run(self._settings.asker, None, self._archive)
