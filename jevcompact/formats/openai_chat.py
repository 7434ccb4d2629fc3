"""OpenAI Chat Completions, and the many servers that imitate it. Ollama's messages are these without call ids."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Use
from .arguments import kept_arguments, read_encoded_use, read_free_text_use
from .base import REMOVED, Thinking
from .content import marks_cache, read_content, read_output, read_result_message, with_text
from .reasoning_fields import claude_signatures, count_reasoning, signs_its_calls, without_claudes_blocks
from .records import ABSENT, LIST, edited, get, get_list, get_text, kind_of, need, updated
from .thinking import BindsThinking, thinking_for_reply
from .turns import forbid_dropping, relate_messages
from .weights import add_image, add_unknown, thinking_tokens

_RESULT_ROLES = ("tool", "function")
_LEGACY_CALL = "function_call"  # a reply's one call, from before there was `tool_calls`; also that call's slot


class OpenAIChat(BindsThinking):
    name = "openai-chat"

    def claims(self, item: Any) -> bool:
        role = get(item, "role")
        if role in _RESULT_ROLES:
            return any(get(item, key) for key in ("tool_call_id", "tool_call_ids", "tool_name"))
        return role == "assistant" and bool(get(item, "tool_calls") or get(item, _LEGACY_CALL))

    def read(self, item: Any) -> Entry:
        role, content = need(item, "role", str), get(item, "content")
        if role in _RESULT_ROLES:
            return _read_result(item)
        images = get_list(item, "images")  # Ollama's
        if content is None and role in ("user", "system") and not images:
            raise InvalidTranscript("content is missing")
        entry = read_content(role, content)
        for _ in images:
            add_image(entry)
        if role == "assistant":
            _read_reply(entry, item)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        relate_messages(entries)

    def patch(self, item: Any, patch: Patch) -> Any:
        for edit in patch.outputs.values():
            if edit.drop:
                return REMOVED
            item = updated(item, content=with_text(get(item, "content"), edit.text))
            return updated(item, images=ABSENT) if get(item, "images") else item
        if legacy_edit := patch.uses.get(_LEGACY_CALL):
            call = ABSENT if legacy_edit.drop else _patch_function(get(item, _LEGACY_CALL), legacy_edit)
            return self._unless_empty(updated(item, function_call=call))
        calls = edited(get(item, "tool_calls"), patch.uses, patch_call)
        return updated(item, tool_calls=calls) if calls else self._unless_empty(updated(item, tool_calls=ABSENT))

    def thinking_wanted(self, item: Any) -> Thinking:
        return thinking_for_reply(get_text(item, "model"), claude_signatures(item))

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        if original is not None:  # a message's thinking comes ahead of its calls, so their edits leave it valid
            return item
        return self._unless_empty(updated(item, **without_claudes_blocks(item)))

    def _unless_empty(self, reply: Any) -> Any:
        entry = self.read(reply)
        return reply if entry.uses or entry.outlives_calls else REMOVED


def patch_call(call: Any, edit: Edit) -> Any:
    """An element of `tool_calls` without the arguments that the edit removes."""
    return updated(call, function=_patch_function(get(call, "function"), edit))


def _patch_function(function: Any, edit: Edit) -> Any:
    return updated(function, arguments=kept_arguments(get(function, "arguments"), edit))


def _read_reply(entry: Entry, item: Any) -> None:
    count_reasoning(entry, item)
    for key in ("refusal", "audio"):
        if spoken := get(item, key):
            add_unknown(entry, spoken)
    calls, legacy_call = need(item, "tool_calls", LIST, default=()), get(item, _LEGACY_CALL)
    entry.uses = [_read_call(slot, call, f"tool_calls[{slot}].") for slot, call in enumerate(calls)]
    if legacy_call and calls:
        add_unknown(entry, legacy_call)
    elif legacy_call:
        entry.uses = [_read_function(_LEGACY_CALL, "", legacy_call, f"{_LEGACY_CALL}.")]
    signed = signs_its_calls(item)
    for use, call in zip(entry.uses, calls):
        signature = get(call, "extra_content") or use.id.partition("__thought__")[2]  # LiteLLM puts it in the id
        use.signed = signed or bool(signature)
        entry.opaque_tokens += thinking_tokens("", signature) if signature else 0
    if get(item, "cache_control") or any(map(marks_cache, calls)):
        forbid_dropping(entry.uses)


def _read_call(slot: int, call: Any, path: str) -> Use:
    call_id = need(call, "id", str, path, "")
    if kind_of(call) == "custom":
        custom, path = get(call, "custom"), f"{path}custom."
        return read_free_text_use(slot, call_id, need(custom, "name", str, path), need(custom, "input", str, path))
    function = get(call, "function")
    if function is None and kind_of(call) not in ("", "function"):
        return Use(slot, call_id, kind_of(call), {}, "{}", may_edit=False)
    return _read_function(slot, call_id, function, f"{path}function.")


def _read_function(slot: int | str, call_id: str, function: Any, path: str) -> Use:
    tool = need(function, "name", str, path)
    return read_encoded_use(slot, call_id, tool, get(function, "arguments"), f"{path}arguments")


def _read_result(item: Any) -> Entry:
    call_id, *other_ids = _answered_ids(item)
    entry = read_result_message(call_id, get(item, "content"))
    output = entry.outputs[0]
    output.tool = get_text(item, "tool_name") or get_text(item, "name")
    output.images += len(get_list(item, "images"))
    output.may_drop = not marks_cache(item)
    if other_ids:  # one text cannot be divided among several calls
        entry.outputs = [output, *(read_output(entry, 0, each, None) for each in other_ids)]
        for each in entry.outputs:
            each.may_edit = False
    return entry


def _answered_ids(item: Any) -> Sequence[str]:
    call_id = need(item, "tool_call_id", str, default="")
    listed: Sequence[str] = need(item, "tool_call_ids", LIST, default=())  # SWE-agent's spelling
    if not all(isinstance(each, str) for each in listed):
        raise InvalidTranscript("tool_call_ids must be a list of strings")
    return listed if listed and not call_id else [call_id]
