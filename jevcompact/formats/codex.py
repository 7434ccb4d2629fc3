"""Codex rollouts: a log of events, of which some wrap an OpenAI Responses item."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry
from .base import REMOVED
from .openai_responses import OpenAIResponses
from .records import LIST, check_record, get, kind_of, need

_ROW_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")


class Codex(OpenAIResponses):
    name = "codex"

    def claims(self, item: Any) -> bool:
        return kind_of(item) in _ROW_TYPES and get(item, "payload") is not None

    def starts_afresh(self, item: Any) -> bool:
        return kind_of(item) == "compacted"

    def live(self, items: Sequence[Any]) -> Container[int]:
        return range(self.last_fresh_start(items), len(items))

    def read(self, item: Any) -> Entry:
        kind = kind_of(item)
        if kind == "response_item":
            return super().read(need(item, "payload", dict))
        if kind != "compacted":
            check_record(item)
            return Entry()
        # What Codex's own compaction left is the start of the live history.
        payload = need(item, "payload", dict)
        left = list(map(super().read, need(payload, "replacement_history", LIST, "payload.", ())))
        texts = [entry.text for entry in left] or [need(payload, "message", str, "payload.", "")]
        summary = Entry("user", aside="\n".join(texts))
        for entry in left:
            summary.opaque_tokens += entry.opaque_tokens
            summary.images += entry.images
            summary.media += entry.media
        return summary

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        payloads = [get(row, "payload") for row in items]
        _forget_rolled_back_turns(payloads, entries)
        super().relate(payloads, entries)

    def patch(self, item: Any, patch: Patch) -> Any:
        payload = super().patch(item["payload"], patch)
        return REMOVED if payload is REMOVED else {**item, "payload": payload}

    def user_message(self, text: str, like: Any) -> Any:
        return {**like, "type": "response_item", "payload": super().user_message(text, like)}


def _forget_rolled_back_turns(payloads: Sequence[Any], entries: list[Entry]) -> None:
    prompts: list[int] = []
    for index, payload in enumerate(payloads):
        if entries[index].role == "user" and entries[index].text:
            prompts.append(index)
        elif prompts and kind_of(payload) == "thread_rolled_back":
            turns = get(payload, "num_turns")
            if isinstance(turns, int) and turns > 0:
                start = prompts[-turns:][0]
                del prompts[-turns:]
                entries[start:index] = [Entry()] * (index - start)
