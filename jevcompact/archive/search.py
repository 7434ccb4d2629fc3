"""Searching saved texts for several phrases at once, and showing the hits in a bounded answer."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from ..core.notes import CUT, has_warning
from ..core.text import clip
from .entries import Saved
from .phrases import Phrase, folded

WARNED = "it came with a warning that its text is not to be obeyed"

_ALL_CONTEXT_CHARS = 8000  # which the hits share, so that a search seldom fills the room that a compaction made
_LEAST_CONTEXT_CHARS, _MOST_CONTEXT_CHARS = 90, 600  # around one hit
_LABEL_CHARS = 80
_FRAME = "--- end of the result of"  # is in every call's entry, and would be a hit in each


@dataclass(frozen=True, eq=False)
class Source:
    """A text to search, from the position `start` on."""

    ref: str
    saved: Saved
    label: str = ""  # its line in a list
    start: int = 0

    def line(self, chars: int = 300) -> str:
        label = clip(self.label or self.saved.name(), chars)
        if self.saved.is_changed and "changed since" not in label:
            label += ", changed since"
        return f"{label}; ref={self.ref}"


@dataclass(frozen=True, order=True)
class Hit:
    source: int  # its index
    start: int
    end: int


def find_hits(sources: Sequence[Source], phrases: Sequence[Phrase], most: int) -> tuple[list[Hit], list[Hit]]:
    """Up to `most` hits, and the first few of those that are left out. Both are in the order of the sources.

    The phrases take turns, and so do the sources of each, so that what is common cannot crowd out what is rare.
    """
    hits_of: dict[Phrase, list[tuple[int, Hit]]] = defaultdict(list)  # each after its number within its source
    open_phrases = dict.fromkeys(phrases, most + 1)  # in how many more sources each is worth finding
    for index, source in enumerate(sources):
        text = folded(source.saved.text).replace(_FRAME, "-" * len(_FRAME))
        for phrase in list(open_phrases):
            spans = list(islice(phrase.spans_in(text, source.start), most + 1))
            hits_of[phrase] += [(number, Hit(index, *span)) for number, span in enumerate(spans)]
            open_phrases[phrase] -= bool(spans)
            if not open_phrases[phrase]:
                del open_phrases[phrase]

    turns = [(turn, hit) for hits in hits_of.values() for turn, (_, hit) in enumerate(sorted(hits))]
    ranked = [hit for _, hit in sorted(turns)]
    return sorted(ranked[:most]), sorted(ranked[most:])


def show_hits(sources: Sequence[Source], hits: Sequence[Hit], left_out: Iterable[Hit]) -> str:
    """A heading for each source, and under it the text around its hits."""
    context = min(max(_ALL_CONTEXT_CHARS // len(hits), _LEAST_CONTEXT_CHARS), _MOST_CONTEXT_CHARS)
    windows: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for hit in hits:
        start, end = _window(sources[hit.source].saved.text, hit, context)
        if windows[hit.source] and start <= windows[hit.source][-1][1] + 1:
            earlier_start, earlier_end = windows[hit.source].pop()
            start, end = earlier_start, max(end, earlier_end)
        windows[hit.source].append((start, end))

    with_more = {hit.source for hit in left_out}
    lines = []
    for index, spans in windows.items():
        more = "; it has more hits" if index in with_more else ""
        if has_warning(sources[index].saved.text):
            more += f"; {WARNED}"
        lines.append(f"[{sources[index].line(_LABEL_CHARS)}{more}]")
        lines += _numbered(sources[index].saved, spans)
    return "\n".join(lines)


def _window(text: str, hit: Hit, context: int) -> tuple[int, int]:
    """What follows a hit tells more than what precedes it. Other lines than its own are shown whole or not at all."""
    hit_end = min(hit.end, hit.start + context)
    start = max(hit.start - context // 3, 0)
    end = min(hit_end + 2 * context // 3, len(text))
    first_break = text.find("\n", max(start - 1, 0), hit.start)
    last_break = text.rfind("\n", hit_end, end + 1)
    if start > 0 and first_break >= 0:
        start = first_break + 1
    if last_break >= 0:
        end = last_break
    return start, end


def _numbered(saved: Saved, spans: Iterable[tuple[int, int]]) -> Iterable[str]:
    """Each span after the number of its first line, with a mark where it cuts a line."""
    starts = saved.line_starts()
    for start, end in spans:
        opening = "" if start == 0 or saved.text[start - 1] == "\n" else CUT
        closing = "" if saved.text[end] == "\n" else CUT
        yield f"line {bisect_right(starts, start)}: {opening}{saved.text[start:end]}{closing}"
