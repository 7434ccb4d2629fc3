"""Google GenAI `contents`. The field that is set tells a part's kind: snake case in Python, camel case in REST."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit
from ..core.model import Entry, Output, Use
from ..core.notes import OPENING
from .arguments import read_use
from .exchanges import relate_messages
from .opaque import add_file, add_result_image, add_thinking, add_unknown, source_of, thinking_tokens
from .parts import Kind, PartsFormat
from .records import ABSENT, LIST, fields_of, get, get_list, get_text, need, sdk_of, updated
from .structured import as_text
from .turns import same_side

_ROLES = {"model": "assistant", "user": "user", "tool": "user", "function": "user", "system": "system"}
_CAMEL_CASE = {
    "function_call": "functionCall",
    "function_response": "functionResponse",
    "thought_signature": "thoughtSignature",
    "inline_data": "inlineData",
    "file_data": "fileData",
    "mime_type": "mimeType",
    "will_continue": "willContinue",
    "partial_args": "partialArgs",
}
_UNFINISHED = ("will_continue", "partial_args", "scheduling")
_REQUIRED = ("url", "current_url", "safety_acknowledgement")  # in each response of computer use
_TAGS = ("type", "kind", "part_kind")  # other formats have `parts` too, but tag them


class GoogleGenAI(PartsFormat):
    name = "google-genai"
    parts_key = "parts"
    roles = _ROLES

    def claims(self, item: Any) -> bool:
        parts = get_list(item, "parts")
        if not parts and get(item, "role") is None and _media(item):
            return True
        return bool(parts) and not any(get(part, tag) for part in parts for tag in _TAGS)

    def role(self, item: Any) -> str:
        if isinstance(item, str) or need(item, "role", str, default=None) is None:
            return "user"
        return super().role(item)

    def parts(self, item: Any) -> Sequence[Any]:
        if _is_bare_prompt(item):
            return (item,)
        if get(item, "parts") is None and get(item, "role") == "model":  # as in a reply that was blocked
            return ()
        return super().parts(item)

    def kind(self, part: Any) -> Kind:
        if _field(part, "function_call") is not None:
            return "use"
        if _field(part, "function_response") is not None:
            return "result"
        if get(part, "thought"):
            return "reasoning"
        return "text" if isinstance(part, str) or get(part, "text") is not None else "other"

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        for part in self.parts(item):
            if self.kind(part) in ("text", "use") and (signature := _field(part, "thought_signature")):
                entry.opaque_tokens += thinking_tokens("", signature)
        return entry

    def read_use(self, slot: int, part: Any) -> Use:
        key = _spelling(part, "function_call")
        call, path = get(part, key), f"{key}."
        call_id, tool = need(call, "id", str, path, ""), need(call, "name", str, path)
        use = read_use(slot, call_id, tool, need(call, "args", dict, path, {}), f"{path}args")
        use.may_edit = not _is_unfinished(call)
        use.signed = bool(_field(part, "thought_signature"))
        return use

    def read_result(self, entry: Entry, slot: int, part: Any) -> Output:
        key = _spelling(part, "function_response")
        result, path = get(part, key), f"{key}."
        response = need(result, "response", dict, path, {})
        output = Output(slot, need(result, "id", str, path, ""), as_text(_shown(response), f"{path}response"))
        entry.aside += "".join(get_text(response, key) for key in _REQUIRED)
        output.tool = need(result, "name", str, path)
        output.is_error = bool(response.get("error"))
        output.may_edit = not _is_unfinished(result)
        for media in need(result, "parts", LIST, path, ()):
            if (source := source_of(media)).media_type.startswith("image/"):
                add_result_image(output, source)
            else:
                output.may_edit = False
                self.weigh(entry, media)
        return output

    def weigh(self, entry: Entry, part: Any) -> None:
        if get(part, "thought"):
            add_thinking(entry, get(part, "text"), _field(part, "thought_signature"))
        elif _media(part):
            add_file(entry, part)
        else:
            add_unknown(entry, part)

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        relate_messages(entries, same_side, must_alternate=True)  # a streamed reply is stored as several contents

    def user_message(self, text: str, like: Any) -> Any:
        message = {"role": "user", "parts": [{"text": text}]}
        sdk = sdk_of(like, "google.genai.types")
        return sdk.Content(**message) if sdk else message

    def patch_use(self, part: Any, edit: Edit) -> Any:
        key = _spelling(part, "function_call")
        return updated(part, **{key: updated(get(part, key), args=edit.input)})

    def patch_result(self, part: Any, edit: Edit) -> Any:
        key = _spelling(part, "function_response")
        result = get(part, key)
        old = get(result, "response") or {}
        response = {_text_key(old): edit.text, **{key: old[key] for key in _REQUIRED if key in old}}
        return updated(part, **{key: updated(result, response=response, parts=ABSENT)})


def _spelling(record: Any, key: str) -> str:
    return key if get(record, key) is not None else _CAMEL_CASE.get(key, key)


def _field(record: Any, key: str) -> Any:
    # Reading an SDK object's fields directly is many times quicker than asking it for one that it lacks.
    fields = fields_of(record)
    value = fields.get(key)
    return fields.get(_CAMEL_CASE.get(key)) if value is None else value


def _is_unfinished(call_or_result: Any) -> bool:
    return any(_field(call_or_result, key) for key in _UNFINISHED)


def _media(part: Any) -> Any:
    if _field(part, "uri") and _field(part, "mime_type"):  # an uploaded file
        return part
    return _field(part, "inline_data") or _field(part, "file_data")


def _is_bare_prompt(item: Any) -> bool:
    """The SDK takes a string, a part or an uploaded file in place of a user's message."""
    if isinstance(item, str):
        return True
    is_message = get(item, "role") is not None or get(item, "parts") is not None
    return not is_message and bool(_media(item) or get_text(item, "text"))


def _text_key(response: dict[str, Any]) -> str:
    """A response must stay an object. This is the key that a shortened one has its text under."""
    if response.get("error"):
        return "error"
    return "result" if _own_keys(response) == ["result"] else "output"  # the SDK calling a function writes `result`


def _own_keys(response: dict[str, Any]) -> list[str]:
    return [key for key in response if key not in _REQUIRED]


def _shown(response: dict[str, Any]) -> Any:
    """The result that a response only wraps, as a shortened one does, or else the whole response."""
    key = _text_key(response)
    is_shortened = _own_keys(response) == [key] and OPENING in get_text(response, key)
    return response[key] if is_shortened or list(response) == [key] else response
