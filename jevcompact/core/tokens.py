"""The size of a transcript in the agent's context, with no tokenizer."""

from __future__ import annotations

from collections.abc import Callable

from .model import Entry

IMAGE_TOKENS = 1600  # about the most that providers charge for one image
_TOKENS_PER_TEXT = 4  # not for each item, so that a conversation counts the same however a format splits it
_TOKENS_PER_CALL_HALF = 59  # the id and envelope of a use, or of a result
_CHEAP = b"abcdefghijklmnopqrstuvwxyz " + bytes(range(128, 256))


def context_tokens(text: str) -> int:
    """Estimate the tokens that `text` takes in the agent's context. It errs high: docs/benchmarks.md says how far."""
    data = text.encode("utf-8", "replace")
    return (33 * len(data) + 55 * len(data.translate(None, _CHEAP)) + 99) // 100


def entry_chars(entry: Entry) -> int:
    chars = len(entry.text)
    for use in entry.uses:
        chars += len(use.input_json)
    for output in entry.outputs:
        chars += len(output.text)
    return chars


def entry_tokens(entry: Entry, count: Callable[[str], int]) -> int:
    """What an entry costs in the agent's context."""
    if not entry.role:
        return 0
    tokens = entry.opaque_tokens
    if entry.text:
        tokens += _TOKENS_PER_TEXT + count(entry.text)
    if entry.aside:
        tokens += count(entry.aside)
    for use in entry.uses:
        tokens += _TOKENS_PER_CALL_HALF + count(use.input_json)
    for output in entry.outputs:
        tokens += _TOKENS_PER_CALL_HALF + count(output.text) + IMAGE_TOKENS * output.images
    return tokens
