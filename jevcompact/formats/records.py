"""Reading and copying records, whether they are dicts, dataclasses or an SDK's objects."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from ..core.edits import Edit
from ..core.errors import InvalidTranscript

LIST = (list, tuple)
ABSENT: Any = object()  # as a value for `updated`: remove the field

_KIND_NAMES = {str: "a string", dict: "an object", bool: "true or false", LIST: "a list"}


def get(record: Any, key: str) -> Any:
    return record.get(key) if isinstance(record, dict) else getattr(record, key, None)


def need(record: Any, key: str, kind: Any, path: str = "", default: Any = ABSENT) -> Any:
    """A field of the given kind. `path` leads to the record, for the error; `default` stands in for null."""
    value = record.get(key) if isinstance(record, dict) else getattr(record, key, None)
    if isinstance(value, kind):
        return value
    if not isinstance(record, dict):
        check_record(record, path.rstrip("."))
    if value is not None:
        raise InvalidTranscript(f"{path}{key} must be {_KIND_NAMES[kind]}, not {type(value).__name__}")
    if default is ABSENT:
        raise InvalidTranscript(f"{path}{key} is missing")
    return default


def check_record(record: Any, name: str) -> None:
    if not isinstance(record, dict) and not hasattr(record, "__dict__"):
        found = "null" if record is None else type(record).__name__
        raise InvalidTranscript(f"{name} must be an object, not {found}".lstrip())


def kind_of(record: Any) -> str:
    kind = get(record, "type")
    return kind if isinstance(kind, str) else ""


def updated(record: Any, **changes: Any) -> Any:
    """A copy of the same type, with every other field as it was."""
    if isinstance(record, dict):
        return {key: value for key, value in {**record, **changes}.items() if value is not ABSENT}
    values = {key: None if value is ABSENT else value for key, value in changes.items()}
    if hasattr(record, "model_copy"):
        clone = record.model_copy(update=values)
        # An SDK sends every field that has been set, even to null.
        clone.model_fields_set.difference_update(key for key in changes if changes[key] is ABSENT)
        return clone
    clone = copy.copy(record)
    for key, value in values.items():
        object.__setattr__(clone, key, value)  # it may be frozen
    return clone


def edited(parts: Sequence[Any], edits: Mapping[Hashable, Edit], change: Callable[[Any, Edit], Any]) -> list[Any]:
    """`parts` without those that are dropped, and with `change` applied to the other edited ones."""
    return [
        change(part, edits[slot]) if slot in edits else part
        for slot, part in enumerate(parts)
        if slot not in edits or not edits[slot].drop
    ]
