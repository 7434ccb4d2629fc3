"""LangChain messages: the objects, and the three ways in which it writes them as dicts. LangChain is never imported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Use
from .anthropic import (
    anchor_thinking,
    anchor_turn_order,
    blocks_of,
    has_server_call,
    valid_blocks,
)
from .base import REMOVED, Format
from .content import (
    THINKING,
    encoded_like,
    has_substance,
    is_indirect,
    parts_of,
    read_content,
    read_encoded_use,
    read_result_message,
    with_text,
)
from .openai_chat import OpenAIChat, patch_call
from .records import ABSENT, LIST, get, kind_of, need, updated

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "function"}
_CALL_BLOCKS = frozenset({"tool_use", "function_call", "custom_tool_call", "tool_call", "tool_call_chunk"})
_CALL_LISTS = ("tool_calls", "invalid_tool_calls")
_CHAT = OpenAIChat()  # LangChain lets role-and-content dicts stand among its own messages


class LangChain(Format):
    name = "langchain"

    def claims(self, item: Any) -> bool:
        return bool(_role(item)) and get(item, "role") is None

    def read(self, item: Any) -> Entry:
        if not self.claims(item):
            message = item if get(item, "role") else _fields(item)
            if kind_of(item) and get(message, "role") is None:
                raise InvalidTranscript(f"type must be human, ai, system or tool, not {kind_of(item)[:40]!r}")
            return _CHAT.read(message)
        message, role = _fields(item), _role(item)
        content = get(message, "content")
        if role == "tool":
            is_error = get(message, "status") == "error"
            return read_result_message(need(message, "tool_call_id", str), content, "content", is_error)
        entry = read_content(role, content, calls=_CALL_BLOCKS)
        entry.uses = _read_uses(message)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        super().relate(items, entries)
        anchor_turn_order(entries)

    def hold_thinking(self, items: Sequence[Any], entries: Sequence[Entry]) -> None:
        anchor_thinking(entries, ([_as_anthropic(block) for block in blocks_of(_fields(item))] for item in items))

    def patch(self, item: Any, patch: Patch) -> Any:
        if not self.claims(item):
            return _CHAT.patch(item, patch)
        message = _fields(item)
        for edit in patch.outputs.values():
            return REMOVED if edit.drop else _rewrap(item, content=with_text(get(message, "content"), edit.text))
        # One call can be stored in six places, and any copy that is left comes back.
        places = (*_CALL_LISTS, "tool_call_chunks", "content")
        changes = {key: _patch_copies(old, patch.uses) for key in places if isinstance(old := get(message, key), LIST)}
        content = parts_of(changes.get("content", get(message, "content")), "content")
        if not (_has_calls(changes) or _says_something(content)):
            return REMOVED
        extras = get(message, "additional_kwargs")
        if copies := get(extras, "tool_calls"):
            extras = changes["additional_kwargs"] = updated(
                extras, tool_calls=_patch_copies(copies, patch.uses) or ABSENT
            )
        if get(extras, "function_call") and not _has_calls(changes):  # Gemini's copy, which has no id
            changes["additional_kwargs"] = updated(extras, function_call=ABSENT)
        return _rewrap(item, **changes)

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        message = _fields(item)
        provider = get(get(message, "response_metadata"), "model_provider")
        if _role(item) != "assistant" or str(provider).startswith("google"):
            return item
        blocks = valid_blocks(blocks_of(message), blocks_of(_fields(original)), _is_thinking)
        if len(blocks) == len(blocks_of(message)):
            return item
        return _rewrap(item, content=blocks or "") if blocks or _has_calls(message) else REMOVED


def _wrapper_key(item: Any) -> str | None:
    return next((key for key in ("kwargs", "data") if isinstance(item, dict) and isinstance(item.get(key), dict)), None)


def _fields(item: Any) -> Any:
    key = _wrapper_key(item)
    return item[key] if key else item


def _rewrap(item: Any, **changes: Any) -> Any:
    key, message = _wrapper_key(item), updated(_fields(item), **changes)
    return {**item, key: message} if key else message


def _role(item: Any) -> str:
    kind = kind_of(item)
    if kind == "constructor" and isinstance(path := get(item, "id"), list) and path:
        kind = str(path[-1])
    return _ROLES.get(kind.removesuffix("Chunk").removesuffix("Message").lower(), "")


def _has_calls(message: Any) -> bool:
    return any(get(message, key) for key in _CALL_LISTS)


def _read_uses(message: Any) -> list[Use]:
    uses = []
    for key in _CALL_LISTS:
        for at, call in enumerate(need(message, key, LIST, default=())):
            path = f"{key}[{at}]."
            call_id, tool = need(call, "id", str, path, ""), need(call, "name", str, path, "")
            uses.append(read_encoded_use(call_id, call_id, tool, get(call, "args"), f"{path}args"))
    blocks = blocks_of(message)
    extras = need(message, "additional_kwargs", dict, default={})
    reasoned = "reasoning" in extras or any(kind_of(block) == "reasoning" for block in blocks)
    signed = _has_gemini_signature(extras)
    spoken = _says_something(
        [p for p in parts_of(get(message, "content"), "content") if kind_of(p) not in _CALL_BLOCKS]
    )
    needed = has_server_call(blocks) or (reasoned and spoken)
    indirect = any(map(is_indirect, blocks))
    for use in uses:
        use.bond = id(message) if reasoned or signed else None
        use.may_drop = not needed
        use.may_remove_arguments &= "__arg1" not in use.input  # how LangChain holds a custom tool's text
        use.may_edit = bool(use.id) and not indirect
    return uses


def _has_gemini_signature(extras: dict[str, Any]) -> bool:
    calls = need(extras, "tool_calls", LIST, "additional_kwargs.", ())
    return any("signature" in str(key) for key in extras) or any(get(call, "extra_content") for call in calls)


def _says_something(parts: Sequence[Any]) -> bool:
    return has_substance([part for part in parts if kind_of(part) != "reasoning" and not _is_thinking(part)])


def _is_thinking(block: Any) -> bool:
    """Anthropic's own blocks, or LangChain's standard wrapping of them."""
    if kind_of(block) == "reasoning":
        return bool(get(get(block, "extras"), "signature"))
    return kind_of(get(block, "value") if kind_of(block) == "non_standard" else block) in THINKING


def _as_anthropic(block: Any) -> dict[str, str]:
    return {"type": "thinking" if _is_thinking(block) else "tool_use" if kind_of(block) in _CALL_BLOCKS else "text"}


def _patch_copies(copies: Sequence[Any], edits: Mapping[Any, Edit]) -> Any:
    patched = []
    for copy in copies:
        call_id = get(copy, "call_id") or get(copy, "id")
        edit = edits.get(call_id) if isinstance(call_id, str) else None
        if edit is None:
            patched.append(copy)
        elif not edit.drop:
            patched.append(_with_arguments(copy, edit))
    return patched


def _with_arguments(copy: Any, edit: Edit) -> Any:
    if isinstance(get(copy, "function"), dict):
        return patch_call(copy, edit)
    keys = [key for key in ("args", "input", "arguments", "partial_json") if get(copy, key) is not None]
    return updated(copy, **{key: encoded_like(get(copy, key), edit.input) for key in keys})
