"""What the Compactor needs asked of a model. It does no asking itself, so blocking and async callers can share it."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Optional, TypeVar

T = TypeVar("T")

Advisor = Callable[[list[Any], str], Optional[str]]
Summarizer = Advisor


@dataclass(frozen=True)
class Question:
    """Send `messages` to the agent's model, followed by `prompt` as a user message. The reply's text is the answer."""

    purpose: Literal["advice", "summary"]
    messages: list[Any]
    prompt: str


Asking = Generator[Question, Optional[str], T]


def ask(question: Question) -> Asking[str]:
    reply = yield question
    if not isinstance(reply, str) or not reply.strip():
        raise ValueError(f"the {question.purpose} must be some text, not {reply!r:.60}")
    return reply


def answer_all(asking: Asking[T], models: Mapping[str, Advisor]) -> T:
    """Put each question to the model for its purpose."""
    try:
        question = next(asking)
        while True:
            try:
                reply = models[question.purpose](question.messages, question.prompt)
            except Exception as error:
                question = asking.throw(error)
            else:
                question = asking.send(reply)
    except StopIteration as finished:
        result: T = finished.value
        return result


def warn_of_no_answer(purpose: str, error: Exception) -> None:
    import logging  # it would slow down the import of the whole package

    logging.getLogger("jevcompact").warning("Going on without %s: %s: %s", purpose, type(error).__name__, error)
