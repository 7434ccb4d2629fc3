"""Codex rollouts: a log of events, of which some wrap an OpenAI Responses item."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry
from .base import REMOVED
from .openai_responses import OpenAIResponses
from .records import LIST, get, kind_of, need

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")


class Codex(OpenAIResponses):
    name = "codex"

    def claims(self, item: Any) -> bool:
        return kind_of(item) in _ROW_TYPES and get(item, "payload") is not None

    def read(self, item: Any) -> Entry:
        if kind_of(item) == "response_item":
            return super().read(need(item, "payload", dict))
        if kind_of(item) != "compacted":
            return Entry()
        # What Codex's own compaction left is the start of the live history.
        payload = need(item, "payload", dict)
        left = list(map(super().read, need(payload, "replacement_history", LIST, "payload.", ())))
        texts = [entry.text for entry in left] or [need(payload, "message", str, "payload.", "")]
        return Entry("user", aside="\n".join(texts), opaque_tokens=sum(entry.opaque_tokens for entry in left))

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        start = 0
        prompts: list[int] = []
        for index, row in enumerate(items):
            payload = get(row, "payload")
            if kind_of(row) == "compacted":
                start = index
            elif entries[index].role == "user" and entries[index].text:
                prompts.append(index)
            elif kind_of(payload) == "thread_rolled_back" and isinstance(turns := get(payload, "num_turns"), int):
                for _ in range(min(turns, len(prompts))):
                    _forget(entries, prompts.pop(), index)
        _forget(entries, 0, start)
        super().relate([get(row, "payload") for row in items], entries)

    def patch(self, item: Any, patch: Patch) -> Any:
        payload = super().patch(item["payload"], patch)
        return REMOVED if payload is REMOVED else {**item, "payload": payload}


def _forget(entries: list[Entry], start: int, stop: int) -> None:
    entries[start:stop] = [Entry()] * (stop - start)
