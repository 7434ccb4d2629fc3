"""LangChain messages: the objects, and the three ways in which it writes them as dicts. LangChain is never imported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Use
from .arguments import is_indirect, kept_arguments, read_encoded_use
from .base import REMOVED, Format
from .computer_use import read_computer_use, read_screenshot
from .content import (
    is_server_call,
    read_content,
    read_result_message,
    signature_of,
    unwrapped,
    with_text,
)
from .exchanges import drop_together, keep_with_reasoning, relate_messages
from .opaque import add_unknown, thinking_tokens
from .openai_chat import OpenAIChat, patch_call
from .reasoning_fields import read_reasoning, signs_its_calls, without_claudes_blocks
from .records import ABSENT, LIST, get, get_list, get_text, has_any, kind_of, need, sdk_of, updated
from .thinking import judge_thinking, valid_parts
from .turns import forbid_dropping

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "function"}
_CALL_BLOCKS = frozenset(
    {"tool_use", "function_call", "custom_tool_call", "tool_call", "tool_call_chunk", "computer_call"}
)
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
        if role == "tool":
            return _read_result(message)
        entry = read_content(role, get(message, "content"), calls=_CALL_BLOCKS)
        if role == "assistant":
            _read_reply(entry, message)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        relate_messages(entries)

    def patch(self, item: Any, patch: Patch) -> Any:
        if not self.claims(item):
            return _CHAT.patch(item, patch)
        message = _fields(item)
        for edit in patch.outputs.values():
            return REMOVED if edit.drop else _rewrap(item, content=_result_with(message, edit.text))
        return self.unless_empty(_rewrap(item, **_patch_every_copy(message, patch.uses)))

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:
        """Set the newest reply's usage aside: `SummarizationMiddleware` would take it for the history's size."""
        for index in reversed(range(len(items))):
            if entries[index].role == "assistant" and patched[index] is not REMOVED:
                message = _fields(patched[index])
                usage, metadata = get(message, "usage_metadata"), get(message, "response_metadata") or {}
                if usage and any(new is not old for new, old in zip(patched[: index + 1], items)):
                    metadata = updated(metadata, usage_before_compaction=usage)
                    patched[index] = _rewrap(patched[index], usage_metadata=None, response_metadata=metadata)
                return

    def user_message(self, text: str, like: Any) -> Any:
        if sdk := sdk_of(like, "langchain_core.messages"):
            return sdk.HumanMessage(content=text)
        message, key = {"type": "human", "content": text}, _wrapper_key(like)
        if key == "kwargs":
            return {**like, "id": ["langchain", "schema", "messages", "HumanMessage"], key: message}
        return {"type": "human", key: message} if key else message

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        if not self.claims(item):
            return _CHAT.without_thinking(item, original)
        message, changes = _fields(item), {}
        blocks = get_list(message, "content")
        valid = valid_parts(blocks, get_list(_fields(original), "content"), _is_thinking)
        calls_follow = has_any(message, _CALL_LISTS) and not any(kind_of(block) in _CALL_BLOCKS for block in blocks)
        if len(valid) < len(blocks) and not (calls_follow and original is not None):
            changes["content"] = valid or ""
        extras = get(message, "additional_kwargs")
        if original is None and (removals := without_claudes_blocks(extras)):
            changes["additional_kwargs"] = updated(extras, **removals)
        return self.unless_empty(_rewrap(item, **changes)) if changes else item


def _wrapper_key(item: Any) -> str | None:
    """The key under which `dumpd` or `messages_to_dict` keeps a message's fields."""
    if isinstance(item, dict):
        for key in ("kwargs", "data"):
            if isinstance(item.get(key), dict):
                return key
    return None


def _fields(item: Any) -> Any:
    key = _wrapper_key(item)
    return item[key] if key else item


def _rewrap(item: Any, **changes: Any) -> Any:
    key, message = _wrapper_key(item), updated(_fields(item), **changes)
    return {**item, key: message} if key else message


def _role(item: Any) -> str:
    kind = kind_of(item)
    if kind == "constructor" and (class_path := get_list(item, "id")):
        kind = str(class_path[-1])
    return _ROLES.get(kind.removesuffix("Chunk").removesuffix("Message").lower(), "")


def _read_result(message: Any) -> Entry:
    call_id, content = need(message, "tool_call_id", str), get(message, "content")
    if kind_of(get(message, "additional_kwargs")) == "computer_call_output":
        screenshot = content[0] if isinstance(content, LIST) and content else {"image_url": content}
        return read_screenshot(call_id, screenshot)
    if custom := _custom_output(message):
        content = get(unwrapped(custom), "output")
    entry = read_result_message(call_id, content)
    entry.outputs[0].is_error = get(message, "status") == "error"
    return entry


def _custom_output(message: Any) -> Any:
    """The block that wraps the result of one of OpenAI's custom tools, if that is all of the message."""
    blocks = get_list(message, "content")
    return blocks[0] if len(blocks) == 1 and kind_of(unwrapped(blocks[0])) == "custom_tool_call_output" else None


