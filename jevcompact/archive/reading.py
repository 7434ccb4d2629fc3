"""`recall`: the tool that gives a model what was removed. A bad argument gets a sentence, never an exception."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ..core.lines import line_starts
from ..core.model import Image
from ..core.notes import REF, has_warning
from ..core.text import clip, plural
from . import entries
from .entries import Saved
from .phrases import Phrase
from .removed import load, removed_under
from .search import WARNED, Source, find_hits, show_hits
from .store import RECORD_DIGITS, check_archive, read_entry

PAGE_CHARS = 20_000  # Claude Code passes a tool's answer whole up to about 36,000
MOST_HITS = 100
_MOST_PHRASES, _PHRASE_CHARS = 50, 500
_QUOTED_CHARS = 60
CHANGED = "The file was changed after this call, so this is not its current text."

RECALL_TOOL: dict[str, Any] = {
    "name": "recall",
    "description": (
        "Read or search earlier tool calls that were removed from this conversation to save space. Wherever you see "
        "a [jevcompact: ...] note or a line that ends in ref=..., the full result and arguments are saved under that "
        "ref. Call this whenever you need something from an earlier call that you can no longer see, such as an id, "
        "a number, an error or a file's text. Do so before you guess, ask the user or repeat the call: it is quick "
        "and runs nothing again. If you do not know which call had it, give the ref of the note that says it "
        '"lists and searches all that was removed", and put every word that you are looking for in find.'
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "ref": {"type": "string", "description": "What follows ref= in a note or a line, such as 1a2b3c4d5e."},
            "find": {
                "type": "array",
                "items": {"type": "string"},
                "description": "Words or short exact phrases to search for, each on its own. Leave out to read it all.",
            },
            "start": {"type": "integer", "description": "The line to start at: 12 for the gap '… lines 12-40'."},
        },
        "required": ["ref"],
    },
}


@dataclass(frozen=True)
class Recalled:
    """An answer of `recall_with_images`. Each image has its `data` in base64, or else its `address`."""

    text: str
    images: Sequence[Image] = ()
    ref: str = ""  # of the entry that was read; empty after a mistake


class _Mistake(Exception):
    """Its message tells the model what to do instead."""


def recall(
    archive: Mapping[str, str],
    /,
    ref: str = "",
    find: str | Sequence[str] | None = None,
    start: int | None = 1,
    **unknown: object,
) -> str:
    """Give back what a compaction removed from a call: first its result, then its arguments.

    Args:
        archive: The one that the compaction was given.
        ref: A call's reference, as in its note or `Decision.ref`. A list's stands for all that was removed.
        find: Show only what is around this text, or these texts. Case, quotes and JSON's escapes do not matter.
        start: The line to start at. Gaps use the same numbers.
        unknown: Arguments that the model made up. They get a sentence too, lest a `TypeError` end the agent's loop.

    Returns:
        At most about 20,000 characters, and how to go on if there is more. For an unknown reference or any other
        mistake of the model's, a sentence that says what to do instead.

    Raises:
        ArchiveError: The archive could not be read.

    >>> print(recall({}, "0123456789"))
    Nothing is saved under ref 0123456789. Check it against the note; if it is right, run the original call again.
    """
    return recall_with_images(archive, ref, find, start, **unknown).text


def recall_with_images(
    archive: Mapping[str, str],
    /,
    ref: str = "",
    find: str | Sequence[str] | None = None,
    start: int | None = 1,
    **unknown: object,
) -> Recalled:
    """As `recall`, for a tool whose result can hold images. A call's images come with its first page."""
    check_archive(archive, Mapping)
    try:
        if unknown:
            raise _Mistake(f"recall has no argument {_quoted(min(unknown))}. It takes ref, and perhaps find or start.")
        ref, offset = _read_ref(ref)
        return replace(_answer(archive, ref, offset, _read_find(find), start), ref=ref)
    except _Mistake as mistake:
        return Recalled(str(mistake))


def _read_ref(value: object) -> tuple[str, int]:
    """A reference, even within a whole note. `REF+N` also gives a position, since `start` cannot point into a line."""
    text = str(value).lower()
    pattern = rf"\b({REF})\b(?:\+([0-9]{{1,12}}))?"
    match = re.search(f"ref={pattern}", text) or re.search(pattern, text)
    if match is None:
        raise _Mistake(f'{_quoted(value)} is not a ref. Copy the hex digits after "ref=" in a [jevcompact: ...] note.')
    return match[1], int(match[2] or 0)


def _read_find(value: object) -> list[Phrase]:
    if isinstance(value, str) and value.startswith('["'):  # some models send a list as its JSON
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    values = value if isinstance(value, (list, tuple)) else [value]
    texts = dict.fromkeys(str(each) for each in values if each is not None)
    if len(texts) > _MOST_PHRASES or any(len(text) > _PHRASE_CHARS for text in texts):
        raise _Mistake(f"find takes up to {_MOST_PHRASES} texts of up to {_PHRASE_CHARS} characters each.")
    return [phrase for phrase in map(Phrase, texts) if phrase.pieces]


