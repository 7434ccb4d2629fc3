"""Reading and copying records, whether they are dicts, dataclasses or an SDK's objects."""

from __future__ import annotations

import copy
import dataclasses
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from ..core.edits import Edit
from ..core.errors import InvalidTranscript

LIST = (list, tuple)
ABSENT: Any = object()  # as a value for `updated`: remove the field

_KIND_NAMES = {str: "a string", dict: "an object", bool: "true or false", LIST: "a list"}


def get(record: Any, key: str) -> Any:
    """A field, or None if there is no such field or no record."""
    return record.get(key) if isinstance(record, dict) else getattr(record, key, None)


def get_text(record: Any, key: str) -> str:
    """A field that is a string, or else the empty string."""
    value = record.get(key) if isinstance(record, dict) else getattr(record, key, None)
    return value if isinstance(value, str) else ""


def get_list(record: Any, key: str) -> Sequence[Any]:
    """A field that is a list, or else nothing."""
    value = record.get(key) if isinstance(record, dict) else getattr(record, key, None)
    return value if isinstance(value, LIST) else ()


def has_any(record: Any, keys: Sequence[str]) -> bool:
    """Whether any of these fields is set and not empty. It is a quick way past fields that few messages have."""
    if isinstance(record, dict):
        return any(map(record.get, keys))
    return any(getattr(record, key, None) for key in keys)


def kind_of(record: Any) -> str:
    """The `type` field, by which most providers tell parts and items apart."""
    kind = record.get("type") if isinstance(record, dict) else getattr(record, "type", None)
    return kind if isinstance(kind, str) else ""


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


def is_record(value: Any) -> bool:
    return isinstance(value, dict) or hasattr(value, "__dict__") or dataclasses.is_dataclass(value)


def check_record(value: Any, name: str = "") -> None:
    if not is_record(value):
        found = "null" if value is None else type(value).__name__
        raise InvalidTranscript(f"{name} must be an object, not {found}".lstrip())


def fields_of(value: Any) -> dict[Any, Any]:
    """All the fields of a record by name. Anything else has none."""
    if isinstance(value, dict):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return getattr(value, "__dict__", {})


def sdk_of(record: Any, module: str) -> Any:
    """This module of an SDK if the record is one of that SDK's objects, which means that it is loaded. Else None."""
    package = module.partition(".")[0]
    is_its_object = any(base.__module__.partition(".")[0] == package for base in type(record).__mro__)
    return sys.modules.get(module) if is_its_object else None


def updated(record: Any, **changes: Any) -> Any:
    """A copy of the same type, with every other field as it was."""
    removed = [key for key, value in changes.items() if value is ABSENT]
    if isinstance(record, dict):
        clone = {**record, **changes}
        for key in removed:
            del clone[key]
        return clone
    values = {**changes, **dict.fromkeys(removed)}
    if hasattr(record, "model_copy"):
        model = record.model_copy(update=values)
        model.model_fields_set.difference_update(removed)  # an SDK sends every field that has been set, even to null
        return model
    instance = copy.copy(record)
    for key, value in values.items():
        object.__setattr__(instance, key, value)  # it may be frozen
    return instance


def edited(parts: Sequence[Any], edits: Mapping[Hashable, Edit], change: Callable[[Any, Edit], Any]) -> list[Any]:
    """`parts` without those that are dropped, and with `change` applied to the other edited ones."""
    kept = []
    for slot, part in enumerate(parts):
        if slot not in edits:
            kept.append(part)
        elif not edits[slot].drop:
            kept.append(change(part, edits[slot]))
    return kept
