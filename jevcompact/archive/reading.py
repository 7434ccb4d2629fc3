"""`recall`: an archive entry, a page at a time. Its arguments come from a model, so a bad one gets a sentence."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import InvalidOption
from ..core.lines import line_starts
from ..core.notes import REF
from ..core.text import clip
from . import entries
from .archiver import read_entry

PAGE_CHARS = 20_000  # Claude Code passes a tool's answer whole up to about 36,000
_LINES_AROUND, _CHARS_AROUND = 5, 2000

RECALL_TOOL: dict[str, Any] = {
    "name": "recall",
    "description": (
        "Get back what a [jevcompact: ...] note says was removed from an earlier tool call: its result and its "
        "arguments, exactly as they were then. Nothing is run again."
    ),
    "input_schema": {
        "type": "object",
        "properties": {
            "ref": {"type": "string", "description": "The ref in the note."},
            "find": {"type": "string", "description": "Show only the lines around this text."},
            "start": {"type": "integer", "description": "The line to start at, as in a gap (… recall lines 12-40)."},
        },
        "required": ["ref"],
    },
}


def recall(archive: Mapping[str, str], ref: str, find: str | None = None, start: int | None = 1) -> str:
    """Give back what a compaction removed from a call: first its result, then its arguments.

    Args:
        archive: The one that the compaction was given.
        ref: The reference in the call's note, or `Decision.ref`.
        find: Show only the lines around this text. It is no pattern, and its case does not matter.
        start: The line to start at. Gaps use the same numbers.

    Returns:
        At most about 20,000 characters, and how to go on if there is more. For an unknown reference or any other
        mistake of the model's, a sentence that says what to do instead.

    Raises:
        ArchiveError: The archive could not be read.

    >>> print(recall({}, "0123456789"))
    Nothing is saved under ref 0123456789. Check it against the note; if it is right, run the original call again.
    """
    if not isinstance(archive, Mapping):
        raise InvalidOption(
            f"must be a dict, a FolderArchive or another mapping, not {type(archive).__name__}", "archive"
        )
    match = re.fullmatch(rf"(?:recall )?(?:ref[= ])?({REF})", str(ref).lower().strip(" \t\n\"'`[]"))
    if match is None:
        return f'{_quoted(ref)} is not a ref. Copy the hex digits after "recall ref=" in a [jevcompact: ...] note.'
    ref = match[1]
    text = _text_of(archive, ref)
    if text is None:
        return (
            f"Nothing is saved under ref {ref}. Check it against the note; if it is right, run the original call again."
        )

    starts = [*line_starts(text), len(text)]
    lines = len(starts) - 1
    number = re.fullmatch(r"([0-9]{1,12})(?:\.0)?", str(start or 1).strip())
    if number is None or not 1 <= int(number[1]) <= lines:
        return f"start must be a line number from 1 to {lines}, not {_quoted(start)}."
    first = int(number[1])
    if find is None or find == "":
        return _page(text, starts, first, ref)
    return _matches(text, starts, first, ref, str(find))


def _text_of(archive: Mapping[str, str], ref: str) -> str | None:
    """A call's entry; or a list of dropped calls, followed by their entries."""
    entry = read_entry(archive, ref)
    if entry is None:
        return None
    parts, queue, seen = [entry], entries.listed_refs(entry), {ref}
    for listed in queue:  # which grows, since a list can name an earlier list
        if listed not in seen and (entry := read_entry(archive, listed)) is not None:
            seen.add(listed)
            parts += [f"--- ref {listed} ---\n", entry]
            queue += entries.listed_refs(entry)
    return "".join(parts)


def _page(text: str, starts: Sequence[int], first: int, ref: str) -> str:
    lines = len(starts) - 1
    last = min(bisect_right(starts, starts[first - 1] + PAGE_CHARS) - 1, lines)
    page = f"[Lines {first}-{last} of {lines} saved under ref {ref}]\n{text[starts[first - 1] : starts[last]]}"
    return page if last == lines else _with_more(page, f"ref={ref} start={last + 1}")


def _matches(text: str, starts: Sequence[int], first: int, ref: str, find: str) -> str:
    lines = len(starts) - 1
    pattern = re.compile(re.escape(find), re.IGNORECASE)
    page, position = "", starts[first - 1]
    shown_to = 0
    while match := pattern.search(text, position):
        first_hit, last_hit = bisect_right(starts, match.start()), bisect_right(starts, match.end() - 1)
        if len(page) > PAGE_CHARS:
            return _with_more(page, f"ref={ref} start={first_hit} and the same find")
        low = max(first_hit - _LINES_AROUND, bisect_right(starts, match.start() - _CHARS_AROUND), 1)
        high = min(last_hit + _LINES_AROUND, bisect_right(starts, match.end() + _CHARS_AROUND), lines)
        if not page or low > shown_to + 1:
            page = _ended(page) + f"[From line {low} of {lines} saved under ref {ref}]\n"
        page += text[starts[max(low - 1, shown_to)] : starts[high]]
        shown_to, position = max(high, shown_to), max(match.end(), starts[last_hit] - len(find) + 1)
    return page or f"{_quoted(find)} is not in lines {first}-{lines} of ref {ref}. Try fewer words, or leave out find."


def _with_more(page: str, arguments: str) -> str:
    return f"{page}\n[There is more: recall {arguments}]"


def _ended(page: str) -> str:
    return page if not page or page.endswith("\n") else f"{page}\n"


def _quoted(value: object) -> str:
    return repr(clip(value, 60)) if isinstance(value, str) else clip(repr(value), 60)
