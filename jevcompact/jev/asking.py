"""Putting questions to an asker: side by side, with checked answers, and again if a request is too long."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ..core.edits import Usage
from ..core.errors import JevResponseError, JevTooLongError
from ..core.options import is_number
from .fitting import fit
from .log import log
from .pool import called_off, run_all
from .questions import Questions
from .state import FittedState, History

_SMALLER_SHARES = (0.7, 0.45, 0.25)  # of the first state's size, when the server counts more tokens than we did

Answers = dict[str, float]


class JevAsker(Protocol):
    """Anything that answers yes/no questions about a state, as `JevClient` and `ScriptedAsker` do."""

    def ask(self, state: dict[str, Any], questions: Questions) -> Mapping[str, Any]:
        """Return `{"answers": {name: {"noul": 0.9}}}` for every question. Called from several threads."""


@dataclass(frozen=True)
class Inquiry:
    """Questions about one history. Each batch of them is sent with `fitted`, the state that shows that history."""

    history: History
    fitted: FittedState
    batches: list[Questions]


def ask_all(asker: JevAsker, inquiries: Sequence[Inquiry]) -> tuple[Answers, Usage]:
    """Every question's answer, by name. If a single question is too long, start again with smaller states (ASK-7)."""
    first_tokens = _largest_state(inquiries).tokens
    targets = [int(first_tokens * share) for share in _SMALLER_SHARES]
    while True:
        try:
            return _ask_once(asker, inquiries)
        except JevTooLongError:
            refused_tokens = _largest_state(inquiries).tokens
            target = next((target for target in targets if target < refused_tokens), refused_tokens)
            inquiries = [_shrunk(inquiry, target) for inquiry in inquiries]
            tokens = _largest_state(inquiries).tokens
            if tokens >= refused_tokens:
                raise
            log.warning("a state of %d tokens is too long for Jev; asking again with %d", refused_tokens, tokens)


def _largest_state(inquiries: Sequence[Inquiry]) -> FittedState:
    return max((inquiry.fitted for inquiry in inquiries), key=lambda fitted: fitted.tokens)


def _shrunk(inquiry: Inquiry, target: int) -> Inquiry:
    if inquiry.fitted.tokens <= target:
        return inquiry
    return replace(inquiry, fitted=fit(inquiry.history, target))


def _ask_once(asker: JevAsker, inquiries: Sequence[Inquiry]) -> tuple[Answers, Usage]:
    requests = [(inquiry.fitted.state, batch) for inquiry in inquiries for batch in inquiry.batches]
    answers: Answers = {}
    answered = 0
    for replies in run_all(lambda request: _ask_batch(asker, *request), requests):
        for reply in replies:
            answers.update(reply)
            answered += 1
    largest = _largest_state(inquiries)
    return answers, Usage(largest.tokens, largest.stage, answered)


def _ask_batch(asker: JevAsker, state: dict[str, Any], questions: Questions) -> list[Answers]:
    """The answers of each request that the batch took. One that is too long is asked in halves (ASK-6)."""
    if called_off().is_set():
        return []
    try:
        return [_checked_answers(asker.ask(state, questions), questions)]
    except JevTooLongError:
        if len(questions) == 1:
            raise
    log.warning("a request with %d questions is too long for Jev; asking in two halves", len(questions))
    items = list(questions.items())
    half = len(items) // 2
    return _ask_batch(asker, state, dict(items[:half])) + _ask_batch(asker, state, dict(items[half:]))


def _checked_answers(reply: object, questions: Questions) -> Answers:
    """ASK-5."""
    answers = reply.get("answers") if isinstance(reply, Mapping) else None
    if not isinstance(answers, Mapping):
        raise JevResponseError("Jev's reply has no `answers` object")
    checked = {}
    for name in questions:
        answer = answers.get(name)
        value: Any = answer.get("noul") if isinstance(answer, (dict, Mapping)) else None  # dict is the quick test
        if not is_number(value, 0, 1):
            found = value if isinstance(value, (int, float)) else "missing or not a number"
            raise JevResponseError(f"Jev's answer to {name} must be from 0 to 1, but is {found}")
        checked[name] = float(value)
    return checked
