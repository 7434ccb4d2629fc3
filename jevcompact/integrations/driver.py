"""What the integrations share: their settings, and one request's way through the Compactor.

Each integration changes only the request, and leaves the framework's history whole. By default a conversation's
archive, which has its steps too, is stored with that history, and every request gets a new Compactor. So the process
remembers nothing: it cannot grow, mix two conversations up, or lose anything in a restart.
"""

from __future__ import annotations

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Collection, Generator, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Optional, TypedDict, TypeVar, Union

from ..archive.reading import RECALL_TOOL, Recalled, recall_with_images
from ..archive.store import Archive
from ..compactor import Compactor, Question
from ..core.errors import CeilingOutOfReach, InvalidOption
from ..formats.base import Thinking
from .prompts import without_giant_prompts

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

KEY = "jevcompact"  # under which a framework stores our data
_OTHER_NAME = "jevcompact__recall"  # which the library also knows as its tool
_PAUSE = "I am pausing the work here."
_log = logging.getLogger("jevcompact")

ModelT = TypeVar("ModelT")
Answerer = Callable[[list[Any], str], Union[Optional[str], Awaitable[Optional[str]]]]


class Settings(TypedDict, total=False):
    """The keyword arguments of every integration. The first five are on unless given as False or None."""

    archive: Archive | bool | None  # a mapping is shared by all conversations
    recall_tool: str | bool | None  # a text is its name
    advisor: object  # a model of the framework's, or an `Answerer`
    summarizer: object
    provider_count: bool | None
    # As for the Compactor:
    keep: float | None
    asker: JevAsker | None
    goal: str | None
    preserve_recent_messages: int | None
    protect_tools: Collection[str]
    count_tokens: Callable[[str], int] | None
    thinking: Thinking


@dataclass(frozen=True)
class Aside(Generic[ModelT]):
    """A request for advice or a summary: the messages, and then the turns, each a role and a text."""

    model: ModelT | None  # None for the agent's own
    messages: list[Any]
    turns: list[tuple[str, str]]


