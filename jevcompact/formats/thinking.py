"""What happens to a model's thinking when something before it is edited.

Providers want opposite things. Newer Claude models sign each thinking block over all that precedes it, and refuse the
block after an edit, so it must be dropped. Older Claude models and other makers' models check no such thing, but may
refuse a conversation whose thinking is missing, so it must be kept.

So each block is judged by the model that wrote it. If nothing shows which that was ("auto"), both are satisfied as far
as they can be: the block is dropped after an edit, and otherwise treated as one that must be kept.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

from ..core.model import Entry, Thinking
from .records import get, get_text
from .turns import forbid_dropping

# The first version in each of Claude's families that binds thinking to what precedes it.
_BINDS_FROM = {"opus": (5, 5), "sonnet": (5, 5), "haiku": (5, 5), "fable": (5, 1), "mythos": (5, 1)}
_CLAUDE_VERSION = r"claude-(?:[a-z]+-)?([3-9]|\d\d)(?!\d)(?:[-.](\d\d?)(?!\d))?"
_OTHER_MAKERS = r"deepseek|kimi|moonshot|glm|minimax|qwen|gpt|gemini|gemma|grok|mistral|magistral|llama|mimo"
_UUID_OR_DIGEST = r"[0-9a-fA-F-]{32,64}"  # what servers that imitate Anthropic's sign with


def thinking_for_request(body: Any) -> Thinking:
    """What a request body shows about the model that it is for, or "auto" if nothing."""
    binding = get(get(body, "thinking"), "block_binding")
    if get(binding, "prefix_mismatch_behavior") == "drop_block":
        return "keep"  # the server itself drops what is stale
    return thinking_for_model(get_text(body, "model") or get_text(body, "modelId"))


@lru_cache
def thinking_for_model(model: str) -> Thinking:
    """What the model of this name wants, or "auto" if we do not know the name."""
    model = model.lower()
    version = re.search(_CLAUDE_VERSION, model)
    for family, first_that_binds in _BINDS_FROM.items():
        if version and family in model:
            return "drop" if (int(version[1]), int(version[2] or 0)) >= first_that_binds else "keep"
    if "claude" not in model and re.search(_OTHER_MAKERS, model):
        return "keep"
    return "auto"


def judge_thinking(entry: Entry, model: str, signature: Any) -> None:
    """Record what the writer of one of the entry's thinking blocks wants. `model` is its name, or empty."""
    wanted = thinking_for_model(model)
    if wanted == "auto" and not _may_be_claudes(signature):
        wanted = "keep"
    if entry.thinking_wanted in (None, "keep"):  # the blocks of one message go together
        entry.thinking_wanted = wanted


def _may_be_claudes(signature: Any) -> bool:
    return bool(signature) and not (isinstance(signature, str) and re.fullmatch(_UUID_OR_DIGEST, signature))


def settle_thinking(entries: Sequence[Entry], asked: Thinking) -> None:
    """Apply the caller's choice, and keep what older models need: the thinking that opens the work since the prompt."""
    thinkers = [entry for entry in entries if entry.thinking_wanted]
    if not thinkers:
        return
    if asked != "auto":
        for entry in thinkers:
            entry.thinking_wanted = asked

    prompts = [index for index, entry in enumerate(entries) if entry.role == "user" and not entry.outputs]
    work = [entry for entry in entries[max(prompts, default=-1) + 1 :] if entry.role in ("user", "assistant")]
    reply = list(takewhile(lambda entry: entry.role == "assistant", work))
    if not reply or reply[0].thinking_wanted in (None, "drop"):
        return
    reply[0].is_needed_later = reply[0].thinking_wanted == "keep"
    if not any(entry.text.strip() for entry in reply):
        forbid_dropping([use for entry in reply for use in entry.uses][:1])
    for entry in work:
        if entry.text:
            forbid_dropping(entry.outputs[:1])  # or the text beside them would become a prompt


def valid_parts(parts: Sequence[Any], original: Sequence[Any], is_thinking: Callable[[Any], bool]) -> list[Any]:
    """`parts` without the thinking that follows their first difference from `original`, or that they end in."""
    unchanged = 0
    for part, original_part in zip(parts, original):
        if part is not original_part:
            break
        unchanged += 1
    valid = [part for at, part in enumerate(parts) if at < unchanged or not is_thinking(part)]
    while valid and is_thinking(valid[-1]):
        valid.pop()
    return valid
