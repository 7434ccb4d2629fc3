"""An asker for tests."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .questions import Questions


class ScriptedAsker:
    """Answers by question name, such as `{"call_t1": 0.9, "result_t1": 0.1}`, and records what it was sent."""

    def __init__(self, answers: Mapping[str, float] | None = None, default: float = 1.0) -> None:
        self.answers, self.default = answers or {}, default
        self.requests: list[tuple[dict[str, Any], Questions]] = []

    def ask(self, state: dict[str, Any], questions: Questions) -> dict[str, Any]:
        self.requests.append((state, questions))
        return {"answers": {name: {"noul": self.answers.get(name, self.default)} for name in questions}}
