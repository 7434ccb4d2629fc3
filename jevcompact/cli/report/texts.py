"""A text as *pieces*: strings that were kept and removed in turn, starting with a kept one, which may be empty.

The page gets pieces and no offsets, because Python counts code points and JavaScript does not.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.text import flatten


def source(name: str, pieces: list[str], kind: str = "") -> dict[str, Any]:
    """A named text, which the page shows and searches. `kind` marks an argument or a result, which a recall prints."""
    return {"name": name, "pieces": pieces, "kind": kind}


def cut_into_pieces(text: str, kept: Sequence[tuple[int, int]]) -> list[str]:
    """The pieces of a text of which the `kept` spans stay."""
    if not kept:
        return ["", text]
    pieces = []
    piece_start = kept_end = 0
    for start, end in [*sorted(kept), (len(text), len(text))]:
        gap = text[kept_end:start]
        if gap.strip():  # the line break between two kept blocks is no loss
            pieces += [text[piece_start:kept_end], gap]
            piece_start = start
        kept_end = max(kept_end, end)
    return [*pieces, text[piece_start:]]


def argument_text(value: Any) -> str:
    """The value without JSON's escapes. Each text in a nested one follows its path, such as `[0].old_string`."""
    return "\n".join(_lines(value, ""))


def _lines(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _lines(item, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _lines(item, f"{path}[{index}]")
    else:
        yield f"{path}: {flatten(value)}" if path else flatten(value)
