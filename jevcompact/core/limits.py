"""Below these limits, time and memory are linear in the input. Past them we refuse."""

from __future__ import annotations

from typing import Any

from .errors import LimitExceeded

MAX_SIZE = 256 * 2**20
MAX_CALLS = 100_000
MAX_DEPTH = 200

TOO_BIG = f"the input is over the limit of {MAX_SIZE >> 20} MB"
TOO_MANY_CALLS = f"the input is over the limit of {MAX_CALLS:,} tool calls"
TOO_DEEP = f"the input is over the limit of {MAX_DEPTH} levels of nesting"

_CONTAINERS = (dict, list, tuple)


def check_depth(value: Any) -> None:
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, _CONTAINERS)
        ]
        if not level:
            return
    raise LimitExceeded(TOO_DEEP)
