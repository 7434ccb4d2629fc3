"""A call's arguments, which providers hold as an object, as JSON in a string, or as free text."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterator
from typing import Any

from ..core.edits import Edit
from ..core.errors import InvalidTranscript, LimitExceeded
from ..core.limits import MAX_DEPTH, TOO_DEEP, check_depth
from ..core.model import Use
from ..core.numbers import read_number
from ..core.text import to_json
from .records import get, kind_of

_BEFORE_A_KEY_OR_VALUE = r"\s*[{,:]\s*"
_decode = json.JSONDecoder(parse_float=read_number).decode  # so that the archive has each number as it was written


def read_use(slot: Hashable, call_id: str, tool: str, arguments: dict[str, Any], path: str) -> Use:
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
        decoded = _decode(arguments) if isinstance(arguments, str) else arguments
    except RecursionError:
        raise LimitExceeded(f"{path}: {TOO_DEEP}") from None
    except ValueError:
        decoded = None
    if isinstance(decoded, dict):
        return read_use(slot, call_id, tool, decoded, path)
    if arguments is not None and not isinstance(arguments, str):
        raise InvalidTranscript(f"{path} must be a string, not {type(arguments).__name__}")
    return read_free_text_use(slot, call_id, tool, arguments or "")


def read_free_text_use(slot: Hashable, call_id: str, tool: str, text: str) -> Use:
    """A use whose input is one string, which the provider requires."""
    arguments = {"input": text}
    return Use(slot, call_id, tool, arguments, to_json(arguments), may_remove_arguments=False)


def is_indirect(call: Any) -> bool:
    """Whether a server-side program made the call, and so waits for its result as it is."""
    caller = get(call, "caller")
    return caller is not None and kind_of(caller) not in ("", "direct")


def kept_arguments(old: Any, edit: Edit) -> Any:
    """The arguments that the edit keeps, as an object or a JSON string, whichever `old` is.

    A string is cut and not written afresh, because decoding rounds long numbers and forgets escapes.
    """
    kept = edit.input or {}
    if not isinstance(old, str):
        return kept
    try:
        members = [source for key, source in _members(old) if key in kept]
    except ValueError:  # a second copy of the arguments, which a stream may have left unfinished
        return to_json(kept)
    return "{" + ",".join(members) + "}"


def _members(source: str) -> Iterator[tuple[str, str]]:
    """Each key of a JSON object, with the source text of that key and its value."""
    tokens, end = [], 0
    decoder, separator = json.JSONDecoder(), re.compile(_BEFORE_A_KEY_OR_VALUE)
    while match := separator.match(source, end):
        _, end = decoder.raw_decode(source, match.end())
        tokens.append(source[match.end() : end])
    if source[end:].strip() != "}":
        raise ValueError("not a JSON object")
    for key, value in zip(tokens[::2], tokens[1::2]):
        yield str(json.loads(key)), f"{key}:{value}"
