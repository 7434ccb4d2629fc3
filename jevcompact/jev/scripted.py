"""An asker for tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .questions import Questions


@dataclass
class ScriptedAsker:
    """Answers by question name, such as `{"call_t1": 0.9, "result_t1": 0.1}`, and records what it was sent."""

    answers: Mapping[str, float] = field(default_factory=dict)
    default: float = 1.0
    requests: list[tuple[dict[str, Any], Questions]] = field(default_factory=list, repr=False)

    def ask(self, state: dict[str, Any], questions: Questions) -> dict[str, Any]:
        self.requests.append((state, questions))
        return {"answers": {name: {"noul": self.answers.get(name, self.default)} for name in questions}}
