"""Anthropic Messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Output, Use
from .base import REMOVED, Format
from .content import THINKING, has_substance, is_indirect, read_content, read_output, read_use, weigh_locked, with_text
from .records import LIST, edited, get, kind_of, need, updated

_CALL_BLOCKS = frozenset({"tool_use", "tool_result"})
_SERVER_CALLS = frozenset({"server_tool_use", "mcp_tool_use", "server_tool_call"})


class Anthropic(Format):
    name = "anthropic"

    def claims(self, item: Any) -> bool:
        return get(item, "role") is not None and any(kind_of(block) in _CALL_BLOCKS for block in blocks_of(item))

    def read(self, item: Any) -> Entry:
        role, content = need(item, "role", str), get(item, "content")
        if content is None:
            raise InvalidTranscript("content is missing")
        entry = read_content(role, content, calls=_CALL_BLOCKS)
        uses, outputs = [], []
        for slot, block in enumerate(blocks_of(item)):
            if kind_of(block) == "tool_use":
                uses.append(_read_use(slot, block, f"content[{slot}]."))
            elif kind_of(block) == "tool_result":
                outputs.append(_read_result(slot, block, f"content[{slot}]."))
                weigh_locked(entry, get(block, "content"))
        entry.uses, entry.outputs = uses, outputs
        if uses and has_server_call(content):
            anchor(uses)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        super().relate(items, entries)
        anchor_turn_order(entries)

    def hold_thinking(self, items: Sequence[Any], entries: Sequence[Entry]) -> None:
        anchor_thinking(entries, map(blocks_of, items))

    def patch(self, item: Any, patch: Patch) -> Any:
        blocks = edited(blocks_of(item), {**patch.uses, **patch.outputs}, _patch_block)
        return updated(item, content=blocks) if has_substance(blocks) else REMOVED

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        blocks = valid_blocks(blocks_of(item), blocks_of(original), lambda block: kind_of(block) in THINKING)
        if len(blocks) == len(blocks_of(item)):
            return item
        return updated(item, content=blocks) if blocks else REMOVED


def blocks_of(message: Any) -> Sequence[Any]:
    content = get(message, "content")
    return content if isinstance(content, LIST) else ()


def valid_blocks(blocks: Sequence[Any], original: Sequence[Any], is_thinking: Callable[[Any], bool]) -> list[Any]:
    """`blocks` without the thinking that follows their first difference from `original`, or that they end in."""
    same = next((at for at, (new, old) in enumerate(zip(blocks, original)) if new is not old), len(original))
    valid = [block for at, block in enumerate(blocks) if at < same or not is_thinking(block)]
    while valid and is_thinking(valid[-1]):
        valid.pop()
    return valid


def has_server_call(blocks: Sequence[Any]) -> bool:
    """Without the calls beside it, a server tool could lose the turn that it waits for."""
    return not _SERVER_CALLS.isdisjoint(map(kind_of, blocks))


def strands_thinking(blocks: Sequence[Any]) -> bool:
    """Whether the message would end in thinking without its calls."""
    kinds = [kind_of(block) for block in blocks]
    while kinds and kinds[-1] == "tool_use":
        kinds.pop()
    # Thinking that opens a message of calls alone goes with the last of them.
    return bool(kinds) and kinds[-1] in THINKING and not THINKING.issuperset(kinds)


def anchor_turn_order(entries: Sequence[Entry]) -> None:
    """A user turn must end the conversation and precede a system message; an assistant turn must follow one."""
    spoken = [entry for entry in entries if entry.role and (not entry.thinking_blocks or entry.text or entry.uses)]
    for before, after in zip(spoken, [*spoken[1:], Entry("system")]):
        if after.role == "system":
            anchor(before.outputs)
        if before.role == "system":
            anchor(after.uses)


def anchor_thinking(entries: Sequence[Entry], contents: Iterable[Sequence[Any]]) -> None:
    """Anchor the calls without which kept thinking would be invalid."""
    anchor_open_round(entries)
    for blocks, before, entry in zip(contents, [Entry(), *entries], entries):
        if before.thinking_blocks or strands_thinking(blocks):  # the API joins neighbours from one side
            anchor(entry.uses)


def anchor_open_round(entries: Sequence[Entry]) -> None:
    """Older models think only at the start of a round of calls, and want that thinking back until the next prompt."""
    prompt = max((at for at, entry in enumerate(entries) if entry.role == "user" and not entry.outputs), default=0)
    opener = next((entry for entry in entries[prompt:] if entry.role == "assistant"), Entry())
    if opener.thinking_blocks:
        anchor(() if opener.text.strip() else opener.uses)
        for entry in entries[prompt:]:
            anchor(entry.outputs if entry.text else ())  # or the text beside them would become a prompt


def anchor(halves: Sequence[Use | Output]) -> None:
    for half in halves:
        half.may_drop = False


def _read_use(slot: int, block: Any, path: str) -> Use:
    call_id, tool = need(block, "id", str, path), need(block, "name", str, path)
    use = read_use(slot, call_id, tool, need(block, "input", dict, path), f"{path}input")
    use.may_edit = not is_indirect(block)
    return use


def _read_result(slot: int, block: Any, path: str) -> Output:
    call_id, is_error = need(block, "tool_use_id", str, path), need(block, "is_error", bool, path, False)
    output = read_output(slot, call_id, get(block, "content"), f"{path}content", is_error)
    output.may_edit &= get(block, "status") != "running"
    return output


def _patch_block(block: Any, edit: Edit) -> Any:
    if kind_of(block) == "tool_use":
        return updated(block, input=edit.input)
    return updated(block, content=with_text(get(block, "content"), edit.text))
