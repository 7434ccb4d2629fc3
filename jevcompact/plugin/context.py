"""How full the context is, and how full it may be without starting another compaction.

There are two scales. The host counts the whole context, with its system prompt and tools. We estimate the
conversation alone, and our estimate runs high. A saving is carried from one scale to the other as a share.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.model import Entry
from ..core.tokens import context_tokens, entry_tokens


@dataclass(frozen=True)
class Fill:
    """The context before a compaction. Sizes are in the host's tokens, except `estimate`."""

    before: int
    trigger: float  # a context of this size starts a compaction; infinite if the host names none
    conversation: int  # the part of `before` that we can see
    estimate: int  # that same part, in our tokens
    is_a_guess: bool  # only our estimate says whether the context is full

    @property
    def is_full(self) -> bool:
        return self.before >= self.trigger

    @property
    def is_known_to_be_full(self) -> bool:
        return self.is_full and not self.is_a_guess

    def after(self, estimate: int) -> int:
        """The size of the context once our estimate of the conversation has fallen to `estimate`."""
        saving = self.conversation * (self.estimate - estimate) // max(self.estimate, 1)
        return self.before - saving

    def token_limit(self) -> int:
        """The largest estimate that brings a full context under the trigger. At least 1."""
        saving = math.floor(self.before - self.trigger) + 1
        estimated_saving = math.ceil(saving * self.estimate / max(self.conversation, 1))
        return max(self.estimate - estimated_saving, 1)


def fill_of(
    event: Mapping[str, Any], context: Mapping[str, Any], entries: Sequence[Entry], compact_at_percent: float
) -> Fill:
    """`context` is the host's account of the main conversation. A subagent is taken to have the same overhead."""
    is_subagent = bool(event.get("agentId"))
    is_typed = event["trigger"] == "manual"  # the shim gives its own /compact another trigger
    breakdown = context.get("breakdown") or {}
    overhead = 0
    for row in breakdown.get("categories", ()):
        if row.get("kind") == "used" and row.get("id") != "messages":
            overhead += row["tokens"]

    trigger = breakdown.get("autoCompactThreshold") or math.inf
    if not is_subagent:
        window = context.get("window") or math.inf
        trigger = min(trigger, window * compact_at_percent / 100)

    estimate = sum(entry_tokens(entry, context_tokens) for entry in entries)
    is_counted = bool(context.get("tokens")) and not is_subagent
    if is_counted:
        before = context["tokens"] + _unsent_tokens(entries)
    else:
        # There is no count for a subagent, or straight after a compaction. Our estimate runs high, but the last
        # request can have been no larger than the trigger, as it started no compaction.
        before = int(min(overhead + estimate, trigger + _unsent_tokens(entries)))
    if not is_typed:
        trigger = min(trigger, before)  # the host found it full, as in a subagent whose window is smaller

    # What the host counts beyond our estimate, such as attachments, is out of our sight and stays.
    conversation = min(max(before - overhead, 0), estimate)
    return Fill(before, trigger, conversation, estimate, is_a_guess=is_typed and not is_counted)


def _unsent_tokens(entries: Sequence[Entry]) -> int:
    """What came after the model's last reply. The host's count is that of the last request, and lacks it."""
    tokens = 0
    for entry in reversed(entries):
        if entry.role == "assistant":
            break
        tokens += entry_tokens(entry, context_tokens)
    return tokens
