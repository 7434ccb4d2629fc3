"""The size of a call, in characters: what `keep` is a share of, and what no edit may add to."""

from __future__ import annotations

from .edits import Edit
from .model import ToolCall
from .text import to_json

CALL_CHARS = 100  # a call's id, name and envelope
IMAGE_CHARS = 5000


def call_size(call: ToolCall, edit: Edit | None = None) -> int:
    """The size of a call as it is, or after an edit."""
    if edit is None:
        return CALL_CHARS + len(call.use.input_json) + len(call.output.text) + IMAGE_CHARS * call.output.images
    if edit.drop:
        return 0
    return CALL_CHARS + len(input_json(call, edit)) + len(edit.text)


def input_json(call: ToolCall, edit: Edit) -> str:
    return call.use.input_json if edit.input is None else to_json(edit.input)
