"""Plain messages: our `Message` dataclass, or the same thing as a dict with camel-case keys."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Message, Output, Use
from .arguments import read_use
from .base import REMOVED, Format
from .records import ABSENT, LIST, edited, get, need, updated
from .turns import number_turns

_ROLES = ("user", "assistant", "system")


@dataclass(frozen=True)
class _FieldNames:
    uses: str
    results: str
    is_error: str


_IN_A_DICT = _FieldNames("toolUses", "toolResults", "isError")
_IN_A_DATACLASS = _FieldNames("tool_uses", "tool_results", "is_error")


class Plain(Format):
    name = "plain"

    def claims(self, item: Any) -> bool:
        if isinstance(item, dict):
            spoken = "text" in item and "role" in item and "content" not in item
            return spoken or "toolUses" in item or "toolResults" in item
        return isinstance(item, Message)

    def read(self, item: Any) -> Entry:
        names = _field_names(item)
        role = need(item, "role", str)
        if role not in _ROLES:
            raise InvalidTranscript(f"role must be user, assistant or system, not {role[:40]!r}")
        entry = Entry(role, need(item, "text", str))
        if uses := need(item, names.uses, LIST, default=()):
            entry.uses = [_read_use(slot, use, names) for slot, use in enumerate(uses)]
        if results := need(item, names.results, LIST, default=()):
            entry.outputs = [_read_result(slot, result, names) for slot, result in enumerate(results)]
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        number_turns(entries, lambda previous, entry: False)  # the spec counts every message (PIN-3)

    def patch(self, item: Any, patch: Patch) -> Any:
        names = _field_names(item)
        old_uses, old_results = get(item, names.uses), get(item, names.results)
        uses = edited(old_uses or (), patch.uses, _patch_use)
        results = edited(old_results or (), patch.outputs, _patch_result)
        if not (uses or results or get(item, "text").strip()):  # BUILD-6
            return REMOVED
        changes = {}
        if patch.uses:
            changes[names.uses] = type(old_uses)(uses)
        if patch.outputs:
            keeps_the_field = results or not isinstance(item, dict)  # BUILD-7
            changes[names.results] = type(old_results)(results) if keeps_the_field else ABSENT
        return updated(item, **changes)

    def user_message(self, text: str, like: Any) -> Any:
        return {"role": "user", "text": text, "toolUses": []} if isinstance(like, dict) else Message("user", text)


def _field_names(item: Any) -> _FieldNames:
    return _IN_A_DICT if isinstance(item, dict) else _IN_A_DATACLASS


def _read_use(slot: int, part: Any, names: _FieldNames) -> Use:
    """DATA-2."""
    path = f"{names.uses}[{slot}]."
    call_id, tool = need(part, "tool_use_id", str, path), need(part, "tool", str, path)
    use = read_use(slot, call_id, tool, need(part, "input", dict, path), f"{path}input")
    use.mirrored = get(part, "text") is not None
    return use


def _read_result(slot: int, part: Any, names: _FieldNames) -> Output:
    """DATA-3."""
    path = f"{names.results}[{slot}]."
    call_id, text = need(part, "tool_use_id", str, path), need(part, "text", str, path)
    return Output(slot, call_id, text, need(part, names.is_error, bool, path, False))


def _patch_use(use: Any, edit: Edit) -> Any:
    if edit.input is not None:
        use = updated(use, input=edit.input)
    return use if get(use, "text") is None else updated(use, text=edit.text)  # BUILD-5


def _patch_result(result: Any, edit: Edit) -> Any:
    return updated(result, text=edit.text)
