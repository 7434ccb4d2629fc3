"""Joining uses to their results, and finding what is pinned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .model import Entry, Output, ToolCall, Use
from .user_text import carries_user_text

# For one id: some uses, then the results that come before its next use. Each has its entry's index.
_Round = tuple[list[tuple[int, Use]], list[tuple[int, Output]]]


def pinned_indexes(entries: Sequence[Entry], preserve_recent_messages: int) -> set[int]:
    """The entries of the first message, of any system prompt before it, and of the newest messages."""
    turns = sorted({entry.turn for entry in entries if entry.role})
    first = next((entry.turn for entry in entries if entry.role not in ("", "system")), len(entries))
    recent = set(turns[max(len(turns) - preserve_recent_messages, 0) :])
    return {i for i, entry in enumerate(entries) if entry.role and (entry.turn <= first or entry.turn in recent)}


def pair_calls(entries: Sequence[Entry], pinned: set[int]) -> list[ToolCall]:
    """Every use that has exactly one result, in order. The rest are no calls, so nothing can edit them."""
    results = {id(use): result for use, result in _pairs(entries)}
    calls: list[ToolCall] = []
    for index, entry in enumerate(entries):
        for use in entry.uses:
            if id(use) not in results:
                continue
            result_index, output = results[id(use)]
            if index in pinned or result_index in pinned:
                held = "pinned"
            elif carries_user_text(use, output):
                held = "user_text"
            else:
                held = "" if use.may_edit and output.may_edit else "provider"
            calls.append(ToolCall(f"t{len(calls) + 1}", index, result_index, use, output, held))
    return calls


def _pairs(entries: Sequence[Entry]) -> Iterator[tuple[Use, tuple[int, Output]]]:
    for rounds in _rounds_by_id(entries).values():
        if [(len(uses), len(outputs)) for uses, outputs in rounds[:3]] == [(0, 1), (1, 0)]:
            rounds = [(rounds[1][0], rounds[0][1])]  # logs sometimes write a result just before its use
        for uses, outputs in rounds:
            twins = len(uses) > 1 and entries[uses[-1][0]].turn == entries[uses[-2][0]].turn
            if uses and len(outputs) == 1 and not twins:
                yield uses[-1][1], outputs[0]


def _rounds_by_id(entries: Sequence[Entry]) -> dict[str, list[_Round]]:
    by_id: dict[str, list[_Round]] = {}
    for index, entry in enumerate(entries):
        for use in entry.uses:
            rounds = by_id.setdefault(use.id, [])
            if not rounds or rounds[-1][1]:
                rounds.append(([], []))
            rounds[-1][0].append((index, use))
        for output in entry.outputs:
            by_id.setdefault(output.id, [([], [])])[-1][1].append((index, output))
    return by_id
