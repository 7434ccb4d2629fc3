"""Pydantic AI's `ModelRequest` and `ModelResponse`, as objects or as the dicts that its type adapter writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit
from ..core.model import Entry, Output, Use
from .arguments import kept_arguments, read_encoded_use
from .exchanges import keep_with_reasoning, relate_messages
from .opaque import add_file, add_image, add_result_image, add_thinking, add_unknown, source_of, thinking_tokens
from .parts import Kind, PartsFormat
from .records import LIST, get, get_list, get_text, has_any, need, sdk_of, updated
from .structured import as_text
from .turns import forbid_dropping

_ROLES = {"request": "user", "response": "assistant"}
_KINDS: dict[str, Kind] = {"text": "text", "tool-call": "use", "tool-return": "result"}
_MEDIA = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")
_MAY_SERVE_CLAUDE = ("anthropic", "bedrock", "openrouter", "litellm")


class PydanticAI(PartsFormat):
    name = "pydantic-ai"
    parts_key = "parts"
    text_key = "content"
    role_key = "kind"
    roles = _ROLES

    def claims(self, item: Any) -> bool:
        return get_text(item, "kind") in _ROLES and isinstance(get(item, "parts"), LIST)

    def role(self, item: Any) -> str:
        role = super().role(item)
        part_kinds = {get_text(part, "part_kind") for part in get_list(item, "parts")}
        return "system" if part_kinds == {"system-prompt"} else role

    def kind(self, part: Any) -> Kind:
        kind = get_text(part, "part_kind")
        if kind == "thinking":
            return "thinking" if _may_be_claudes(part) else "reasoning"
        if kind == "retry-prompt" and get(part, "tool_name"):
            return "result"
        return _KINDS.get(kind, "other")

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        prompts = []
        parts = self.parts(item)
        for part, following in zip(parts, [*parts[1:], None]):
            if get(part, "part_kind") == "user-prompt":
                prompts += _read_prompt(entry, get(part, "content"))
            elif self.kind(part) == "reasoning" and get(part, "id") and get(part, "signature"):
                keep_with_reasoning(entry, leads_to_a_call=self.kind(following) == "use")
            elif get(part, "part_kind") == "builtin-tool-call":  # which may wait for the turn that these calls bring
                forbid_dropping(entry.uses)
            elif signature := _gemini_signature(part):
                entry.opaque_tokens += thinking_tokens("", signature)
        entry.text = entry.text or "\n".join(prompts)
        return entry

    def read_use(self, slot: int, part: Any) -> Use:
        call_id, tool = need(part, "tool_call_id", str), need(part, "tool_name", str)
        use = read_encoded_use(slot, call_id, tool, get(part, "args") or {}, "args")
        use.may_edit = not get(part, "tool_kind")  # the framework reads such a call again, as when it loads a tool
        use.signed = bool(_gemini_signature(part))
        return use

    def read_result(self, entry: Entry, slot: int, part: Any) -> Output:
        output = Output(slot, need(part, "tool_call_id", str), "")
        outcome = "retried" if get(part, "part_kind") == "retry-prompt" else get(part, "outcome")
        output.is_error = outcome not in (None, "success")
        output.user_text = outcome == "denied"
        content = get(part, "content")
        values = content if isinstance(content, LIST) else [content]
        for media in filter(_is_media, values):
            if _is_image(media):
                add_result_image(output, source_of(media))
            else:
                output.may_edit = False
                add_file(entry, media)
        if any(map(_is_media, values)):
            output.text = "\n".join(as_text(value, "content") for value in values if not _is_media(value))
        elif content is not None:
            output.text = as_text(content, "content")
        return output

    def weigh(self, entry: Entry, part: Any) -> None:
        kind = get(part, "part_kind")
        if kind == "thinking":
            add_thinking(entry, get(part, "content"), get(part, "signature"))
        elif kind == "file":
            _add_media(entry, get(part, "content"))
        elif kind == "instruction-baseline":  # a record that is never sent
            entry.other_parts += 1
        elif kind != "user-prompt":
            add_unknown(entry, part)

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        providers = [get(item, "provider_name") for item in items if get(item, "kind") == "response"]
        for item, entry in zip(items, entries):
            if entry.role == "assistant" and entry.other_parts:
                entry.replaces_history = any(_is_summary_for(providers[-1], part) for part in self.parts(item))
        relate_messages(entries)

    def user_message(self, text: str, like: Any) -> Any:
        sdk = sdk_of(like, "pydantic_ai.messages")
        if not sdk:
            return {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": text}]}
        prompt = sdk.UserPromptPart(text)
        prompt.timestamp = like.timestamp or prompt.timestamp  # so that the same input gives the same output
        return sdk.ModelRequest([prompt])

    def patch_use(self, part: Any, edit: Edit) -> Any:
        return updated(part, args=kept_arguments(get(part, "args"), edit))

    def patch_result(self, part: Any, edit: Edit) -> Any:
        return updated(part, content=edit.text)


def _read_prompt(entry: Entry, content: Any) -> list[str]:
    """The texts of a prompt. Its other contents are counted towards `entry`."""
    texts = []
    for value in content if isinstance(content, LIST) else [content]:
        if isinstance(value, str):
            texts.append(value)
        elif text := get_text(value, "content"):
            texts.append(text)
        elif _is_media(value):
            _add_media(entry, value)
        else:
            add_unknown(entry, value)
    return texts


def _is_media(value: Any) -> bool:
    # A tool's own record may have a `kind` too.
    return get_text(value, "kind") in _MEDIA and has_any(value, ("data", "url", "file_id"))


def _is_image(media: Any) -> bool:
    return get(media, "kind") == "image-url" or source_of(media).media_type.startswith("image/")


def _add_media(entry: Entry, media: Any) -> None:
    if _is_image(media):
        add_image(entry, source_of(media))
    else:
        add_file(entry, media)


def _may_be_claudes(thinking: Any) -> bool:
    provider = get_text(thinking, "provider_name")
    is_openais = get_text(thinking, "id").startswith("rs_")
    may_serve_claude = not provider or any(name in provider for name in _MAY_SERVE_CLAUDE)
    return bool(get(thinking, "signature")) and may_serve_claude and not is_openais


def _gemini_signature(part: Any) -> Any:
    return get(get(part, "provider_details"), "thought_signature")


def _is_summary_for(provider: Any, part: Any) -> bool:
    """A provider's summary stands for the history only as long as the conversation stays with that provider."""
    has_summary = get(part, "content") or get(part, "encrypted_content")
    return get(part, "part_kind") == "compaction" and bool(has_summary) and get(part, "provider_name") == provider
