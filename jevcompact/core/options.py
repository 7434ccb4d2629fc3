"""The options of both rules, checked as they are made."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

from .errors import InvalidOption


@dataclass(frozen=True)
class CompactOptions:
    """Options of the threshold rule."""

    goal: str | None = None
    keep_threshold: float = 0.5
    preserve_recent_messages: int = 6
    max_state_tokens: int = 25_000
    max_request_tokens: int = 30_000
    truncate_head_chars: int = 300

    def __post_init__(self) -> None:
        check_text("goal", self.goal)
        check_number("keep_threshold", self.keep_threshold, 0, 1)
        check_count("preserve_recent_messages", self.preserve_recent_messages, 0)
        check_count("max_state_tokens", self.max_state_tokens, 1)
        check_count("max_request_tokens", self.max_request_tokens, 1)
        check_count("truncate_head_chars", self.truncate_head_chars, 0)


@dataclass(frozen=True)
class BudgetOptions:
    """Options of the budget rule."""

    keep: float = 0.3
    token_limit: int | None = None
    goal: str | None = None
    preserve_recent_messages: int = 6
    protect_tools: Collection[str] = ()

    def __post_init__(self) -> None:
        check_number("keep", self.keep, 0, 1)
        if self.token_limit is not None:
            check_count("token_limit", self.token_limit, 1)
        check_text("goal", self.goal)
        check_count("preserve_recent_messages", self.preserve_recent_messages, 0)
        tools = self.protect_tools
        if isinstance(tools, str) or not isinstance(tools, Collection) or not all(isinstance(t, str) for t in tools):
            raise InvalidOption(f"protect_tools must be a list of tool names, not {tools!r}")


def is_number(value: object, low: float, high: float = math.inf) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and low <= value <= high


def check_number(name: str, value: object, low: float, high: float) -> None:
    if not is_number(value, low, high):
        raise InvalidOption(f"{name} must be a number from {low} to {high}, not {value!r}")


def check_count(name: str, value: object, low: int) -> None:
    if not isinstance(value, int) or not is_number(value, low):
        raise InvalidOption(f"{name} must be a whole number, {low} or more, not {value!r}")


def check_text(name: str, value: object) -> None:
    if value is not None and not isinstance(value, str):
        raise InvalidOption(f"{name} must be a string, not {type(value).__name__}")
