"""Stretches: the parts of a session log between the client's own compactions.

The formats show only the history that is live at a log's end. A label can point at any earlier moment, so here a
log's messages are taken in the order of the file.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..formats import find_format


def stretches_of(items: Sequence[Any]) -> tuple[list[list[Any]], str | None]:
    """The messages of each stretch, and their format. A transcript that is no log is one stretch."""
    name = find_format(items).name
    if name == "claude-code":
        return _claude_code_stretches(items), "anthropic"
    if name == "codex":
        return _codex_stretches(items), "openai-responses"
    return [list(items)], None


def _claude_code_stretches(rows: Sequence[Any]) -> list[list[Any]]:
    stretches: list[list[Any]] = [[]]
    seen = set()  # the client writes some rows twice
    for number, row in enumerate(rows):
        if not isinstance(row, dict):
            continue
        if row.get("subtype") == "compact_boundary":
            stretches.append([])
        is_message = row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)
        identity = str(row.get("uuid", number))
        if is_message and not row.get("isSidechain") and identity not in seen:
            seen.add(identity)
            stretches[-1].append({"role": row["type"], "content": row["message"].get("content")})
    return stretches


def _codex_stretches(rows: Sequence[Any]) -> list[list[Any]]:
    stretches: list[list[Any]] = [[]]
    for row in rows:
        if not isinstance(row, dict):
            continue
        if row.get("type") == "compacted":
            stretches.append([])
        elif row.get("type") == "response_item":
            stretches[-1].append(row.get("payload"))
    return stretches
