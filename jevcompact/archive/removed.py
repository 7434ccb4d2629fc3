"""What a reference stands for: one entry, or all that a conversation has had removed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..core.notes import CUT, REF
from . import entries
from .search import Source
from .store import read_intact

_DECORATION = re.compile(rf"^{CUT} |; ref={REF}$")  # of a list's line as the model sees it


@dataclass(frozen=True)
class Removed:
    sources: list[Source]  # newest first
    lost: int  # entries that are missing or damaged


def load(archive: Mapping[str, str], ref: str) -> entries.Saved | None:
    entry = read_intact(archive, ref)
    return None if entry is None else entries.parse(entry)


def removed_under(archive: Mapping[str, str], ref: str) -> Removed:
    """All that a list or a summary leads to. A call that was saved with and without a mark counts once, as marked."""
    by_text: dict[str, Source] = {}
    lost = 0
    seen = set()
    links = [(ref, "")]
    while links:
        ref, line = links.pop()
        if ref in seen:
            continue
        seen.add(ref)
        saved = load(archive, ref)
        if saved is None:
            lost += 1
            continue
        if saved.kind != entries.CALL:
            links += saved.links
        if saved.kind in (entries.CALL, entries.TALK) and (saved.is_changed or saved.text not in by_text):
            by_text[saved.text] = Source(ref, saved, _DECORATION.sub("", line))
    return Removed(list(by_text.values()), lost)
