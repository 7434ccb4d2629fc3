"""Putting questions to an asker: on a bounded pool, with checked answers, and again if a request is too long."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..core.edits import Usage
from ..core.errors import HistoryTooLarge, JevResponseError, JevTooLongError
from ..core.options import is_number
from .questions import Questions
from .state import FittedState

MAX_THREADS = 4
_STATE_SHARES = (1.0, 0.7, 0.45, 0.25)  # of the first state's size, when the server counts more than we did


class JevAsker(Protocol):
    def ask(self, state: dict[str, Any], questions: Questions) -> Mapping[str, Any]:
        """Return `{"answers": {name: {"noul": 0.9}}}` for every question. Called from several threads."""


class Request(NamedTuple):
    state: FittedState
    questions: Questions


def ask_all(asker: JevAsker, prepare: Callable[[int], Sequence[Request]], limit: int) -> tuple[dict[str, float], Usage]:
    """Every question's answer. `prepare` makes the requests, given a limit on the state's tokens."""
    requests = prepare(limit)
    if not requests:
        return {}, Usage()
    first_size = _largest_state(requests).tokens
    for share in _STATE_SHARES[1:]:
        try:
            return _ask_in_parallel(asker, requests)
        except JevTooLongError as error:
            try:
                requests = prepare(int(first_size * share))
            except HistoryTooLarge:
                raise error from None
    return _ask_in_parallel(asker, requests)


def _largest_state(requests: Sequence[Request]) -> FittedState:
    return max((request.state for request in requests), key=lambda state: state.tokens)


def _ask_in_parallel(asker: JevAsker, requests: Sequence[Request]) -> tuple[dict[str, float], Usage]:
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and offline runs never need it

    failed = threading.Event()

    def ask(state: dict[str, Any], questions: Questions) -> list[dict[str, float]]:
        if failed.is_set():
            return []
        try:
            return [_answers(asker.ask(state, questions), questions)]
        except JevTooLongError:
            if len(questions) == 1:
                raise
        items, half = list(questions.items()), len(questions) // 2
        return ask(state, dict(items[:half])) + ask(state, dict(items[half:]))

    def run(request: Request) -> list[dict[str, float]]:
        try:
            return ask(request.state.state, request.questions)
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(MAX_THREADS - 1) as pool:  # this thread is the other one
        others = pool.map(run, requests[1:])
        replies = run(requests[0]) + [reply for replies in others for reply in replies]
    largest = _largest_state(requests)
    answers = {name: answer for reply in replies for name, answer in reply.items()}
    return answers, Usage(largest.tokens, largest.stage, len(replies))


def _answers(reply: object, questions: Questions) -> dict[str, float]:
    answers = reply.get("answers") if isinstance(reply, Mapping) else None
    if not isinstance(answers, Mapping):
        raise JevResponseError("Jev's reply has no `answers` object")
    checked = {}
    for name in questions:
        answer = answers.get(name)
        value: Any = answer.get("noul") if isinstance(answer, (dict, Mapping)) else None
        if not is_number(value, 0, 1):
            found = value if isinstance(value, (int, float)) else "missing or not a number"
            raise JevResponseError(f"Jev's answer to {name} must be from 0 to 1, but is {found}")
        checked[name] = float(value)
    return checked
