"""What the user is told of a compaction: one line for the toast, and every decision for the debug log."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit
from ..core.lists import split_list
from ..core.model import ToolCall
from ..core.result import CompactResult, Decision
from ..core.text import clip, plural
from ..pipeline import Outcome
from .context import Fill

_DECISIONS_PER_LINE = 25  # the host refuses a log line of more than 4,096 characters


def toast(calls: Sequence[ToolCall], outcome: Outcome, rule: str, fill: Fill) -> str:
    stats = outcome.result.stats
    shortened = sum(_is_shortened(call, outcome.edits.get(call.id)) for call in calls)
    share = f"{stats.calls_dropped} of {plural(stats.calls, 'call')}"
    removed = f"moved {share} to a list" if rule == "budget" else f"dropped {share}"
    tokens = f"about {fill.before:,} → {fill.after(stats.tokens_after):,} tokens"
    return f"{removed} and shortened {shortened}, no summary; {tokens}"


def log_lines(result: CompactResult[Any]) -> list[str]:
    stats = result.stats
    lines = [
        f"{plural(stats.calls, 'call')}: {stats.pinned} pinned, {stats.kept} kept, {stats.excerpted} excerpted, "
        f"{stats.results_dropped} truncated, {stats.calls_dropped} dropped; "
        f"{plural(stats.images_removed, 'image')} and {plural(stats.thinking_removed, 'thinking block')} removed; "
        f"{plural(stats.requests, 'request')} to Jev; {stats.ms:.0f} ms"
    ]
    decisions = [_described(decision) for decision in result.decisions if decision.reason != "pinned"]
    for start in range(0, len(decisions), _DECISIONS_PER_LINE):
        lines.append("; ".join(decisions[start : start + _DECISIONS_PER_LINE]))
    return lines


def _is_shortened(call: ToolCall, edit: Edit | None) -> bool:
    """A result that only gains or loses the list is not."""
    if edit is None or edit.drop:
        return False
    return split_list(edit.text)[0] != split_list(call.output.text)[0]


def _described(decision: Decision) -> str:
    words = f"{decision.id} {clip(decision.tool, 40)} {decision.action} ({decision.reason})"
    if decision.keep_call is not None:
        words += f" call={decision.keep_call:.2f}"
    if decision.keep_result is not None:
        words += f" result={decision.keep_result:.2f}"
    if decision.ref:
        words += f" ref={decision.ref}"
    return words
