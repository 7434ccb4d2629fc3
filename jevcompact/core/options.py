"""The options of both rules, with their defaults. They are checked as they are made."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

from .errors import InvalidOption


@dataclass(frozen=True)
class CompactOptions:
    """Options of the threshold rule.

    goal: What the work is for. By default, the last three prompts.
    keep_threshold: An answer of at least this means keep.
    preserve_recent_messages: How many of the newest messages are never touched.
    max_state_tokens: The size of the history that Jev sees.
    max_request_tokens: The size of one request.
    truncate_head_chars: What stays of a dropped result.
    protect_tools: Names or shell-style patterns of tools whose calls stay whole.
    """

    goal: str | None = None
    keep_threshold: float = 0.5
    preserve_recent_messages: int = 6
    max_state_tokens: int = 25_000
    max_request_tokens: int = 30_000
    truncate_head_chars: int = 300
    protect_tools: Collection[str] = ()

    def __post_init__(self) -> None:
        _check_shared(self)
        check_number("keep_threshold", self.keep_threshold, 0, 1)
        check_count("max_state_tokens", self.max_state_tokens, 1)
        check_count("max_request_tokens", self.max_request_tokens, 1)
        check_count("truncate_head_chars", self.truncate_head_chars, 0)


@dataclass(frozen=True)
class BudgetOptions:
    """Options of the budget rule. `compact_to_budget` explains them."""

    keep: float | None = None
    token_limit: int | None = None
    goal: str | None = CompactOptions.goal
    preserve_recent_messages: int = CompactOptions.preserve_recent_messages
    protect_tools: Collection[str] = CompactOptions.protect_tools

    def __post_init__(self) -> None:
        _check_shared(self)
        if self.keep is not None:
            check_number("keep", self.keep, 0, 1)
        if self.token_limit is not None:
            check_count("token_limit", self.token_limit, 1)


def is_number(value: object, low: float, high: float = math.inf) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool) and low <= value <= high


def check_number(name: str, value: object, low: float, high: float) -> None:
    if not is_number(value, low, high):
        raise InvalidOption(f"must be a number from {low} to {high}, not {value!r}", name)


def check_count(name: str, value: object, low: int) -> None:
    if not isinstance(value, int) or not is_number(value, low):
        raise InvalidOption(f"must be a whole number, {low} or more, not {value!r}", name)


def check_text(name: str, value: object) -> None:
    if value is not None and not isinstance(value, str):
        raise InvalidOption(f"must be a string, not {type(value).__name__}", name)


def _check_shared(options: CompactOptions | BudgetOptions) -> None:
    check_text("goal", options.goal)
    check_count("preserve_recent_messages", options.preserve_recent_messages, 0)
    tools = options.protect_tools
    if isinstance(tools, str) or not isinstance(tools, Collection) or not all(isinstance(tool, str) for tool in tools):
        raise InvalidOption(f"must be a list of tool names or patterns, not {tools!r}", "protect_tools")