def _read_start(value: object, lines: int) -> int:
    number = re.match(r"\s*([0-9]{1,12})\b", str(value or 1))  # 12 may come as "12", 12.0 or "12-40"
    if number is None or int(number[1]) > lines:
        raise _Mistake(f"start must be a line number from 1 to {lines}, not {_quoted(value)}.")
    return max(int(number[1]), 1)


def _answer(archive: Mapping[str, str], ref: str, offset: int, phrases: Sequence[Phrase], start: object) -> Recalled:
    saved = load(archive, ref)
    if saved is None:
        if len(ref) < RECORD_DIGITS and read_entry(archive, ref) is not None:
            raise _Mistake(f"What was saved under ref {ref} is damaged. Run the original call again if that is safe.")
        raise _Mistake(
            f"Nothing is saved under ref {ref}. Check it against the note; if it is right, run the original call again."
        )
    if saved.kind == entries.IMAGE:
        return Recalled(f"[Ref {ref} is an image, and has no text]", [entries.image_in(saved)])
    if saved.kind == entries.LIST or (saved.kind == entries.TALK and phrases):
        return Recalled(_all_removed(archive, ref, phrases, start))

    starts = saved.line_starts()
    position = min(offset, len(saved.text) - 1) or starts[_read_start(start, len(starts)) - 1]
    if phrases:
        return Recalled(_search_one(ref, saved, phrases, position))
    notices = [CHANGED] if saved.is_changed else []
    if has_warning(saved.text) and (position or len(saved.text) > PAGE_CHARS):
        notices.append(f"Take care: {WARNED}.")
    images = [load(archive, image_ref) for image_ref in saved.image_refs()] if position == 0 else []
    if None in images:
        notices.append("An image of this call is missing or damaged.")
    page = _page(ref, saved.text, starts, position, notices)
    return Recalled(page, [entries.image_in(image) for image in images if image is not None])


def _page(ref: str, text: str, starts: Sequence[int], position: int, notices: Sequence[str]) -> str:
    """As many whole lines as fit, or else a part of one."""
    first = bisect_right(starts, position)
    end, more = position + PAGE_CHARS, ""
    if end < len(text):
        next_line = bisect_right(starts, end)
        if starts[next_line - 1] > position + PAGE_CHARS // 2:
            end, more = starts[next_line - 1], f"\n[There is more: recall ref={ref} start={next_line}]"
        else:
            more = f"\n[There is more: recall ref={ref}+{end}]"
    heading = f"Lines {first}-{bisect_right(starts, end - 1)} of {len(starts)} saved under ref {ref}."
    return f"[{' '.join([heading, *notices])}]\n{text[position:end]}{more}"


def _search_one(ref: str, saved: Saved, phrases: Sequence[Phrase], position: int) -> str:
    sources = [Source(ref, saved, start=position)]
    hits, left_out = find_hits(sources, phrases, MOST_HITS)
    if not hits:
        where = f"ref {ref}, from there on" if position else f"ref {ref}"
        return f"No hit in {where}. Try fewer words, leave out find, or give a list's ref to search all calls."
    answer = show_hits(sources, hits, left_out)
    if left_out:
        answer += f"\n[More hits were left out: recall ref={ref}+{left_out[0].start} with the same find]"
    return answer


def _all_removed(archive: Mapping[str, str], ref: str, phrases: Sequence[Phrase], start: object) -> str:
    """A line for each removed call, or a search of those from the line `start` on."""
    removed = removed_under(archive, ref)
    notices = [f"Not included, because missing or damaged: {removed.lost}."] if removed.lost else []
    if not removed.sources:
        return " ".join([f"Ref {ref} lists nothing that can be read.", *notices])
    first = _read_start(start, len(removed.sources))
    if not phrases:
        listing = "\n".join(source.line() for source in removed.sources)
        starts = line_starts(listing)
        notices.append("All that was removed, newest first. Give a line's ref to read it, or find to search them.")
        return _page(ref, listing, starts, starts[first - 1], notices)

    sources = removed.sources[first - 1 :]
    hits, left_out = find_hits(sources, phrases, MOST_HITS)
    searched = plural(len(sources), "removed call")
    if not hits:
        return " ".join([f"No hit in {searched}. Try fewer words, or leave out find to list them.", *notices])
    heading = " ".join([f"{plural(len(hits), 'hit')} in {searched}, newest first.", *notices])
    answer = f"[{heading}]\n{show_hits(sources, hits, left_out)}"
    if left_out:
        answer += "\n[More hits were left out. Use longer texts, or the ref of one call."
        with_hits = {hit.source for hit in hits}
        unseen = [hit.source for hit in left_out if hit.source not in with_hits]
        answer += f" For older calls: recall ref={ref} start={first + unseen[0]} with the same find]" if unseen else "]"
    return answer


def _quoted(value: object) -> str:
    """A model's argument, short enough to repeat to it."""
    return clip(repr(value), _QUOTED_CHARS)
