"""An asker for tests."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .questions import Questions


class ScriptedAsker:
    """An asker that answers by question name, and records each state and its questions in `requests`.

    A question that `answers` does not name gets `default`.

    >>> ScriptedAsker({"result_t1": 0.1}).ask({}, {"call_t1": {}, "result_t1": {}})
    {'answers': {'call_t1': {'noul': 1.0}, 'result_t1': {'noul': 0.1}}}
    """

    def __init__(self, answers: Mapping[str, float] | None = None, default: float = 1.0) -> None:
        self.answers = answers or {}
        self.default = default
        self.requests: list[tuple[dict[str, Any], Questions]] = []

    def ask(self, state: dict[str, Any], questions: Questions) -> dict[str, Any]:
        self.requests.append((state, questions))
        return {"answers": {name: {"noul": self.answers.get(name, self.default)} for name in questions}}
