"""The `Compactor`, which keeps an agent's history under a ceiling and changes its start as rarely as it can.

Theory of operation
-------------------
The *history* is what the caller passes, and the *view* is what goes to the model. A *step* is one compaction of the
view, taken when it is over the ceiling. Between steps the view only grows at its end, so the prompt cache holds.

Many callers do not store the view, and pass the full history again. So each step is remembered with the length that
the history had, and the view is always

    what the newest step left of the history up to that length + the later messages, untouched

This keeps signed thinking right too. Thinking that a step removed is in the first part, and stays removed. Thinking
that came later was signed over that first part, and stays.

On each turn a remembered step meets one of three fates:

- Its messages are as they were: what it left is used again, and nothing is read.
- They differ, but the calls that it edited do not, as when a cache mark has moved: its edits are made again.
- The history is shorter, or one of those calls differs: it is forgotten, with all later steps. After a rewind, that
  gives the view that the model had at the time. A caller who stores the view ends up here too, and needs no memory.

Forgetting is safe, because a view that needed the step is over the ceiling without it, and takes a new one.
"""

from __future__ import annotations

import inspect
from collections import ChainMap
from collections.abc import Callable, Collection, Generator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..archive.store import Archive
from ..core.edits import Edit, Edits
from ..core.errors import CeilingOutOfReach, InputError, InvalidAdvice, InvalidOption
from ..core.model import ToolCall
from ..core.options import BudgetOptions, check_count
from ..core.result import CompactResult, MessageT
from ..core.snapshots import count_unchanged, snapshot
from ..core.tokens import entry_tokens
from ..formats.base import REMOVED, Format, Thinking
from ..pipeline import Compaction, Outcome
from .questions import Advisor, Question, Summarizer

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

_EditsByContent = dict[tuple[Any, ...], Edit]


