"""One module a format. Each patches the caller's own objects, and none regenerates them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.errors import InvalidOption
from .anthropic import Anthropic
from .base import Format
from .claude_code import ClaudeCode
from .codex import Codex
from .langchain import LangChain
from .openai_chat import OpenAIChat
from .openai_responses import OpenAIResponses
from .plain import Plain

LOGS = (Codex(), ClaudeCode())
FORMATS = {each.name: each for each in (Plain(), *LOGS, LangChain(), OpenAIResponses(), Anthropic(), OpenAIChat())}


def find_format(items: Sequence[Any], wanted: str | Format | None = None) -> Format:
    """The named format, or the one that claims the first distinctive item."""
    if isinstance(wanted, Format):
        return wanted
    found = next((each for item in items for each in FORMATS.values() if each.claims(item)), None)
    if wanted is None:
        return found or FORMATS["openai-chat"]  # with no calls, the providers' messages are alike
    if not isinstance(wanted, str) or wanted not in FORMATS:
        raise InvalidOption(f"format must be one of {', '.join(FORMATS)}, not {wanted!r}")
    if found and not any(map(FORMATS[wanted].claims, items)):
        raise InvalidOption(f"format is {wanted}, but the messages are {found.name}")
    return FORMATS[wanted]