class Driver(Generic[ModelT]):
    """Compacts requests. The integration's `ask` sends an aside, and returns the reply's text if it calls no tool."""

    def __init__(self, token_limit: int, settings: Settings, format: str, model_type: type[Any]) -> None:
        options: dict[str, Any] = dict(settings)
        archive = options.pop("archive", True)
        has_archive = archive is not None and archive is not False
        self._stores_archive = archive is True
        recall_tool = options.pop("recall_tool", True)
        self.offers_recall = bool(recall_tool) and has_archive
        self.recall_name: str = recall_tool if isinstance(recall_tool, str) else RECALL_TOOL["name"]
        self._shared_archive = None if isinstance(archive, bool) else archive
        self._uses_count = options.pop("provider_count", True)
        self._token_limit = token_limit
        self._format = format
        self._model_type = model_type
        self._answerers = {
            "advice": _checked("advisor", options.pop("advisor", True), model_type),
            "summary": _checked("summarizer", options.pop("summarizer", has_archive), model_type),
        }
        if self._answerers["summary"] and not has_archive:
            raise InvalidOption("needs an archive, which keeps the turns that a summary replaces", "summarizer")
        self._new_compactor = partial(Compactor, token_limit, format=format, **options)
        self._shared_compactor = self._new_compactor(archive=self._shared_archive)  # which also checks the options

    def check_tools(self, names: Collection[str]) -> None:
        """`names` are those of the agent's own tools. Of two tools with one name, most frameworks silently drop one."""
        if self.offers_recall and self.recall_name in names:
            raise InvalidOption(
                f"needs another name, such as {_OTHER_NAME!r}: the agent has a {self.recall_name!r}", "recall_tool"
            )

    def recall(self, stored: Archive, arguments: object) -> Recalled:
        """The answer to a call of the recall tool. `stored` is the archive that is stored with the conversation."""
        keywords = arguments if isinstance(arguments, dict) else {}  # recall then says what it takes
        return recall_with_images(self._archive(stored), **keywords)

    def compact(
        self, messages: list[Any], input_tokens: int | None, stored: Archive, ask: Callable[[Aside[ModelT]], str]
    ) -> list[Any]:
        """The messages to send."""
        preparing = self._prepare(messages, input_tokens, stored)
        outcome = _resume(preparing.send, None)
        while isinstance(outcome, Question):
            try:
                reply = self._answer(outcome, ask)
            except Exception as error:
                outcome = _resume(preparing.throw, error)
            else:
                outcome = _resume(preparing.send, reply)
        return outcome

    async def acompact(
        self,
        messages: list[Any],
        input_tokens: int | None,
        stored: Archive,
        ask: Callable[[Aside[ModelT]], Awaitable[str]],
    ) -> list[Any]:
        """The messages to send. The Compactor works in a thread, but holds none while a model answers."""
        preparing = self._prepare(messages, input_tokens, stored)
        outcome = await asyncio.to_thread(_resume, preparing.send, None)
        while isinstance(outcome, Question):
            try:
                reply = await self._aanswer(outcome, ask)
            except Exception as error:
                outcome = await asyncio.to_thread(_resume, preparing.throw, error)
            else:
                outcome = await asyncio.to_thread(_resume, preparing.send, reply)
        return outcome

    def _prepare(
        self, messages: list[Any], input_tokens: int | None, stored: Archive
    ) -> Generator[Question, str | None, list[Any]]:
        if self._answerers["summary"]:  # only then may the user's words be replaced
            messages = without_giant_prompts(messages, self._format, self._token_limit, self._archive(stored))
        compactor = self._new_compactor(archive=stored) if self._stores_archive else self._shared_compactor
        count = input_tokens if self._uses_count else None
        advise, summarize = bool(self._answerers["advice"]), bool(self._answerers["summary"])
        return (yield from compactor.prepare(messages, count, advise=advise, summarize=summarize))

    def _archive(self, stored: Archive) -> Archive:
        return stored if self._shared_archive is None else self._shared_archive

    def _answer(self, question: Question, ask: Callable[[Aside[ModelT]], str]) -> Any:
        answerer = self._answerers[question.purpose]
        if self._is_model(answerer):
            first, second = _asides(question, answerer)
            return ask(first) or ask(second)
        reply = answerer(question.messages, question.prompt)
        return asyncio.run(reply) if inspect.iscoroutine(reply) else reply

    async def _aanswer(self, question: Question, ask: Callable[[Aside[ModelT]], Awaitable[str]]) -> Any:
        answerer = self._answerers[question.purpose]
        if self._is_model(answerer):
            first, second = _asides(question, answerer)
            return await ask(first) or await ask(second)
        reply = await asyncio.to_thread(answerer, question.messages, question.prompt)
        return await reply if inspect.isawaitable(reply) else reply

    def _is_model(self, answerer: object) -> bool:
        return answerer is True or isinstance(answerer, self._model_type)


def _checked(option: str, answerer: Any, model_type: type[Any]) -> Any:
    if answerer is None or isinstance(answerer, (bool, model_type)) or callable(answerer):
        return answerer
    raise InvalidOption(f"must be a {model_type.__name__}, a function or False, not {type(answerer).__name__}", option)


def _asides(question: Question, answerer: Any) -> tuple[Aside[Any], Aside[Any]]:
    """The request, and another to try if it gets no words.

    Asked straight after tool results, a model may reply with nothing, or go on with its calls. A turn of its own in
    between ends the round. That is not the first choice, because some providers want their reasoning in every turn.
    """
    model = None if answerer is True else answerer
    prompt = ("user", question.prompt)
    return Aside(model, question.messages, [prompt]), Aside(model, question.messages, [("assistant", _PAUSE), prompt])


def _resume(method: Callable[[Any], Question], value: object) -> Question | list[Any]:
    """The Compactor's next question, or else the messages to send."""
    try:
        return method(value)
    except StopIteration as finished:
        view: list[Any] = finished.value
        return view
    except CeilingOutOfReach as error:
        # A stored conversation would raise again on every later request, and the model's window may well have room.
        # The error's own figure is left out: it errs high on purpose, so it is not the request's size.
        failure = error.__cause__
        reason = f"the summarizer failed ({type(failure).__name__}: {failure})" if failure else "no more can be removed"
        _log.warning("Sending a request that may be over the token limit: %s", reason)
        return list(error.result.messages)


def entries_in(all_metadata: Iterable[Mapping[str, Any] | None]) -> dict[str, str]:
    """The archive's entries that the metadata of a conversation's messages holds."""
    archive: dict[str, str] = {}
    for metadata in all_metadata:
        archive.update((metadata or {}).get(KEY) or {})
    return archive
