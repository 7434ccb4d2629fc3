"""What the Compactor needs asked of a model. It does no asking itself, so blocking and async callers can share it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Optional

Advisor = Callable[[list[Any], str], Optional[str]]
Summarizer = Advisor


@dataclass(frozen=True)
class Question:
    """Send `messages` to the agent's model, followed by `prompt` as a user message. The reply's text is the answer."""

    purpose: Literal["advice", "summary"]
    messages: list[Any]
    prompt: str
