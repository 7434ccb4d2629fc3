"""What a step does. The rule's pins are absolute, so we choose them. These make room, the mildest first:

1. Old calls go, by the budget rule.
2. The pins on the newest messages yield, down to the results that the model has not seen.
3. Of an unseen result that would crowd out the rest, only a *page* is shown: its start, its end and a note.
4. A summary replaces the oldest turns, if the *floor*, which is all that the rule cannot remove, still leaves no room.

They are carried out from the last to the first, so that the milder ones can use the room that the others make.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..archive.archiver import Archiver
from ..core.edits import Edit
from ..core.errors import InvalidAdvice
from ..core.model import ToolCall
from ..core.result import CompactResult
from . import summary
from .gauge import newest_reply
from .questions import Asking, Question, ask, warn_of_no_answer
from .reading import Reading, Settings
from .views import View

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

# Shares of what the floor leaves free.
_SEEN_PINS = 0.6  # the most that is pinned of what the model has seen
_CROWDING, _AFTER_PAGING = 0.7, 0.4  # unseen results that take more than the first are paged down to the second
_PAGE = 0.1

# Shares of the limit.
_NO_ROOM = 0.9  # a floor that calls for a summary
_LEAST_SAVING = 0.15  # of a summary, unless the limit cannot be met without it
_NEWEST_TURNS = 0.25  # stay beside a summary, unless that leaves a floor of over half
_HUGE_ARGUMENTS = 0.25
_FREE_OUT_OF_REACH = 0.4  # counts as free when the limit cannot be met anyway
_ADVICE_REQUEST, _LARGEST_ADVICE_REQUEST = 1.25, 2

# What a summary leaves. All but protected calls may be given up, since that is better than ending the loop.
_STAYING_CALLS = ("protected", "instructions", "task_list", "still_current")
_STAYING = (*_STAYING_CALLS, summary.NEWEST_PROMPT)
_LAST_RESORTS = (("protected", summary.NEWEST_PROMPT), _STAYING_CALLS, ("protected",))

_NOTE_TOKENS = 150  # of a result that is a note alone


class RoomMaker:
    """Takes one step. `view` is what it has come to so far, and `failure` is the summarizer's, if that failed."""

    def __init__(self, view: View, settings: Settings, asker: JevAsker | None, opening_varies: bool) -> None:
        self.failure: Exception | None = None
        self._settings = settings
        self._asker = asker
        self._opening_varies = opening_varies or (bool(view.step.summary) and not view.step.rests_on_opening)
        self._limit = settings.room.tokens
        self._archive = settings.archive
        self._may_page = settings.archive is not None and settings.pins_yield
        self.view = view
        self._now = Reading(view.messages, settings)

    def make_room(self, advise: bool, summarize: bool) -> Asking[CompactResult[Any]]:
        tokens_before = self._now.trial.stats.tokens_before
        while summarize and self.failure is None and (places := self._places_to_summarise()):
            yield from self._summarise(places)
        self._page()

        reading = self._with_pins()
        advice = (yield from self._advice(reading)) if advise and self._now.floor <= self._limit else None
        try:
            outcome = reading.run(self._asker, advice, self._archive)
        except InvalidAdvice as error:
            warn_of_no_answer("advice", error)
            outcome = reading.run(self._asker, None, self._archive)
        if outcome.edits:
            self.view = self.view.edited(reading, outcome.edits, outcome.rebuilt)
        result = outcome.result
        if outcome.edits and not result.stats.fits:  # what has gone may have held other things in place
            self._move_to(self.view)
            again = yield from self.make_room(advise, summarize)
            if again.changed or again.stats.fits:
                result = again
        stats = replace(result.stats, tokens_before=tokens_before)
        return replace(result, messages=self.view.messages.copy(), stats=stats)

    def _move_to(self, view: View) -> None:
        self.view = view
        self._now = Reading(view.messages, self._settings)

    def _places_to_summarise(self) -> list[int]:
        """There are none if pages make room, or if a summary would gain little."""
        now, limit = self._now, self._limit
        if now.floor <= _NO_ROOM * limit:
            return []
        unheld = [call for call in self._unseen() if call.id not in now.held]
        pageable = sum(now.result_tokens(call) - _NOTE_TOKENS for call in unheld)
        floor = now.floor - pageable
        if floor <= _NO_ROOM * limit:
            return []

        def floor_without(places: list[int]) -> int:
            if not places:
                return floor
            tried = self.view.summarised(now.transcript, places, summary.stand_in(limit), rests_on_opening=False)
            return Reading(tried.messages, self._settings).floor - pageable

        for newest_tokens in (_NEWEST_TURNS * limit, 0):
            places = summary.oldest(self.view, now, newest_tokens, _STAYING)
            if (floor_after := floor_without(places)) <= limit / 2:
                break
        if min(floor, floor_after) > limit:
            for staying in _LAST_RESORTS:
                more_places = summary.oldest(self.view, now, 0, staying)
                if floor_without(more_places) <= limit:
                    return more_places
        is_worthwhile = floor - floor_after > _LEAST_SAVING * limit or floor > limit >= floor_after
        return places if is_worthwhile else []

    def _summarise(self, places: list[int]) -> Asking[None]:
        now = self._now
        question, places = summary.question(self.view, now, places, self._opening_varies)
        try:
            text = summary.checked((yield from ask(question)), now)
        except Exception as error:
            self.failure = error
            warn_of_no_answer("a summary", error)
            return
        rests_on_opening = self.view.step.rests_on_opening or not self._opening_varies
        self._move_to(
            self.view.summarised(now.transcript, places, summary.archived(now, places, text), rests_on_opening)
        )

    def _unseen(self) -> list[ToolCall]:
        """The new results that a page would shrink, the largest first."""
        now = self._now
        calls = [call for call in now.newest_calls if self._may_page and call.pinned and call.output.holds_text]
        calls = [call for call in calls if now.result_tokens(call) > _NOTE_TOKENS]
        return sorted(calls, key=now.result_tokens, reverse=True)

    def _page(self) -> None:
        now, unseen = self._now, self._unseen()
        total = sum(map(now.result_tokens, unseen))
        free = self._limit - now.floor + total
        if free < _NOTE_TOKENS * len(unseen):  # no page would meet the limit, so the model may as well see something
            free = int(_FREE_OUT_OF_REACH * self._limit)
        if not unseen or total <= _CROWDING * free:
            return
        archiver, edits = Archiver(self._archive), {}
        page_tokens = max(int(min(_PAGE, _AFTER_PAGING / len(unseen)) * free), 0)
        for call in unseen:
            tokens = now.result_tokens(call)
            if call.id not in now.held and tokens > page_tokens + _NOTE_TOKENS and total > _AFTER_PAGING * free:
                edits[call.id] = self._page_of(call, page_tokens, archiver)
                total -= tokens - page_tokens
        if edits:
            archiver.save(edits.values())
            self._move_to(self.view.edited(now, edits, now.transcript.rebuild(now.calls, edits)))

    def _page_of(self, call: ToolCall, tokens: int, archiver: Archiver) -> Edit:
        from ..budget.passages import paged  # the rule is imported when it is first used

        note = archiver.note_for(call, has_gaps=True)
        if tokens < _NOTE_TOKENS and not call.is_error:  # as among very many results
            return Edit(note.line(), ref=note.ref)
        text_tokens = self._settings.room.weight_of_new * self._now.count(call.output.text)
        return paged(call, int(call.result_chars * tokens / max(text_tokens, tokens, 1)), note.ref)

    def _with_pins(self) -> Reading:
        """The reading with the most pins that do not crowd out the rest."""
        now, messages = self._now, self.view.messages
        free = self._limit - now.floor
        arguments = sum(map(now.argument_tokens, now.newest_calls))
        if free < 0 and self._may_page and arguments > _HUGE_ARGUMENTS * self._limit:
            return Reading(messages, self._settings, pins=0)  # no page shortens those, and the model has seen them
        most = _SEEN_PINS * (free if free >= 0 else _FREE_OUT_OF_REACH * self._limit)
        for pins in range(self._settings.options.preserve_recent_messages, now.pins, -1):
            reading = Reading(messages, self._settings, pins)
            if reading.floor - now.floor <= most:
                return reading
        return now

    def _advice(self, reading: Reading) -> Asking[str | None]:
        """The model is shown the view, or only its last request where the view is far over the limit."""
        tokens = list(map(reading.tokens_of, reading.entries))
        shown = len(tokens) if sum(tokens) <= _ADVICE_REQUEST * self._limit else newest_reply(reading.entries)
        if sum(tokens[:shown]) > _LARGEST_ADVICE_REQUEST * self._limit:
            return None
        if not (prompt := reading.advice_prompt(self._archive)):
            return None
        try:
            return (yield from ask(Question("advice", self.view.messages[:shown], prompt)))
        except Exception as error:  # the model may refuse the request every time, and raising would end the loop
            warn_of_no_answer("advice", error)
            return None
