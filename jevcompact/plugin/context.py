"""How full the context is, and how full it may be without starting another compaction.

There are two scales. The host counts the whole context, with its system prompt, tools and thinking. We estimate the
conversation alone, and our estimate runs high. A saving is carried from one scale to the other as a share.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..core.tokens import entry_tokens
from ..pipeline import Compaction


@dataclass(frozen=True)
class Fill:
    """The context before a compaction. Sizes are in the host's tokens, except `estimate`."""

    before: int
    trigger: float  # a context of this size starts a compaction; infinite if the host names none
    conversation: int  # the part of `before` that we can see
    estimate: int  # that same part, in our tokens
    is_counted: bool  # `before` comes from the host's count, and not from our estimate

    @property
    def is_known_to_be_full(self) -> bool:
        return self.is_counted and self.before >= self.trigger

    def after(self, estimate: int) -> int:
        """The size of the context once our estimate of the conversation has fallen to `estimate`."""
        saving = self.conversation * (self.estimate - estimate) // max(self.estimate, 1)
        return self.before - saving

    def is_under_trigger(self, estimate: int) -> bool:
        return self.after(estimate) < self.trigger

    def ceiling(self) -> int:
        """The largest estimate that leaves the context under the trigger, which must be finite. At least 1."""
        saving = math.floor(self.before - self.trigger) + 1
        estimated_saving = math.ceil(saving * self.estimate / max(self.conversation, 1))
        return max(self.estimate - estimated_saving, 1)


def fill_of(context: Mapping[str, Any], compaction: Compaction, compact_at_percent: float, is_subagent: bool) -> Fill:
    """`context` is the host's account of the main conversation. A subagent is taken to have the same overhead."""
    breakdown = context.get("breakdown") or {}
    overhead = 0
    for row in breakdown.get("categories", ()):
        if row.get("kind") == "used" and row.get("id") != "messages":
            overhead += row["tokens"]

    trigger = breakdown.get("autoCompactThreshold") or math.inf
    if not is_subagent:
        window = context.get("window") or math.inf
        trigger = min(trigger, window * compact_at_percent / 100)

    estimate = sum(entry_tokens(entry, compaction.count) for entry in compaction.entries)
    is_counted = bool(context.get("tokens")) and not is_subagent
    if is_counted:
        before = context["tokens"] + _unsent_tokens(compaction)
    else:
        # There is no count for a subagent, or straight after a compaction. Our estimate alone must not get calls
        # dropped, so we take it that the last request was no larger than the trigger, as it started no compaction.
        before = int(min(overhead + estimate, trigger + _unsent_tokens(compaction)))

    # What the host counts beyond our estimate, such as thinking, is out of our sight and stays.
    conversation = min(max(before - overhead, 0), estimate)
    return Fill(before, trigger, conversation, estimate, is_counted)


def _unsent_tokens(compaction: Compaction) -> int:
    """What came after the model's last reply. The host's count is that of the last request, and lacks it."""
    tokens = 0
    for entry in reversed(compaction.entries):
        if entry.role == "assistant":
            break
        tokens += entry_tokens(entry, compaction.count)
    return tokens
