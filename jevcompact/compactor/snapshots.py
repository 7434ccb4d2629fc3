"""Snapshots, which tell whether a message still has the content that it had earlier.

Identity cannot tell: callers edit messages in place, and frameworks pass a fresh copy on every turn. Hashing every
message costs more than parsing it. So a snapshot copies the containers and shares the strings, and
`snapshot == message` is mostly the interpreter's own comparison of dicts and lists.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from ..core.limits import MAX_DEPTH

_SCALARS = (str, int, float, bytes, type(None))


def snapshot(message: Any) -> Any:
    """A value that equals any message with the content that this one has now. Put it on the left of `==`."""
    return _copy(message, {}, 0)


def count_unchanged(snapshots: list[Any], messages: list[Any]) -> int:
    """How many messages, from the first on, equal their snapshots."""
    if snapshots == messages[: len(snapshots)]:  # as they usually are, and one comparison is quicker
        return len(snapshots)
    count = 0
    for earlier, message in zip(snapshots, messages):
        if earlier != message:
            break
        count += 1
    return count


class _EqualFields:
    """Equals an object of the same type with equal fields. A plain class's own `==` would compare identities."""

    def __init__(self, kind: type, fields: Any, extra_fields: Any) -> None:
        self.kind = kind
        self.fields = fields
        self.extra_fields = extra_fields

    def __eq__(self, other: object) -> bool:
        if type(other) is not self.kind or self.fields != other.__dict__:
            return False
        return bool(self.extra_fields == _extra_fields(other))


class _SameObject:
    """Equals only the value itself. It stands for one that we cannot look into, such as an array."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return other is self.value


def _copy(value: Any, copies: dict[int, Any], depth: int) -> Any:
    """`copies` holds the values met so far, by id, because what a tool attaches to a message may refer to itself."""
    identity = id(value)
    if identity in copies or depth > MAX_DEPTH:
        earlier = copies.get(identity)
        return _SameObject(value) if earlier is None else earlier
    copies[identity] = None  # until the copy is made

    copy: Any
    if isinstance(value, dict):
        copy = dict(value)
        for key, item in value.items():
            if not isinstance(item, _SCALARS):
                copy[key] = _copy(item, copies, depth + 1)
    elif isinstance(value, list):
        copy = []
        for item in value:
            copy.append(item if isinstance(item, _SCALARS) else _copy(item, copies, depth + 1))
    elif isinstance(value, tuple):
        copy = tuple(_copy(item, copies, depth + 1) for item in value)
    elif hasattr(value, "__dict__") and not callable(value) and not isinstance(value, _SCALARS):
        copy = _EqualFields(type(value), _copy(vars(value), copies, depth), _copy(_extra_fields(value), copies, depth))
    elif isinstance(value, Hashable):
        copy = value  # it cannot change, like a date
    else:
        copy = _SameObject(value)
    copies[identity] = copy
    return copy


def _extra_fields(value: object) -> object:
    """Pydantic keeps apart the fields that a model does not declare, such as DeepSeek's `reasoning_content`."""
    return getattr(value, "__pydantic_extra__", None)
