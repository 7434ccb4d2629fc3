"""A text as *pieces*: strings that were kept and removed in turn, starting with a kept one, which may be empty.

The page gets pieces and no offsets, because Python counts code points and JavaScript does not.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.text import flatten

Spans = Sequence[tuple[int, int]]


def cut_into_pieces(text: str, kept: Spans | None) -> list[str]:
    """The pieces of a text of which the `kept` spans stay. None stands for a text that stays whole."""
    if kept is None or not text:
        return [text]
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


def argument_pieces(value: Any, kept: Spans | None) -> list[str]:
    """The pieces of an argument. The spans index `flatten(value)`, which lacks the keys, so these are put back."""
    lines = []
    leaf_starts = []
    inserted = [0]  # the characters of the first n labels
    position = 0
    for path, leaf in _leaves(value, ""):
        label = f"{path}: " if path else ""
        lines.append(label + leaf)
        leaf_starts.append(position)
        inserted.append(inserted[-1] + len(label))
        position += len(leaf) + 1

    def moved(offset: int) -> int:
        return offset + inserted[bisect_left(leaf_starts, offset)]

    if kept is not None:
        kept = [(moved(start), moved(end)) for start, end in kept]
    return cut_into_pieces("\n".join(lines), kept)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each text that `flatten` joins, with a path such as `[0].old_string`."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path, flatten(value)
