"""What a reference stands for: one entry, or all that a conversation has had removed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.model import Image
from ..core.notes import CUT, REF
from . import entries
from .entries import Saved
from .search import Source
from .store import read_intact

_DECORATION = re.compile(rf"^{CUT} |; ref={REF}$")  # of a list's line as the model sees it


def load(archive: Mapping[str, str], ref: str) -> Saved | None:
    entry = read_intact(archive, ref)
    return None if entry is None else entries.parse(entry)


def label_of(saved: Saved) -> str:
    """What to call an entry when no list says more."""
    return entries.tool_of(saved) if saved.kind == entries.CALL else f"earlier {saved.kind}"


def images_of(archive: Mapping[str, str], saved: Saved) -> dict[str, Image | None]:
    """A call's images by reference, with None for one that is missing or damaged."""
    images: dict[str, Image | None] = {}
    if saved.kind == entries.CALL:
        for ref, _ in saved.links:
            image = load(archive, ref)
            images[ref] = None if image is None else entries.image_in(image)
    return images


@dataclass
class Removed:
    """All that a list or a summary leads to, newest first."""

    sources: list[Source] = field(default_factory=list)
    lost: int = 0  # entries that are missing or damaged

    def listing(self) -> str:
        """A line for each source."""
        lines = []
        for source in self.sources:
            mark = ", changed since" if source.saved.is_changed and "changed since" not in source.label else ""
            lines.append(f"{source.label}{mark}; ref={source.ref}\n")
        return "".join(lines)


def removed_under(archive: Mapping[str, str], ref: str) -> Removed:
    """Follow the links from an entry. A call that was saved both with and without a mark counts once, as marked."""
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
            by_text[saved.text] = Source(ref, _DECORATION.sub("", line) or label_of(saved), saved)
    return Removed(list(by_text.values()), lost)
