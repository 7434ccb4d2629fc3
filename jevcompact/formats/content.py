"""Content as Anthropic, OpenAI and LangChain write it: a string, or a list of parts that each have a `type`."""

from __future__ import annotations

from collections.abc import Container, Hashable, Sequence
from typing import Any

from ..core.errors import InvalidTranscript
from ..core.model import Entry, Output
from .opaque import add_file, add_image, add_result_image, add_thinking, add_unknown, source_of
from .records import LIST, check_record, get, has_any, kind_of, need, updated

ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
TEXT = frozenset({"text", "input_text", "output_text"})
THINKING = frozenset({"thinking", "redacted_thinking", "reasoning", "reasoning_content"})

_IMAGE = frozenset({"image", "image_url", "input_image", "computer_call_output", "image_generation_call"})
_FILE = frozenset({"document", "file", "input_file", "input_audio", "audio", "video", "media"})
_BEDROCK_FILES = ("image", "document", "video", "audio")
_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
_SERVER_CALLS = frozenset({"server_tool_use", "mcp_tool_use", "server_tool_call"})


def parts_of(content: Any, path: str = "content") -> Sequence[Any]:
    """The parts of some content. A string is one part."""
    if content is None:
        return ()
    if isinstance(content, str):
        return (content,)
    if not isinstance(content, LIST):
        raise InvalidTranscript(f"{path} must be a string or a list, not {type(content).__name__}")
    for slot, part in enumerate(content):
        if not isinstance(part, (str, dict)):
            check_record(part, f"{path}[{slot}]")
    return content


def is_text(part: Any) -> bool:
    return isinstance(part, str) or kind_of(part) in TEXT


def unwrapped(part: Any) -> Any:
    """LangChain wraps the parts that it has no type of its own for."""
    return get(part, "value") if kind_of(part) == "non_standard" else part


def signature_of(part: Any) -> Any:
    """What a part that holds thinking is signed or encrypted with, wherever its writer puts that."""
    if signature := get(part, "signature"):
        return signature
    part = unwrapped(part)
    for holder in (part, get(part, "extras"), get(part, "reasoning_content")):
        for key in ("signature", "data", "encrypted_content", "redacted_content"):
            if signature := get(holder, key):
                return signature
    return None


def is_bedrock_file(part: Any) -> bool:
    """Such a part has no `type`. LangChain passes it on as it is."""
    return not kind_of(part) and any(get(get(part, key), "source") for key in _BEDROCK_FILES)


def is_server_call(part: Any) -> bool:
    return kind_of(part) in _SERVER_CALLS


def is_compaction(part: Any) -> bool:
    """Whether the part is a provider's own summary of all that came before it. A failed one is empty."""
    part = unwrapped(part)
    return kind_of(part) == "compaction" and bool(get(part, "content") or get(part, "encrypted_content"))


def read_content(role: str, content: Any, path: str = "content", calls: Container[str] = ()) -> Entry:
    """An entry with the text and the weight of `content`. Parts of a type in `calls` are the caller's to read."""
    if isinstance(content, str) and role in ROLES:
        return Entry(ROLES[role], content)
    entry, texts = Entry(ROLES.get(role, "other")), []
    for slot, part in enumerate(parts_of(content, path)):
        if is_text(part):
            texts.append(_text(part, f"{path}[{slot}]."))
        elif kind_of(part) not in calls:
            weigh(entry, part)
    if entry.role == "other":  # its text may be a tool's, which must not be sent to Jev
        entry.aside = "\n".join(texts)
    else:
        entry.text = "\n".join(texts)
    return entry


def weigh(entry: Entry, part: Any) -> None:
    """Count a part that we never edit towards the entry's tokens."""
    part = unwrapped(part)
    kind = kind_of(part)
    if kind in THINKING:
        add_thinking(entry, get(part, kind) or get(part, "content") or get(part, "summary"), signature_of(part))
    elif kind in _IMAGE:
        add_image(entry, source_of(part))
    elif is_bedrock_file(part) or (kind in _FILE and kind_of(get(part, "source")) not in ("text", "content")):
        add_file(entry, part)
    else:
        add_unknown(entry, part)
        entry.replaces_history |= is_compaction(part)


def read_output(entry: Entry, slot: Hashable, call_id: str, content: Any, path: str = "content") -> Output:
    """A result in `entry`. One that holds more than text and images is held: such parts have rules of their own."""
    if isinstance(content, str):
        return Output(slot, call_id, content)
    output, texts = Output(slot, call_id, ""), []
    for at, part in enumerate(parts_of(content, path)):
        entry.marks_cache |= has_any(part, _CACHE_MARKS)
        if is_text(part):
            texts.append(_text(part, f"{path}[{at}]."))
        elif kind_of(part) in _IMAGE:
            add_result_image(output, source_of(part))
        else:
            output.may_edit = False
            weigh(entry, part)
    output.text = "\n".join(texts)
    return output


def read_result_message(call_id: str, content: Any, path: str = "content") -> Entry:
    """An entry that is one result and nothing else."""
    entry = Entry("user")
    entry.outputs = [read_output(entry, 0, call_id, content, path)]
    return entry


def with_text(content: Any, text: str, part_type: str = "text") -> Any:
    """A result's content with `text` in place of its text and images, in the shape that it had."""
    if not isinstance(content, LIST):
        return text
    first = next(filter(is_text, content), {"type": part_type})
    marks = {key: get(part, key) for part in content for key in _CACHE_MARKS if get(part, key)}
    if marks:
        return [updated({"type": part_type} if isinstance(first, str) else first, text=text, **marks)]
    return [text if isinstance(first, str) else updated(first, text=text)]


def _text(part: Any, path: str) -> str:
    text: str = part if isinstance(part, str) else need(part, "text", str, path)
    return text
