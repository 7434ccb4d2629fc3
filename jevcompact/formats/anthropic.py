"""Anthropic Messages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit
from ..core.model import Entry, Output, Use
from .arguments import is_indirect, read_use
from .content import TEXT, is_server_call, read_output, weigh, with_text
from .parts import Kind, PartsFormat
from .records import get, get_list, kind_of, need, updated
from .turns import forbid_dropping, forget_replaced_history, keep_turn_order, number_turns

_KINDS: dict[str, Kind] = {
    "tool_use": "use",
    "tool_result": "result",
    "thinking": "thinking",
    "redacted_thinking": "thinking",
    **dict.fromkeys(TEXT, "text"),
}
_DISTINCTIVE = ("tool_use", "tool_result", "server_tool_use", "mcp_tool_use", "compaction")


class Anthropic(PartsFormat):
    name = "anthropic"

    def claims(self, item: Any) -> bool:
        blocks = get_list(item, "content")
        return get(item, "role") is not None and any(kind_of(block) in _DISTINCTIVE for block in blocks)

    def kind(self, part: Any) -> Kind:
        return "text" if isinstance(part, str) else _KINDS.get(kind_of(part), "other")

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        # Without the calls beside it, a server tool could lose the turn that it waits for.
        if entry.other_parts and any(map(is_server_call, self.parts(item))):
            forbid_dropping(entry.uses)
        return entry

    def read_use(self, slot: int, part: Any) -> Use:
        use = read_use(slot, need(part, "id", str), need(part, "name", str), need(part, "input", dict), "input")
        use.may_edit = not is_indirect(part)
        use.may_drop = not get(part, "cache_control")  # of which a request has four at most
        return use

    def read_result(self, entry: Entry, slot: int, part: Any) -> Output:
        output = read_output(entry, slot, need(part, "tool_use_id", str), get(part, "content"))
        output.is_error = need(part, "is_error", bool, "", False)
        output.may_edit &= get(part, "status") != "running"
        entry.marks_cache |= bool(get(part, "cache_control"))
        return output

    def weigh(self, entry: Entry, part: Any) -> None:
        weigh(entry, part)

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        forget_replaced_history(entries)
        number_turns(entries)
        keep_turn_order(entries)

    def user_message(self, text: str, like: Any) -> Any:
        return {"role": "user", "content": text}

    def patch_use(self, part: Any, edit: Edit) -> Any:
        return updated(part, input=edit.input)

    def patch_result(self, part: Any, edit: Edit) -> Any:
        return updated(part, content=with_text(get(part, "content"), edit.text))
