"""OpenAI Chat Completions, and the many servers that imitate it. Ollama's messages are these without call ids."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Image, Output, Use
from .arguments import kept_arguments, read_encoded_use, read_free_text_use
from .base import REMOVED, Format
from .content import ROLES, read_content, read_result_message, with_text
from .exchanges import drop_together, relate_messages
from .opaque import add_image, add_result_image, add_unknown, source_of, thinking_tokens
from .reasoning_fields import REASONING_FIELDS, read_reasoning, signs_its_calls, without_claudes_blocks
from .records import ABSENT, LIST, edited, get, get_list, get_text, has_any, kind_of, need, sdk_of, updated

_RESULT_ROLES = ("tool", "function")
_LEGACY_CALL = "function_call"  # a reply's one call, from before there was `tool_calls`; also that call's slot
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_RARE_FIELDS = (*REASONING_FIELDS, _LEGACY_CALL, "images", "refusal", "audio", "cache_control")


class OpenAIChat(Format):
    name = "openai-chat"

    def claims(self, item: Any) -> bool:
        role = get(item, "role")
        if role in _RESULT_ROLES:
            return has_any(item, ("tool_call_id", "tool_call_ids", "tool_name"))
        return role == "assistant" and bool(get(item, "tool_calls") or get(item, _LEGACY_CALL))

    def read(self, item: Any) -> Entry:
        role, content = need(item, "role", str), get(item, "content")
        if role in _RESULT_ROLES:
            return _read_result(item)
        if content is None and role in ("user", "system") and not get(item, "images"):
            raise InvalidTranscript("content is missing")
        entry = read_content(role, content)
        if entry.role == "other" and _is_misspelt(role, item):
            raise InvalidTranscript(f"role must be one of {', '.join([*ROLES, *_RESULT_ROLES])}, not {role[:40]!r}")
        calls = need(item, "tool_calls", LIST, default=())
        entry.uses = [_read_call(entry, slot, call) for slot, call in enumerate(calls)]
        if has_any(item, _RARE_FIELDS):
            _read_rare_fields(entry, item)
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
            return self.unless_empty(updated(item, function_call=call))
        calls = edited(get(item, "tool_calls"), patch.uses, patch_call)
        return updated(item, tool_calls=calls) if calls else self.unless_empty(updated(item, tool_calls=ABSENT))

    def user_message(self, text: str, like: Any) -> Any:
        sdk = sdk_of(like, "ollama")  # OpenAI's SDK has objects only for replies
        return sdk.Message(role="user", content=text) if sdk else {"role": "user", "content": text}

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        if original is not None:  # a message's thinking comes ahead of its calls, so their edits leave it valid
            return item
        return self.unless_empty(updated(item, **without_claudes_blocks(item)))


def patch_call(call: Any, edit: Edit) -> Any:
    """An element of `tool_calls` without the arguments that the edit removes."""
    return updated(call, function=_patch_function(get(call, "function"), edit))


def _patch_function(function: Any, edit: Edit) -> Any:
    return updated(function, arguments=kept_arguments(get(function, "arguments"), edit))


def _is_misspelt(role: str, item: Any) -> bool:
    """Agents log messages with roles of their own, such as `exit`. Those pass through, but take no part in calls."""
    return role.strip(" .").lower() in (*ROLES, *_RESULT_ROLES) or has_any(item, ("tool_calls", "tool_call_id"))


def _read_rare_fields(entry: Entry, item: Any) -> None:
    read_reasoning(entry, item, get_text(item, "model"))
    if signs_its_calls(item):
        drop_together(entry.uses)
    for image in get_list(item, "images"):
        add_image(entry, _listed_image(image))
    for key in ("refusal", "audio"):
        if spoken := get(item, key):
            add_unknown(entry, spoken)
    if legacy_call := get(item, _LEGACY_CALL):
        if entry.uses:
            add_unknown(entry, legacy_call)
        else:
            entry.uses = [_read_function(_LEGACY_CALL, "", legacy_call, f"{_LEGACY_CALL}.")]
    entry.marks_cache |= bool(entry.uses and get(item, "cache_control"))


def _listed_image(image: Any) -> Image:
    """One of a message's `images`: for Ollama its data or the path of its file, and for gateways a part."""
    value = get(image, "value") or image
    if isinstance(value, PurePath) or (isinstance(value, str) and value.lower().endswith(_IMAGE_SUFFIXES)):
        return Image(address=str(value))
    return Image(data=value) if isinstance(value, (str, bytes)) else source_of(value)


def _read_call(entry: Entry, slot: int, call: Any) -> Use:
    path = f"tool_calls[{slot}]."
    call_id, kind, function = need(call, "id", str, path, ""), kind_of(call), get(call, "function")
    if kind == "custom":
        custom, path = get(call, "custom"), f"{path}custom."
        use = read_free_text_use(slot, call_id, need(custom, "name", str, path), need(custom, "input", str, path))
    elif function is None and kind not in ("", "function"):
        use = Use(slot, call_id, kind, {}, "{}", may_edit=False)
    else:
        use = _read_function(slot, call_id, function, f"{path}function.")
    # Gemini's signature, which LiteLLM puts in the id.
    if signature := get(call, "extra_content") or call_id.partition("__thought__")[2]:
        use.signed = True
        entry.opaque_tokens += thinking_tokens("", signature)
    entry.marks_cache |= bool(get(call, "cache_control"))
    return use


def _read_function(slot: int | str, call_id: str, function: Any, path: str) -> Use:
    tool = need(function, "name", str, path)
    return read_encoded_use(slot, call_id, tool, get(function, "arguments"), f"{path}arguments")


def _read_result(item: Any) -> Entry:
    entry = read_result_message(need(item, "tool_call_id", str, default=""), get(item, "content"))
    output = entry.outputs[0]
    output.tool = get_text(item, "tool_name") or get_text(item, "name")
    for image in get_list(item, "images"):
        add_result_image(output, _listed_image(image))
    entry.marks_cache |= bool(get(item, "cache_control"))
    if not output.id:
        _read_listed_ids(entry, need(item, "tool_call_ids", LIST, default=()))
    return entry


def _read_listed_ids(entry: Entry, ids: Sequence[Any]) -> None:
    """SWE-agent lists the calls that a result answers. One text cannot be divided among several."""
    if not all(isinstance(each, str) for each in ids):
        raise InvalidTranscript("tool_call_ids must be a list of strings")
    if ids:
        output = entry.outputs[0]
        output.id = ids[0]
        output.may_edit &= len(ids) == 1
        entry.outputs = [output, *(Output(0, each, "", may_edit=False) for each in ids[1:])]
