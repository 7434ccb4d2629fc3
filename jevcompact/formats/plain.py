"""Plain messages: our `Message` dataclass, or the same thing as a dict with camel-case keys."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Message, Output, Use
from .arguments import read_use
from .base import REMOVED, Format
from .records import ABSENT, LIST, edited, get, need, updated
from .turns import number_turns

_ROLES = ("user", "assistant", "system")


class Plain(Format):
    name = "plain"

    def claims(self, item: Any) -> bool:
        if isinstance(item, dict):
            spoken = "text" in item and "role" in item and "content" not in item
            return spoken or "toolUses" in item or "toolResults" in item
        return isinstance(item, Message)

    def read(self, item: Any) -> Entry:
        uses, results, is_error = _field_names(item)
        role = need(item, "role", str)
        if role not in _ROLES:
            raise InvalidTranscript(f"role must be user, assistant or system, not {role[:40]!r}")
        entry = Entry(role, need(item, "text", str))
        if parts := need(item, uses, LIST, default=()):
            entry.uses = [_read_use(slot, use, f"{uses}[{slot}].") for slot, use in enumerate(parts)]
        if parts := need(item, results, LIST, default=()):
            entry.outputs = [_read_result(slot, r, f"{results}[{slot}].", is_error) for slot, r in enumerate(parts)]
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        number_turns(entries, lambda previous, entry: False)  # the spec counts every message (PIN-3)

    def patch(self, item: Any, patch: Patch) -> Any:
        uses_key, results_key, _ = _field_names(item)
        old_uses, old_results = get(item, uses_key), get(item, results_key)
        uses = edited(old_uses or (), patch.uses, _patch_use)
        results = edited(old_results or (), patch.outputs, lambda result, edit: updated(result, text=edit.text))
        if not (uses or results or get(item, "text").strip()):
            return REMOVED
        changes = {}
        if patch.uses:
            changes[uses_key] = type(old_uses)(uses)
        if patch.outputs:
            changes[results_key] = type(old_results)(results) if results or not isinstance(item, dict) else ABSENT
        return updated(item, **changes)


def _field_names(item: Any) -> tuple[str, str, str]:
    return (
        ("toolUses", "toolResults", "isError") if isinstance(item, dict) else ("tool_uses", "tool_results", "is_error")
    )


def _read_use(slot: int, part: Any, path: str) -> Use:
    call_id, tool = need(part, "tool_use_id", str, path), need(part, "tool", str, path)
    use = read_use(slot, call_id, tool, need(part, "input", dict, path), f"{path}input")
    use.mirrored = get(part, "text") is not None
    return use


def _read_result(slot: int, part: Any, path: str, is_error: str) -> Output:
    call_id, text = need(part, "tool_use_id", str, path), need(part, "text", str, path)
    return Output(slot, call_id, text, need(part, is_error, bool, path, False))


def _patch_use(use: Any, edit: Edit) -> Any:
    if edit.input is not None:
        use = updated(use, input=edit.input)
    return use if get(use, "text") is None else updated(use, text=edit.text)