class Compactor:
    """Keeps one conversation under `token_limit`. Call it before every request, and send what it returns.

    >>> compactor = Compactor(token_limit=100_000)
    >>> compactor([{"role": "user", "content": "Fix the build."}])
    [{'role': 'user', 'content': 'Fix the build.'}]

    Store the returned list as the history, or pass the full history each time: the model gets the same either way.
    Sharing one among threads or conversations is safe, but it remembers only the conversation that it saw last.

    Args:
        token_limit: The ceiling on the tokens of the messages.
        advisor: `advisor(messages, prompt)` sends the messages, followed by the prompt, to the agent's own model, and
            returns the reply's text. It is called only for a step. If it raises or its reply is unusable, a warning
            is logged and the step is taken without advice.
        keep, archive, asker, goal, preserve_recent_messages, protect_tools, count_tokens, format, thinking: As for
            `compact_to_budget`.

    Attributes:
        changed: Whether the last call returned other messages than it was given.
        last_step: The `CompactResult` of the newest step, or None before the first.
    """

    def __init__(
        self,
        token_limit: int,
        *,
        advisor: Advisor | None = None,
        summarizer: Summarizer | None = None,
        keep: float = BudgetOptions.keep,
        archive: Archive | None = None,
        asker: JevAsker | None = None,
        goal: str | None = BudgetOptions.goal,
        preserve_recent_messages: int = BudgetOptions.preserve_recent_messages,
        protect_tools: Collection[str] = BudgetOptions.protect_tools,
        count_tokens: Callable[[str], int] | None = None,
        format: str | Format | None = None,
        thinking: Thinking = "auto",
    ) -> None:
        check_count("token_limit", token_limit, 1)
        _check_advisor(advisor)
        self.changed = False
        self.last_step: CompactResult[Any] | None = None
        self._token_limit = token_limit
        self._advisor = advisor
        self._summarizer = summarizer
        self._archive = archive
        self._asker = asker
        self._count_tokens = count_tokens
        self._format = format
        self._thinking = thinking
        self._options = BudgetOptions(keep, token_limit, goal, preserve_recent_messages, protect_tools)
        # These two are replaced whole, and checked against the messages before use, so threads need no lock.
        self._steps: list[_Step] = []
        self._tally = _Tally([], [0])
        self._read([]).run(asker, archive=archive)  # a bad option fails now, and not at the first step

    def __call__(self, messages: Sequence[MessageT], input_tokens: int | None = None) -> list[MessageT]:
        """The messages to send, as a new list. Those that no step has edited are the caller's own objects.

        Raises:
            CeilingOutOfReach: What may not be removed is over the ceiling. Its `result` is the best there is.
            InvalidTranscript: A message is malformed, or the format is unknown.
            ArchiveError: The archive could not be written. Nothing was removed.
        """
        models = {"advice": self._advisor, "summary": self._summarizer}
        preparing = self.prepare(messages, input_tokens, advise=bool(self._advisor), summarize=bool(self._summarizer))
        try:
            question = next(preparing)
            while True:
                model = models[question.purpose]
                assert model is not None
                try:
                    reply = model(question.messages, question.prompt)
                except Exception as error:
                    question = preparing.throw(error)
                else:
                    question = preparing.send(reply)
        except StopIteration as finished:
            view: list[MessageT] = finished.value
            return view

    def prepare(
        self,
        messages: Sequence[MessageT],
        input_tokens: int | None = None,
        *,
        advise: bool = False,
        summarize: bool = False,
        archive: Archive | None = None,
    ) -> Generator[Question, str | None, list[MessageT]]:
        """A call with the asking left to you: send each `Question` the reply's text, or throw in the failure."""
        archive = self._archive if archive is None else archive
        history = list(messages if isinstance(messages, (list, tuple)) else self._read(messages).transcript.items)
        steps = self._steps_that_hold(history)
        view = _view(steps, history)
        tally = self._counted(view, history, self._tally)

        result = None
        if tally.totals[-1] > self._token_limit:
            compaction = self._read(view)
            outcome = yield from self._compact(compaction, view, advise, archive)
            result = outcome.result
            if outcome.edits:
                edits = _by_content(compaction.calls, outcome.edits)
                steps = [*steps, _new_step(steps, history, edits, outcome.rebuilt.items)]
                view = result.messages.copy()
                tally = self._counted(view, history, tally)
                self.last_step = result
            tally.totals[-1] = result.stats.tokens_after

        self._steps, self._tally = steps, tally
        self.changed = bool(steps)
        if result is not None and not result.stats.fits:
            raise CeilingOutOfReach(result)
        return view

    def _read(self, messages: Sequence[Any]) -> Compaction:
        return Compaction(messages, self._options, self._format, self._thinking, self._count_tokens)

    def _steps_that_hold(self, history: list[Any]) -> list[_Step]:
        """The remembered steps that still apply to this history."""
        remembered, last_view = self._steps, self._tally.snapshots
        if remembered and count_unchanged(last_view, history) == len(last_view):
            return []  # the caller has stored the view, so the edits are already in it
        steps: list[_Step] = []
        for step in remembered:
            if step.originals != history[_length(steps) : step.length]:
                break
            steps.append(step)
        # The caller has had our edited messages in hand, and may have put marks on them.
        while steps and steps[-1].replacement_snapshots != list(steps[-1].replacements.values()):
            steps.pop()

        for step in remembered[len(steps) :]:
            repeated = self._repeat(step, steps, history)
            if repeated is None:
                break
            steps.append(repeated)
        return steps

    def _repeat(self, step: _Step, earlier: list[_Step], history: list[Any]) -> _Step | None:
        """The step's edits made on the messages as they are now, or None if one of them no longer applies."""
        if len(history) < step.length:
            return None
        covered = history[: step.length]
        compaction = self._read(_view(earlier, covered))
        edits = {}
        for call in compaction.calls:
            if (edit := step.edits.get(_content(call))) is not None:
                edits[call.id] = edit
        if len(edits) < len(step.edits):
            return None
        # Later messages can allow a drop, as when a passing reminder at the end closes a round of thinking.
        if not _may_drop(compaction, edits) and not _may_drop(self._read(_view(earlier, history)), edits):
            return None
        return _new_step(earlier, covered, step.edits, compaction.transcript.rebuild(compaction.calls, edits).items)

    def _counted(self, view: list[Any], history: list[Any], known: _Tally) -> _Tally:
        """The view's tally. Only the messages from the first that differs from `known` are read."""
        unchanged = count_unchanged(known.snapshots, view)
        new = view[unchanged:]
        try:
            compaction = self._read(new)
        except InputError:
            compaction = self._read(history)  # so that the error gives the message's place in the caller's list
        snapshots, totals = known.snapshots[:unchanged], known.totals[: unchanged + 1]
        for message in new:
            snapshots.append(snapshot(message))
            totals.append(totals[-1] + entry_tokens(compaction.transcript.format.read(message), compaction.count))
        return _Tally(snapshots, totals)

    def _compact(
        self, compaction: Compaction, view: list[Any], advise: bool, archive: Archive | None
    ) -> Generator[Question, str | None, Outcome]:
        """Compact the view, with advice if it can be had."""
        advice = (yield from self._ask_advisor(compaction, view, archive)) if advise else None
        try:
            return compaction.run(self._asker, advice, archive)
        except InvalidAdvice as error:
            _warn_of_no_advice(error)
            return compaction.run(self._asker, None, archive)

    def _ask_advisor(
        self, compaction: Compaction, view: list[Any], archive: Archive | None
    ) -> Generator[Question, str | None, str | None]:
        prompt = compaction.advice_prompt()
        scratch_archive = None if archive is None else ChainMap({}, archive)
        # A trial run: a ceiling can stay out of reach for many turns, and advice would be paid for on each.
        if not prompt or not compaction.run(archive=scratch_archive).result.stats.fits:
            return None
        try:
            reply = yield Question("advice", view.copy(), prompt)
        except Exception as error:
            # The request is over the ceiling, so the model may refuse it every time. Raising would end the loop.
            _warn_of_no_advice(error)
            return None
        if not isinstance(reply, str):
            _warn_of_no_advice(InvalidAdvice(f"the advisor must return text, not {type(reply).__name__}"))
            return None
        return reply


