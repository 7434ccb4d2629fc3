"""How full the context is, and how full it may be without starting another compaction."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.result import Stats


class Fill(NamedTuple):
    """Estimates, in tokens of the whole context."""

    before: int
    after: int
    trigger: float


def fill_of(context: Mapping[str, Any], stats: Stats, compact_at_percent: float, is_subagent: bool) -> Fill:
    """`context` is the host's account of the main conversation. A subagent is taken to have the same overhead."""
    breakdown = context.get("breakdown") or {}
    rows = breakdown.get("categories", ())
    overhead = sum(row["tokens"] for row in rows if row.get("kind") == "used" and row.get("id") != "messages")
    before = overhead + stats.tokens_before
    trigger = breakdown.get("autoCompactThreshold") or math.inf
    if not is_subagent:
        # The host's figure is exact and counts thinking, but dates from before the newest results.
        before = max(before, context.get("tokens") or 0)
        trigger = min(trigger, (context.get("window") or math.inf) * compact_at_percent / 100)
    return Fill(before, before - (stats.tokens_before - stats.tokens_after), trigger)
