"""What a reference stands for: one entry, or all that a conversation has had removed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from . import entries
from .search import Source
from .store import read_intact


@dataclass(frozen=True)
class Removed:
    sources: list[Source]  # newest first
    lost: int  # entries that are missing or damaged


def load(archive: Mapping[str, str], ref: str) -> entries.Saved | None:
    entry = read_intact(archive, ref)
    return None if entry is None else entries.parse(entry)


def removed_under(archive: Mapping[str, str], ref: str) -> Removed:
    """All that a list or a summary leads to. A call that was saved with and without a mark counts once, as marked."""
    found: dict[str, entries.Saved | None] = {}
    labels: dict[str, str] = {}
    links = [(ref, "")]
    while links:
        ref, line = links.pop()
        if line and not re.match(f"{entries.RECALL_NAME} ", line):  # which says nothing of the call that it fetched
            labels.setdefault(ref, line)
        if ref not in found:
            saved = found[ref] = load(archive, ref)
            if saved is not None and saved.kind != entries.CALL:
                links += saved.links

    by_text: dict[str, Source] = {}
    for ref, saved in found.items():
        if saved and saved.kind in (entries.CALL, entries.TALK) and (saved.is_changed or saved.text not in by_text):
            by_text[saved.text] = Source(ref, saved, labels.get(ref, ""))
    return Removed(list(by_text.values()), lost=sum(saved is None for saved in found.values()))
