"""Amazon Bedrock's Converse API, whose messages Strands uses too. A block has one key, which tells its kind."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit
from ..core.model import Entry, Output, Use
from .arguments import read_free_text_use, read_use
from .content import is_bedrock_file
from .exchanges import relate_messages
from .opaque import add_file, add_image, add_result_image, add_thinking, add_unknown, source_of
from .parts import Kind, PartsFormat
from .records import LIST, get, get_list, get_text, kind_of, need, updated
from .structured import as_text
from .turns import forbid_dropping

_KINDS: dict[str, Kind] = {"text": "text", "toolUse": "use", "toolResult": "result", "reasoningContent": "thinking"}
_ID_OF_ANTHROPIC_OR_OPENAI = r"(?:toolu_|call_)[A-Za-z0-9]{24}"  # which Strands can talk to, and which take any order


class Bedrock(PartsFormat):
    name = "bedrock"

    def claims(self, item: Any) -> bool:
        blocks = get_list(item, "content")
        if get(item, "role") is None or any(map(kind_of, blocks)):
            return False
        return any(isinstance(block, dict) and (_key(block) or is_bedrock_file(block)) for block in blocks)

    def kind(self, part: Any) -> Kind:
        if isinstance(part, str):
            return "text"
        key = _key(part)
        if key in ("toolUse", "toolResult") and kind_of(get(part, key)):  # a type marks the server's own tools
            return "other"
        if key == "reasoningContent" and get(_provider_data(part), "provider") not in (None, "anthropic"):
            return "reasoning"
        return _KINDS.get(key, "other")

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        # A server tool may wait for this turn, and a cache point cannot be all that is left of a message.
        if entry.other_parts:
            forbid_dropping(entry.uses[:1])
        # What stands beside the results would be left next to the previous user turn, and roles must alternate.
        if entry.outlives_calls:
            forbid_dropping(entry.outputs)
        return entry

    def read_use(self, slot: int, part: Any) -> Use:
        call = get(part, "toolUse")
        call_id, tool = need(call, "toolUseId", str, "toolUse."), need(call, "name", str, "toolUse.")
        arguments = get(call, "input")
        if isinstance(arguments, dict):
            use = read_use(slot, call_id, tool, arguments, "toolUse.input")
        else:
            use = read_free_text_use(slot, call_id, tool, as_text(arguments, "toolUse.input"))
        use.signed = bool(get(call, "reasoningSignature"))  # where Strands keeps Gemini's
        return use

    def read_result(self, entry: Entry, slot: int, part: Any) -> Output:
        result = get(part, "toolResult")
        output = Output(slot, need(result, "toolUseId", str, "toolResult."), "", get(result, "status") == "error")
        texts = []
        for at, block in enumerate(need(result, "content", LIST, "toolResult.")):
            path = f"toolResult.content[{at}]."
            if get(block, "text") is not None:
                texts.append(need(block, "text", str, path))
            elif isinstance(block, dict) and "json" in block:
                texts.append(as_text(block["json"], f"{path}json"))
            elif get(block, "image") is not None:
                add_result_image(output, source_of(block))
            else:
                output.may_edit = False
                self.weigh(entry, block)
        output.text = "\n".join(texts)
        return output

    def weigh(self, entry: Entry, part: Any) -> None:
        if reasoning := get(part, "reasoningContent"):
            encrypted = get(get(reasoning, "providerData"), "data")
            add_thinking(entry, get(get(reasoning, "reasoningText"), "text"), encrypted or self.signature(part))
        elif get(part, "image"):
            add_image(entry, source_of(part))
        elif is_bedrock_file(part):
            add_file(entry, part)
        else:
            add_unknown(entry, part)

    def signature(self, part: Any) -> Any:
        reasoning = get(part, "reasoningContent")
        return get(get(reasoning, "reasoningText"), "signature") or get(reasoning, "redactedContent")

    def writer(self, item: Any, part: Any) -> str:
        return get_text(_provider_data(part), "modelId")

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        ids = [use.id for entry in entries for use in entry.uses]
        relate_messages(entries, must_alternate=not (ids and re.fullmatch(_ID_OF_ANTHROPIC_OR_OPENAI, ids[-1])))

    def user_message(self, text: str, like: Any) -> Any:
        return {"role": "user", "content": [{"text": text}]}

    def between_user_messages(self) -> list[Any]:
        return [{"role": "assistant", "content": [{"text": "(Earlier turns are summarized in the next message.)"}]}]

    def patch_use(self, part: Any, edit: Edit) -> Any:
        return updated(part, toolUse=updated(get(part, "toolUse"), input=edit.input))

    def patch_result(self, part: Any, edit: Edit) -> Any:
        return updated(part, toolResult=updated(get(part, "toolResult"), content=[{"text": edit.text}]))


def _provider_data(block: Any) -> Any:
    """Where Strands records who wrote some reasoning, and keeps OpenAI's encrypted form of it."""
    return get(get(block, "reasoningContent"), "providerData")


def _key(block: Any) -> str:
    for key in _KINDS:
        if get(block, key) is not None:
            return key
    return ""