def _result_with(message: Any, text: str) -> Any:
    custom = _custom_output(message)
    if custom is None:
        return with_text(get(message, "content"), text)
    block = unwrapped(custom)
    patched = updated(block, output=with_text(get(block, "output"), text, "input_text"))
    return [patched if block is custom else updated(custom, value=patched)]


def _read_reply(entry: Entry, message: Any) -> None:
    """Read the calls, and apply the rules of whichever provider wrote them."""
    blocks = get_list(message, "content")
    extras = need(message, "additional_kwargs", dict, default={})
    kinds = list(map(kind_of, blocks))
    entry.uses = _read_uses(message)
    if "computer_call" in kinds:  # which has no copy among the calls
        clicks = [block for block in blocks if kind_of(block) == "computer_call"]
        entry.uses += [read_computer_use(get_text(block, "call_id"), block) for block in clicks]

    metadata = get(message, "response_metadata")
    model = get_text(metadata, "model_name") or get_text(metadata, "model") or get_text(metadata, "model_id")
    if "claude" in model or not get_text(metadata, "model_provider").startswith("google"):
        for block in filter(_is_thinking, blocks):
            judge_thinking(entry, model, signature_of(block))
    if extras:
        read_reasoning(entry, extras, model)
        if signs_its_calls(extras):
            drop_together(entry.uses)
    gemini_signatures = [value for key, value in extras.items() if "signature" in str(key)]
    if gemini_signatures:
        entry.opaque_tokens += thinking_tokens("", gemini_signatures)
        for use in entry.uses:
            use.signed = True
    if extras.get("function_call") and not entry.uses:
        add_unknown(entry, extras["function_call"])

    if "reasoning" in kinds or isinstance(extras.get("reasoning"), dict):
        keep_with_reasoning(entry, _reasoning_leads_to_a_call(kinds))
    if any(map(is_server_call, blocks)):
        forbid_dropping(entry.uses)
    entry.marks_cache = bool(entry.uses) and any(get(block, "cache_control") for block in blocks)
    if any(map(is_indirect, blocks)):
        for use in entry.uses:
            use.may_edit = False


def _reasoning_leads_to_a_call(kinds: list[str]) -> bool:
    """`kinds` are the types of a reply's blocks. Older versions keep the reasoning that opens it outside them."""
    order = [*kinds, "tool_call"] if "reasoning" in kinds else ["reasoning", *kinds]
    return any(kind == "reasoning" and following in _CALL_BLOCKS for kind, following in zip(order, order[1:]))


def _read_uses(message: Any) -> list[Use]:
    uses = []
    for key in _CALL_LISTS:
        for at, call in enumerate(need(message, key, LIST, default=())):
            path = f"{key}[{at}]."
            call_id, tool = need(call, "id", str, path, ""), need(call, "name", str, path, "")
            use = read_encoded_use(call_id, call_id, tool, get(call, "args"), f"{path}args")
            use.may_edit = bool(call_id)  # the id is how we find its other copies
            use.may_remove_arguments &= "__arg1" not in use.input  # how LangChain holds a custom tool's text
            uses.append(use)
    return uses


def _is_thinking(block: Any) -> bool:
    """Claude's thinking as ChatAnthropic or ChatBedrockConverse writes it, or as LangChain's standard block."""
    if kind_of(block) == "reasoning":
        return bool(get(get(block, "extras"), "signature"))
    return kind_of(unwrapped(block)) in ("thinking", "redacted_thinking", "reasoning_content")


def _patch_every_copy(message: Any, edits: Mapping[Any, Edit]) -> dict[str, Any]:
    """The changes to a reply. One call can be stored in six places, and any copy that is left comes back."""
    changes: dict[str, Any] = {}
    for key in (*_CALL_LISTS, "tool_call_chunks", "content"):
        if copies := get_list(message, key):
            changes[key] = _patch_copies(copies, edits)
    extras = get(message, "additional_kwargs")
    if copies := get_list(extras, "tool_calls"):
        extras = changes["additional_kwargs"] = updated(extras, tool_calls=_patch_copies(copies, edits) or ABSENT)
    if get(extras, "function_call") and not any(changes.get(key) for key in _CALL_LISTS):  # Gemini's copy has no id
        changes["additional_kwargs"] = updated(extras, function_call=ABSENT)
    return changes


def _patch_copies(copies: Sequence[Any], edits: Mapping[Any, Edit]) -> list[Any]:
    patched = []
    for copy in copies:
        edit = edits.get(get_text(copy, "call_id") or get_text(copy, "id"))
        if edit is None:
            patched.append(copy)
        elif not edit.drop:
            patched.append(_with_arguments(copy, edit))
    return patched


def _with_arguments(copy: Any, edit: Edit) -> Any:
    if isinstance(get(copy, "function"), dict):
        return patch_call(copy, edit)
    keys = [key for key in ("args", "input", "arguments", "partial_json") if get(copy, key) is not None]
    return updated(copy, **{key: kept_arguments(get(copy, key), edit) for key in keys})
