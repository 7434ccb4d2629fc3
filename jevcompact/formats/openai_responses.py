"""OpenAI Responses: a flat list of messages, reasoning, calls and outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry
from .base import REMOVED, Format, group_turns
from .content import (
    encoded_like,
    is_indirect,
    read_content,
    read_encoded_use,
    read_free_form_use,
    read_result_message,
    weigh,
    with_text,
)
from .records import get, kind_of, need, updated

_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")


class OpenAIResponses(Format):
    name = "openai-responses"

    def claims(self, item: Any) -> bool:
        kind = kind_of(item)
        return kind.startswith("mcp_") or kind.endswith(("_call", "_output", "reasoning", "_reference", "compaction"))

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
            use.may_edit = not is_indirect(item)
            return Entry("assistant", uses=[use])
        if kind in _OUTPUTS and get(item, "call_id") is not None:
            return read_result_message(need(item, "call_id", str), get(item, "output"), "output")
        entry = Entry("user" if kind.endswith(("_output", "_response", "agent_message")) else "assistant")
        weigh(entry, item)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        group_turns(entries)
        for step in _reasoned_steps(items, entries):
            only_calls = all(entries[index].uses or entries[index].thinking_blocks for index in step)
            for index in step:
                for use in entries[index].uses:
                    use.bond, use.may_drop = step[0], only_calls

    def patch(self, item: Any, patch: Patch) -> Any:
        edit = (patch.uses or patch.outputs)[0]
        if edit.drop:
            return REMOVED
        if patch.uses:
            return updated(item, arguments=encoded_like(get(item, "arguments"), edit.input))
        return updated(item, output=with_text(get(item, "output"), edit.text, "input_text"))

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:
        follower_went = False
        for index in reversed(range(len(entries))):
            if entries[index].thinking_blocks and follower_went:
                patched[index] = REMOVED
            elif entries[index].role:
                follower_went = patched[index] is REMOVED and bool(entries[index].uses)


def _reasoned_steps(items: Sequence[Any], entries: Sequence[Entry]) -> list[list[int]]:
    """The indexes of each reasoning item with the model output after it. The server takes all of them or none."""
    steps: list[list[int]] = []
    step: list[int] = []
    for index, (item, entry) in enumerate(zip(items, entries)):
        if entry.role != "assistant":
            step = [] if entry.role and not entry.outputs else step
        elif step and entries[step[-1]].turn == entry.turn:
            step.append(index)
        elif entry.thinking_blocks or kind_of(item) == "item_reference":  # which may stand for reasoning
            steps.append(step := [index])
        elif step and get(item, "id"):  # a loop that appends each output after its call splits one reply
            step.append(index)
    return steps
