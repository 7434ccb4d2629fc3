"""The Compactor."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..archive.store import Archive, check_archive, read_entry
from ..core.errors import CeilingOutOfReach, InputError, InvalidOption
from ..core.options import BudgetOptions, check_count
from ..core.result import CompactResult, MessageT
from ..formats.base import Format, Thinking
from ..formats.transcript import Transcript
from ..pipeline import Compaction
from .gauge import Room, Size, size_of
from .memory import Memory, Records, Turn
from .questions import Advisor, Asking, Question, Summarizer, answer_all
from .reading import Settings
from .room import RoomMaker
from .snapshots import snapshot
from .steps import SavedSteps
from .views import View

if TYPE_CHECKING:
    from ..jev.asking import JevAsker


class Compactor:
    """Keeps each request under `token_limit`. Call it before every request, and send what it returns.

    >>> compactor = Compactor(token_limit=100_000)
    >>> compactor([{"role": "user", "content": "Fix the build."}])
    [{'role': 'user', 'content': 'Fix the build.'}]

    Store the returned list as the history, or pass the full history each time. Threads and conversations can share one.

    Args:
        token_limit: The most tokens that a request may have.
        advisor: `advisor(messages, prompt)` sends the messages, followed by the prompt, to the agent's own model, and
            returns the reply's text. It chooses what stays in a step. If it fails, the step is taken without advice.
        summarizer: The same kind of function, used only when the talk itself leaves no room. It needs an archive.
        preserve_recent_messages: By default six, or fewer where they would crowd out the rest. A number is absolute.
        keep, archive, asker, goal, protect_tools, count_tokens, format, thinking: As for `compact_to_budget`.

    Attributes:
        changed: Whether the last call returned other messages than it was given.
        last_step: The `CompactResult` of the newest step that this Compactor took, or None before the first.
    """

    def __init__(
        self,
        token_limit: int,
        *,
        advisor: Advisor | None = None,
        summarizer: Summarizer | None = None,
        keep: float | None = None,
        archive: Archive | None = None,
        asker: JevAsker | None = None,
        goal: str | None = None,
        preserve_recent_messages: int | None = None,
        protect_tools: Collection[str] = (),
        count_tokens: Callable[[str], int] | None = None,
        format: str | Format | None = None,
        thinking: Thinking = "auto",
    ) -> None:
        check_count("token_limit", token_limit, 1)
        _check_model("advisor", advisor)
        _check_model("summarizer", summarizer)
        if summarizer is not None and archive is None:
            raise InvalidOption("needs an archive, which keeps the turns that it replaces", "summarizer")
        pins = BudgetOptions.preserve_recent_messages if preserve_recent_messages is None else preserve_recent_messages
        options = BudgetOptions(keep, token_limit, goal, pins, protect_tools)
        empty = Compaction([], options, format, thinking, count_tokens)  # a bad option fails now, not at the first step
        if archive is not None:
            check_archive(archive)
        if asker is not None:
            empty.run(asker)

        self.changed = False
        self.last_step: CompactResult[Any] | None = None
        self._token_limit = token_limit
        self._models = {"advice": advisor, "summary": summarizer}
        self._asker = asker
        self._count = empty.count
        pins_yield = preserve_recent_messages is None
        self._settings = Settings(options, pins_yield, format, thinking, count_tokens, Room(token_limit), archive)
        self._options_key = repr([token_limit, keep, goal, preserve_recent_messages, sorted(protect_tools), thinking])
        self._memory = Memory()
        self._records = Records()

    def __call__(self, messages: Sequence[MessageT], input_tokens: int | None = None) -> list[MessageT]:
        """The messages to send, as a new list. Those that no step has edited are the caller's own objects.

        `input_tokens` is all that the provider counted in the request that the newest reply answers: the system prompt,
        the tools and the messages, cached or not. With it the limit is in the provider's tokens, and covers all that.

        Raises:
            CeilingOutOfReach: What may not be removed is over the limit. Its `result` is the best there is.
            InvalidTranscript: A message is malformed, or the format is unknown.
            ArchiveError: The archive could not be read or written. Nothing was removed.
        """
        models = {purpose: model for purpose, model in self._models.items() if model is not None}
        preparing = self.prepare(messages, input_tokens, advise="advice" in models, summarize="summary" in models)
        return answer_all(preparing, models)

    def prepare(
        self,
        messages: Sequence[MessageT],
        input_tokens: int | None = None,
        *,
        advise: bool = False,
        summarize: bool = False,
        archive: Archive | None = None,
    ) -> Generator[Question, str | None, list[MessageT]]:
        """A call with the asking left to you: a generator that yields each `Question`, and returns the view.

        Send it the reply's text, or throw in the failure. `archive` stands in for the Compactor's own.
        """
        if input_tokens is not None:
            check_count("input_tokens", input_tokens, 0)
        if archive is None:
            archive = self._settings.archive
        else:
            check_archive(archive)
        history = list(messages if isinstance(messages, (list, tuple)) else self._read(messages).items)
        turn = self._remembered(history, input_tokens, archive)
        if turn is not None and self._fits(turn):
            self._memory.add(turn)
        else:
            turn = yield from self._turn_in_full(history, input_tokens, turn, advise, summarize, archive)
        self.changed = bool(turn.stepped)
        return turn.view_of(history)

    def _remembered(self, history: list[Any], input_tokens: int | None, archive: Archive | None) -> Turn | None:
        """The short cut, if the history goes on from one that we remember, and this archive has its step."""
        try:
            turn = self._memory.next_turn(history, self._measure)
        except InputError:
            return None  # reading it all gives the message's place in the caller's list
        if turn is None or (turn.key and read_entry(self._records_in(archive), turn.key) is None):
            return None
        return turn.told(input_tokens)

    def _turn_in_full(
        self,
        history: list[Any],
        input_tokens: int | None,
        known: Turn | None,
        advise: bool,
        summarize: bool,
        archive: Archive | None,
    ) -> Asking[Turn]:
        """Read the whole history, apply its newest saved step, and take another if that leaves too much."""
        transcript = self._read(history)
        saved = SavedSteps(self._records_in(archive), self._options_key, transcript.entries)
        view = View(transcript, saved.newest())
        binds_thinking = any(entry.thinking_wanted in ("auto", "drop") for entry in transcript.entries)
        if binds_thinking and saved.is_superseded(view.step):
            view = view.without_bound_thinking(self._read(view.messages))
            saved.save(view.step, view.entries())
        if known:
            snapshots = known.snapshots
        elif view.step.length and not self._memory:
            snapshots = []  # a Compactor that joins a conversation halfway often serves one request only
        else:
            snapshots = snapshot(history)

        def turn_of(view: View) -> Turn:
            sizes = [size_of(entry, self._count) for entry in view.entries()]
            turn = Turn.of(view, snapshots, sizes, saved.key_of(view.step))
            return replace(turn, gauge=known.gauge, conversation=known.conversation) if known else turn

        turn = turn_of(view) if known else turn_of(view).told(input_tokens)
        if self._fits(turn):
            self._memory.add(turn)
            return turn

        known = turn  # whose gauge holds after the step
        settings = replace(self._settings, room=turn.gauge.room(self._token_limit), archive=archive)
        maker = RoomMaker(view, settings, self._asker, saved.opening_varies)
        result = yield from maker.make_room(advise, summarize and archive is not None)
        if maker.view is view:
            self._memory.add(turn)
        else:
            saved.save(replace(maker.view.step, gauge=turn.gauge), maker.view.entries())
            turn = turn_of(maker.view)
            # A caller who stores the view goes on from this one.
            stored = Turn(snapshot(result.messages), turn.sizes, turn.gauge, len(turn.sizes), turn.opening)
            self._memory.add(turn, replace(stored, conversation=turn.conversation))
            self.last_step = result = replace(result, changed=True)
        if not (result.stats.fits or self._fits(turn)):
            self.changed = bool(turn.stepped)
            stats = replace(result.stats, floor_tokens=settings.room.as_counted(result.stats.floor_tokens or 0))
            raise CeilingOutOfReach(replace(result, stats=stats)) from maker.failure
        return turn

    def _records_in(self, archive: Archive | None) -> Archive:
        return self._records if archive is None else archive

    def _fits(self, turn: Turn) -> bool:
        return turn.gauge.room(self._token_limit).holds(turn.sizes)

    def _read(self, messages: Sequence[Any]) -> Transcript:
        return Transcript(messages, self._settings.format, self._settings.thinking)

    def _measure(self, messages: list[Any]) -> list[Size]:
        """Each message by itself, which may be too much: a provider ignores all before its own summary, for example."""
        format = self._read(messages).format
        return [size_of(format.read(message), self._count) for message in messages]


def _check_model(name: str, model: Advisor | None) -> None:
    if model is not None and not callable(model):
        raise InvalidOption(f"must be a function, not {type(model).__name__}", name)
    if inspect.iscoroutinefunction(model):
        raise InvalidOption("must not be async: use a blocking client, or drive `prepare` yourself", name)
