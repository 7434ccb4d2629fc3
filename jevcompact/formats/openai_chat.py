"""OpenAI Chat Completions, and the many servers that imitate it."""

from __future__ import annotations

from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Use
from .base import REMOVED, Format
from .content import (
    encoded_like,
    has_substance,
    parts_of,
    read_content,
    read_encoded_use,
    read_free_form_use,
    read_output,
    weigh_locked,
    with_text,
)
from .records import ABSENT, LIST, edited, get, kind_of, need, updated

_SPEECH = ("refusal", "audio", "function_call")  # what a message can carry in place of content


class OpenAIChat(Format):
    name = "openai-chat"

    def claims(self, item: Any) -> bool:
        role = get(item, "role")
        return role == "tool" or (role == "assistant" and bool(get(item, "tool_calls")))

    def read(self, item: Any) -> Entry:
        role, content = need(item, "role", str), get(item, "content")
        if content is None and role in ("user", "system"):
            raise InvalidTranscript("content is missing")
        if role == "tool":
            return _read_tool_message(item, content)
        entry = read_content(role, content)
        if isinstance(reasoning := get(item, "reasoning_content"), str):
            entry.aside = reasoning
        calls = need(item, "tool_calls", LIST, default=())
        entry.uses = [_read_call(slot, call, f"tool_calls[{slot}].") for slot, call in enumerate(calls)]
        # Gemini signs only the first of parallel calls, so a sibling cannot outlive it.
        signed = get(item, "reasoning_details") or any(get(call, "extra_content") for call in calls)
        if signed or any("__thought__" in use.id for use in entry.uses):
            for use in entry.uses:
                use.bond = id(item)
        return entry

    def patch(self, item: Any, patch: Patch) -> Any:
        content = get(item, "content")
        for edit in patch.outputs.values():
            return REMOVED if edit.drop else updated(item, content=with_text(content, edit.text))
        calls = edited(get(item, "tool_calls"), patch.uses, patch_call)
        said = has_substance(parts_of(content, "content")) or any(get(item, key) for key in _SPEECH)
        return updated(item, tool_calls=calls or ABSENT) if calls or said else REMOVED


def patch_call(call: Any, edit: Edit) -> Any:
    function = get(call, "function")
    return updated(call, function=updated(function, arguments=encoded_like(get(function, "arguments"), edit.input)))


def _read_tool_message(item: Any, content: Any) -> Entry:
    ids = need(item, "tool_call_ids", LIST, default=())  # SWE-agent's spelling
    if get(item, "tool_call_id") is not None or not ids:
        ids = [need(item, "tool_call_id", str)]
    if not all(isinstance(call_id, str) for call_id in ids):
        raise InvalidTranscript("tool_call_ids must be a list of strings")
    outputs = [read_output(0, call_id, None if at else content, "content") for at, call_id in enumerate(ids)]
    for output in outputs:
        output.may_edit &= len(ids) == 1
    entry = Entry("user", outputs=outputs)
    weigh_locked(entry, content)
    return entry


def _read_call(slot: int, call: Any, path: str) -> Use:
    call_id = need(call, "id", str, path)
    if kind_of(call) == "custom":
        custom, path = get(call, "custom"), f"{path}custom."
        return read_free_form_use(slot, call_id, need(custom, "name", str, path), need(custom, "input", str, path))
    function = get(call, "function")
    if function is None and kind_of(call) not in ("", "function"):
        return Use(slot, call_id, kind_of(call), {}, "{}", may_edit=False)
    name = need(function, "name", str, f"{path}function.")
    return read_encoded_use(slot, call_id, name, get(function, "arguments"), f"{path}function.arguments")
