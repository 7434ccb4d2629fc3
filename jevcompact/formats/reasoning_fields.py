"""Reasoning that Chat servers and gateways put in fields of their own, beside a message's content."""

from __future__ import annotations

from typing import Any

from ..core.model import Entry
from .content import signature_of
from .opaque import add_thinking
from .records import ABSENT, get, get_list, get_text
from .thinking import judge_thinking

_AS_TEXT = ("reasoning", "reasoning_content", "thinking")  # vLLM and OpenRouter, DeepSeek, Ollama
_AS_BLOCKS = ("thinking_blocks", "reasoning_details")  # LiteLLM, OpenRouter
REASONING_FIELDS = (*_AS_TEXT, *_AS_BLOCKS)


def read_reasoning(entry: Entry, fields: Any, model: str) -> None:
    """Count all of it, since all of it is sent, and judge what may be Claude's."""
    for key in _AS_TEXT:
        reasoning = get(fields, key)
        if not reasoning:
            continue
        if isinstance(reasoning, str):
            entry.aside += reasoning
            entry.thinking_blocks += 1
        else:
            add_thinking(entry, get(reasoning, "summary"), signature_of(reasoning))
    for key in _AS_BLOCKS:
        for block in get_list(fields, key):
            text = get(block, "thinking") or get(block, "text") or get(block, "summary")
            add_thinking(entry, text, signature_of(block))
            if _may_be_claudes(key, block):
                judge_thinking(entry, model, signature_of(block))


def without_claudes_blocks(fields: Any) -> dict[str, Any]:
    """The changes, for `updated`, that remove Claude's thinking."""
    changes = {}
    for key in _AS_BLOCKS:
        blocks = get_list(fields, key)
        others = [block for block in blocks if not _may_be_claudes(key, block)]
        if len(others) < len(blocks):
            changes[key] = others or ABSENT
    return changes


def signs_its_calls(fields: Any) -> bool:
    """Whether Gemini's signature, or a gateway's copy of one, goes with the calls of this message."""
    if any(not _may_be_claudes("reasoning_details", block) for block in get_list(fields, "reasoning_details")):
        return True
    return any(get(call, "extra_content") for call in get_list(fields, "tool_calls"))


def _may_be_claudes(key: str, block: Any) -> bool:
    if key == "thinking_blocks":
        return True
    if maker := get_text(block, "format").removeprefix("unknown"):
        return maker.startswith("anthropic")
    return bool(get(block, "signature"))
