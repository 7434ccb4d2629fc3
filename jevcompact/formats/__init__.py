"""The transcript formats, one module each, and how to find the one that some messages are in.

A format's module is imported only when it is needed, so a vendored copy may leave out those that it does not use.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from ..core.errors import InvalidOption, InvalidTranscript
from .base import Format
from .unknown import sign_of_unknown_format

# Each format's name and class, in the order in which they are offered an item. The module is named after the format.
FORMATS = {
    "plain": "Plain",
    "codex": "Codex",
    "claude-code": "ClaudeCode",
    "langchain": "LangChain",
    "pydantic-ai": "PydanticAI",
    "openai-responses": "OpenAIResponses",
    "anthropic": "Anthropic",
    "openai-chat": "OpenAIChat",
    "bedrock": "Bedrock",
    "google-genai": "GoogleGenAI",
}
_LOGS = ("codex", "claude-code")
_READ_ROLE_AND_CONTENT = ("openai-chat", "anthropic", "openai-responses", "langchain")


def find_format(items: Sequence[Any], wanted: str | Format | None = None) -> Format:
    """The format that the caller asked for, or else the one that claims the first distinctive item."""
    if isinstance(wanted, Format):
        return wanted
    if wanted is None:
        return _claimant(items) or _format_without_calls(items)
    named = _load(wanted) if isinstance(wanted, str) and wanted in FORMATS else None
    if named is None:
        raise InvalidOption(f"must be one of {format_names()}, or an instance of a Format, not {wanted!r}", "format")
    if not any(map(named.claims, items)):
        if other := _claimant(items):
            raise InvalidOption(f"is {wanted}, but the messages are {other.name}", "format")
        refuse_unknown_format(items)
    return named


def is_log_row(item: Any) -> bool:
    """Whether the item is a row of a coding agent's session log."""
    return any(log.claims(item) for log in _installed(_LOGS))


def format_names() -> str:
    """The formats that this copy of the package has, for an error message."""
    return ", ".join(sorted(each.name for each in _installed(tuple(FORMATS))))


def refuse_unknown_format(items: Sequence[Any], sign_in: Callable[[Any], str] = sign_of_unknown_format) -> None:
    for index, item in enumerate(items):
        if sign := sign_in(item):
            raise InvalidTranscript(f"this format is not supported: {sign}. The formats are {format_names()}", index)


def _claimant(items: Sequence[Any]) -> Format | None:
    formats = _installed(tuple(FORMATS))
    for item in items:
        for each in formats:
            if each.claims(item):
                return each
    return None


def _format_without_calls(items: Sequence[Any]) -> Format:
    """Until the first call, several providers' messages look alike, and any of their formats will do."""
    refuse_unknown_format(items)
    return _installed((*_READ_ROLE_AND_CONTENT, *FORMATS))[0]


@cache
def _installed(names: tuple[str, ...]) -> list[Format]:
    return [found for name in names if (found := _load(name))]


@cache
def _load(name: str) -> Format | None:
    """The format, or None if its module, or one that it builds on, was left out."""
    try:
        module = import_module("." + name.replace("-", "_"), __name__)
    except ModuleNotFoundError:
        return None
    found: Format = getattr(module, FORMATS[name])()
    return found
