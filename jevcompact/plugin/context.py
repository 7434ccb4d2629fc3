"""How full the context is, and how full it may be without starting another compaction."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from ..core.result import Stats
from ..core.tokens import entry_tokens
from ..pipeline import Compaction


class Fill(NamedTuple):
    """Estimates, in tokens of the whole context."""

    before: int
    after: int
    trigger: float


def fill_of(
    context: Mapping[str, Any], compaction: Compaction, stats: Stats, compact_at_percent: float, is_subagent: bool
) -> Fill:
    """`context` is the host's account of the main conversation. A subagent is taken to have the same overhead."""
    breakdown = context.get("breakdown") or {}
    rows = breakdown.get("categories", ())
    overhead = sum(row["tokens"] for row in rows if row.get("kind") == "used" and row.get("id") != "messages")
    before = overhead + stats.tokens_before
    trigger = breakdown.get("autoCompactThreshold") or math.inf
    if not is_subagent:
        trigger = min(trigger, (context.get("window") or math.inf) * compact_at_percent / 100)
        if counted := context.get("tokens"):  # exact, but from before the newest results
            unsent = takewhile(lambda entry: entry.role != "assistant", reversed(compaction.entries))
            before = counted + sum(entry_tokens(entry, compaction.count) for entry in unsent)
    # Where our estimate runs high, so does its saving. What it misses, such as thinking, stays.
    conversation = min(max(before - overhead, 0), stats.tokens_before)
    saving = conversation * (stats.tokens_before - stats.tokens_after) // max(stats.tokens_before, 1)
    return Fill(before, before - saving, trigger)
