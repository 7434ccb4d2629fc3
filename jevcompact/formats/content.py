"""What the providers have in common: content as a string or a list of typed parts, and arguments as JSON."""

from __future__ import annotations

import json
from collections.abc import Hashable, Sequence
from typing import Any

from ..core.errors import InvalidTranscript, LimitExceeded
from ..core.limits import MAX_DEPTH, TOO_DEEP, check_depth
from ..core.model import Entry, Output, Use
from ..core.text import to_json
from ..core.tokens import IMAGE_TOKENS
from .records import LIST, check_record, get, kind_of, need, updated

THINKING = frozenset({"thinking", "redacted_thinking"})

_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_TEXT = frozenset({"text", "input_text", "output_text"})
_IMAGE = frozenset({"image", "image_url", "input_image"})
_FILE = frozenset({"document", "file", "input_file", "input_audio", "audio"})
_ENCRYPTED_CHARS_PER_TOKEN = 4
_FILE_CHARS_PER_TOKEN = 20  # a guess: providers charge for a file by the page or the second, not by its bytes


def parts_of(content: Any, path: str) -> Sequence[Any]:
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
    return isinstance(part, str) or kind_of(part) in _TEXT


def has_substance(parts: Sequence[Any]) -> bool:
    """Whether these parts make a message worth sending, once its calls are gone."""
    return any(_text(part, "").strip() if is_text(part) else kind_of(part) not in THINKING for part in parts)


def read_content(role: str, content: Any, path: str = "content", calls: frozenset[str] = frozenset()) -> Entry:
    """An entry with the text and the weight of `content`. Parts of a type in `calls` are the caller's to read."""
    entry, texts = Entry(_ROLES.get(role, "other")), []
    for slot, part in enumerate(parts_of(content, path)):
        if is_text(part):
            texts.append(_text(part, f"{path}[{slot}]."))
        elif kind_of(part) not in calls:
            weigh(entry, part)
    if entry.role == "other":  # such as the old `function` role, whose text is a result and must not be sent
        entry.aside = "\n".join(texts)
    else:
        entry.text = "\n".join(texts)
    return entry


def weigh(entry: Entry, part: Any) -> None:
    """Count a part that we never edit towards the entry's tokens."""
    kind = kind_of(part)
    if kind in _IMAGE or kind == "computer_call_output":
        entry.opaque_tokens += IMAGE_TOKENS
    elif kind == "non_standard" and kind_of(get(part, "value")) in THINKING:  # LangChain wraps what it does not know
        weigh(entry, get(part, "value"))
    elif kind in THINKING or kind == "reasoning":
        # The signature holds the whole reasoning, of which the text may be a summary or nothing.
        sealed = get(part, "signature") or get(part, "data") or get(part, "encrypted_content")
        text = get(part, "thinking") or get(part, "reasoning") or get(part, "summary") or ""
        entry.opaque_tokens += max(_size(sealed), _size(text)) // _ENCRYPTED_CHARS_PER_TOKEN
        entry.thinking_blocks += 1
    elif kind in _FILE and kind_of(get(part, "source")) not in ("text", "content"):
        entry.opaque_tokens += max(IMAGE_TOKENS, _size(part) // _FILE_CHARS_PER_TOKEN)
    else:
        entry.opaque_tokens += _size(part) // 3


def read_output(slot: Hashable, call_id: str, content: Any, path: str, is_error: bool = False) -> Output:
    """A result. One that holds more than text and images is locked: such parts have rules of their own."""
    if isinstance(content, str):
        return Output(slot, call_id, content, is_error)
    parts = parts_of(content, path)
    texts = [_text(part, f"{path}[{at}].") for at, part in enumerate(parts) if is_text(part)]
    images = sum(kind_of(part) in _IMAGE for part in parts)
    return Output(slot, call_id, "\n".join(texts), is_error, images, may_edit=len(texts) + images == len(parts))


def weigh_locked(entry: Entry, content: Any) -> None:
    for part in content if isinstance(content, LIST) else ():
        if not is_text(part) and kind_of(part) not in _IMAGE:
            weigh(entry, part)


def read_result_message(call_id: str, content: Any, path: str, is_error: bool = False) -> Entry:
    """An entry that is one result and nothing else."""
    entry = Entry("user", outputs=[read_output(0, call_id, content, path, is_error)])
    weigh_locked(entry, content)
    return entry


def with_text(content: Any, text: str, part_type: str = "text") -> Any:
    """A result's content with `text` in place of its text and images, in the shape that it had."""
    if not isinstance(content, LIST):
        return text
    first = next(filter(is_text, content), {"type": part_type})
    return [text if isinstance(first, str) else updated(first, text=text)]


def read_use(slot: Hashable, call_id: str, tool: str, arguments: Any, path: str) -> Use:
    """A use whose arguments are an object."""
    try:
        as_json = to_json(arguments)
    except RecursionError:
        raise LimitExceeded(f"{path}: {TOO_DEEP}") from None
    except (TypeError, ValueError) as error:
        raise InvalidTranscript(f"{path} is not JSON data: {error}") from None
    if len(as_json) > 2 * MAX_DEPTH and as_json.count("[") + as_json.count("{") > MAX_DEPTH:
        check_depth(arguments)
    return Use(slot, call_id, tool, arguments, as_json)


def read_encoded_use(slot: Hashable, call_id: str, tool: str, arguments: Any, path: str) -> Use:
    """A use whose arguments should be a JSON string, though models also write broken JSON and servers objects."""
    try:
        decoded = json.loads(arguments) if isinstance(arguments, str) else arguments
    except RecursionError:
        raise LimitExceeded(f"{path}: {TOO_DEEP}") from None
    except ValueError:
        decoded = None
    if isinstance(decoded, dict):
        return read_use(slot, call_id, tool, decoded, path)
    if not isinstance(arguments, (str, type(None))):
        raise InvalidTranscript(f"{path} must be a string, not {type(arguments).__name__}")
    return read_free_form_use(slot, call_id, tool, arguments or "")


def read_free_form_use(slot: Hashable, call_id: str, tool: str, text: str) -> Use:
    arguments = {"input": text}
    return Use(slot, call_id, tool, arguments, to_json(arguments), may_remove_arguments=False)


def is_indirect(call: Any) -> bool:
    """Whether a server-side program made the call, and so waits for its result as it is."""
    return kind_of(get(call, "caller")) not in ("", "direct")


def encoded_like(old: Any, arguments: dict[str, Any] | None) -> Any:
    return to_json(arguments) if isinstance(old, str) else arguments


def _text(part: Any, path: str) -> str:
    text: str = part if isinstance(part, str) else need(part, "text", str, path)
    return text


def _size(value: Any) -> int:
    """The characters in a value of unknown shape."""
    size, pending, seen = 0, [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            size += len(value)
        elif id(value) not in seen:
            seen.add(id(value))
            fields = value if isinstance(value, (dict, *LIST)) else getattr(value, "__dict__", ())
            pending += [*fields, *fields.values()] if isinstance(fields, dict) else fields
    return size