class _Step(NamedTuple):
    """One compaction, and what it and the steps before it left of the history."""

    length: int  # of the history when the step was taken
    originals: list[Any]  # snapshots of the messages that the history had gained since the step before
    edits: _EditsByContent
    survivors: list[int]  # the indexes in the history of the messages that are left
    replacements: dict[int, Any]  # for those that were edited, by index
    replacement_snapshots: list[Any]


class _Tally(NamedTuple):
    """`totals[n]` is at least the tokens of a view's first n messages.

    Counted one by one, messages can add up to too much: a provider ignores all before its own summary, for example.
    So the last total is set right whenever the whole view has been read.
    """

    snapshots: list[Any]
    totals: list[int]


def _length(steps: list[_Step]) -> int:
    return steps[-1].length if steps else 0


def _view(steps: list[_Step], history: list[Any]) -> list[Any]:
    if not steps:
        return history
    newest = steps[-1]
    return [newest.replacements.get(index, history[index]) for index in newest.survivors] + history[newest.length :]


def _new_step(earlier: list[_Step], history: list[Any], edits: _EditsByContent, rebuilt: list[Any]) -> _Step:
    """`rebuilt` lines up with the view that the earlier steps give of the history."""
    start = _length(earlier)
    indexes = earlier[-1].survivors if earlier else []
    survivors, replacements = [], {}
    for index, message in zip([*indexes, *range(start, len(history))], rebuilt):
        if message is REMOVED:
            continue
        survivors.append(index)
        if message is not history[index]:
            replacements[index] = message
    return _Step(
        length=len(history),
        originals=[snapshot(message) for message in history[start:]],
        edits=edits,
        survivors=survivors,
        replacements=replacements,
        replacement_snapshots=[snapshot(message) for message in replacements.values()],
    )


def _may_drop(compaction: Compaction, edits: Edits) -> bool:
    """Whether the provider lets go all the calls that these edits drop."""
    dropped = {call_id for call_id, edit in edits.items() if edit.drop}
    return all(call.may_drop for call in compaction.calls if call.id in dropped)


def _by_content(calls: Sequence[ToolCall], edits: Edits) -> _EditsByContent:
    return {_content(call): edits[call.id] for call in calls if call.id in edits}


def _content(call: ToolCall) -> tuple[Any, ...]:
    """All that an edit of the call rests on. Its place counts too, since two calls can be alike in all else."""
    place = (call.id, call.call_index, call.result_index)
    use = (call.tool_use_id, call.tool, call.use.input_json)
    result = (call.output.text, call.output.images, call.is_error)
    return (*place, *use, *result, call.held)


def _warn_of_no_advice(error: Exception) -> None:
    import logging  # it would slow down the import of the whole package

    logging.getLogger("jevcompact").warning("Compacting without advice: %s: %s", type(error).__name__, error)


def _check_advisor(advisor: Advisor | None) -> None:
    if advisor is not None and not callable(advisor):
        raise InvalidOption(f"must be a function, not {type(advisor).__name__}", "advisor")
    if inspect.iscoroutinefunction(advisor):
        raise InvalidOption("must not be async: use a blocking client, and call the Compactor in a thread", "advisor")
