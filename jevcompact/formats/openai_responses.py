"""OpenAI Responses: a flat list of messages, reasoning, calls and outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry
from .base import REMOVED, Format, group_turns
from .content import (
    encoded_like,
    read_content,
    read_encoded_use,
    read_free_form_use,
    read_output,
    weigh,
    weigh_locked,
    with_text,
)
from .records import get, kind_of, need, updated

_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")


class OpenAIResponses(Format):
    name = "openai-responses"

    def claims(self, item: Any) -> bool:
        return kind_of(item).endswith(("_call", "_call_output", "reasoning", "item_reference", "compaction"))

    def read(self, item: Any) -> Entry:
        kind = kind_of(item)
        if kind in ("", "message"):
            return read_content(need(item, "role", str), get(item, "content"))
        if kind in _CALLS:
            call_id, tool = need(item, "call_id", str), need(item, "name", str)
            if kind == "function_call":
                use = read_encoded_use(0, call_id, tool, get(item, "arguments"), "arguments")
            else:
                use = read_free_form_use(0, call_id, tool, need(item, "input", str))
            use.locked = kind_of(get(item, "caller")) not in ("", "direct")
            return Entry("assistant", uses=[use])
        if kind in _OUTPUTS and get(item, "call_id") is not None:
            entry = Entry("user", outputs=[read_output(0, need(item, "call_id", str), get(item, "output"), "output")])
            weigh_locked(entry, get(item, "output"))
            return entry
        entry = Entry("user" if kind.endswith(("_output", "_response", "agent_message")) else "assistant")
        weigh(entry, item)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        group_turns(entries)
        for step in _reasoned_steps(entries):
            only_calls = all(entries[index].uses or entries[index].thinking_blocks for index in step)
            for index in step:
                for use in entries[index].uses:
                    use.bond, use.anchored = step[0], not only_calls

    def patch(self, item: Any, patch: Patch) -> Any:
        edit = (patch.uses or patch.outputs)[0]
        if edit.drop:
            return REMOVED
        if patch.uses:
            return updated(item, arguments=encoded_like(get(item, "arguments"), edit.input))
        return updated(item, output=with_text(get(item, "output"), edit.text, "input_text"))

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:
        for step in _reasoned_steps(entries):
            if any(patched[index] is REMOVED for index in step):
                for index in step:
                    patched[index] = REMOVED


def _reasoned_steps(entries: Sequence[Entry]) -> Iterator[list[int]]:
    """The indexes of each model turn from its first reasoning item on. The server takes all of them or none."""
    live = (index for index, entry in enumerate(entries) if entry.role)
    for _, group in groupby(live, lambda index: entries[index].turn):
        turn = list(group)
        start = next((at for at, index in enumerate(turn) if entries[index].thinking_blocks), None)
        if start is not None:
            yield turn[start:]
