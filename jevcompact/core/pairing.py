"""Joining uses to their results, and finding what is pinned or protected."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

from .model import Entry, Output, Reason, ToolCall, Use
from .user_text import carries_user_text


@dataclass
class _Round:
    """For one id: some uses, then the results that come before its next use. Each has its entry's index."""

    uses: list[tuple[int, Use]]
    outputs: list[tuple[int, Output]]


def pinned_indexes(entries: Sequence[Entry], preserve_recent_messages: int) -> set[int]:
    """The entries of the first message, of any system prompt before it, and of the newest ones (PIN-1 to PIN-3)."""
    turns = sorted({entry.turn for entry in entries if entry.role})
    first = next((entry.turn for entry in entries if entry.role not in ("", "system")), len(entries))
    recent = set(turns[max(len(turns) - preserve_recent_messages, 0) :])
    pinned = set()
    for index, entry in enumerate(entries):
        if entry.role and (entry.turn <= first or entry.turn in recent):
            pinned.add(index)
    return pinned


def pair_calls(entries: Sequence[Entry], pinned: set[int]) -> list[ToolCall]:
    """Every use that has exactly one result, in order (PAIR-4). The rest are no calls, so nothing can edit them."""
    results = dict(_pairs(entries))
    calls: list[ToolCall] = []
    for index, entry in enumerate(entries):
        for use in entry.uses:
            if use in results:
                result_index, output = results[use]
                held = _why_held(use, output, index in pinned or result_index in pinned)  # PIN-4
                calls.append(ToolCall(f"t{len(calls) + 1}", index, result_index, use, output, held))
    return calls


def with_protection(calls: list[ToolCall], patterns: Collection[str]) -> list[ToolCall]:
    """The calls, with those of `protect_tools` held."""
    if not patterns:
        return calls
    tools = {tool for tool in {call.tool for call in calls} if is_protected(tool, patterns)}
    return [replace(call, held="protected") if call.tool in tools and not call.held else call for call in calls]


def is_protected(tool: str, patterns: Collection[str]) -> bool:
    return any(tool == pattern or fnmatchcase(tool, pattern) for pattern in patterns)


def _why_held(use: Use, output: Output, is_pinned: bool) -> Reason | Literal[""]:
    if is_pinned:
        return "pinned"
    if carries_user_text(use, output):
        return "user_text"
    return "" if use.may_edit and output.may_edit else "provider"


def _pairs(entries: Sequence[Entry]) -> Iterator[tuple[Use, tuple[int, Output]]]:
    """Each use that forms a call, with its result and that result's index."""
    for rounds in _rounds_by_id(entries).values():
        # PAIR-3: logs sometimes write a result just before its use.
        if len(rounds) == 2 and [(len(each.uses), len(each.outputs)) for each in rounds] == [(0, 1), (1, 0)]:
            rounds = [_Round(rounds[1].uses, rounds[0].outputs)]
        for each in rounds:
            uses, outputs = each.uses, each.outputs
            twins = len(uses) > 1 and entries[uses[-1][0]].turn == entries[uses[-2][0]].turn  # PAIR-2
            if uses and len(outputs) == 1 and not twins:
                yield uses[-1][1], outputs[0]  # PAIR-1


def _rounds_by_id(entries: Sequence[Entry]) -> dict[str, list[_Round]]:
    by_id: dict[str, list[_Round]] = {}
    for index, entry in enumerate(entries):
        for use in entry.uses:
            rounds = by_id.setdefault(use.id, [])
            if not rounds or rounds[-1].outputs:
                rounds.append(_Round([], []))
            rounds[-1].uses.append((index, use))
        for output in entry.outputs:
            if output.id not in by_id:
                by_id[output.id] = [_Round([], [])]
            by_id[output.id][-1].outputs.append((index, output))
    return by_id
