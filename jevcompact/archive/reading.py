"""`recall`: an archive entry, a page at a time. Its arguments come from a model, so a bad one gets a sentence."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..core.lines import line_starts
from ..core.notes import REF
from ..core.text import clip
from . import entries
from .archiver import check_archive, read_entry

PAGE_CHARS = 20_000  # Claude Code passes a tool's answer whole up to about 36,000
_LINES_AROUND, _CHARS_AROUND = 5, 2000  # the most that is shown on either side of a match
_QUOTED_CHARS = 60

# A model may copy more of the note than the digits, and may send 12 as "12" or as 12.0.
_REF_AS_COPIED = rf"(?:recall )?(?:ref[= ])?({REF})"
_AROUND_A_REF = " \t\n\"'`[]"
_LINE_NUMBER = r"([0-9]{1,12})(?:\.0)?"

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


def recall(
    archive: Mapping[str, str], ref: str = "", find: str | None = None, start: int | None = 1, **unknown: object
) -> str:
    """Give back what a compaction removed from a call: first its result, then its arguments.

    Args:
        archive: The one that the compaction was given.
        ref: The reference in the call's note, or `Decision.ref`.
        find: Show only the lines around this text. It is no pattern, and its case does not matter.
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
    check_archive(archive, Mapping)
    if unknown:
        return f"recall has no argument {_quoted(min(unknown))}. It takes ref, and find or start if you want them."
    match = re.fullmatch(_REF_AS_COPIED, str(ref).lower().strip(_AROUND_A_REF))
    if match is None:
        return f'{_quoted(ref)} is not a ref. Copy the hex digits after "recall ref=" in a [jevcompact: ...] note.'
    ref = match[1]
    text = _text_of(archive, ref)
    if text is None:
        return (
            f"Nothing is saved under ref {ref}. Check it against the note; if it is right, run the original call again."
        )

    saved = _Saved(ref, text, [*line_starts(text), len(text)])
    number = re.fullmatch(_LINE_NUMBER, str(start or 1).strip())
    if number is None or not 1 <= int(number[1]) <= saved.last_line:
        return f"start must be a line number from 1 to {saved.last_line}, not {_quoted(start)}."
    first_line = int(number[1])
    if find is None or find == "":
        return _page(saved, first_line)
    return _page_of_matches(saved, first_line, str(find))


class _Saved(NamedTuple):
    """The text that is saved under a reference. Its lines are numbered from 1."""

    ref: str
    text: str
    starts: Sequence[int]  # of each line, and then the end of the text

    @property
    def last_line(self) -> int:
        return len(self.starts) - 1

    def line_at(self, position: int) -> int:
        """It is 0 before the text, and one more than the last line after it."""
        return bisect_right(self.starts, position)

    def start_of(self, line: int) -> int:
        return self.starts[line - 1]

    def lines(self, first: int, last: int) -> str:
        return self.text[self.start_of(first) : self.start_of(last + 1)]


def _text_of(archive: Mapping[str, str], ref: str) -> str | None:
    """A call's entry; or a list of dropped calls, followed by their entries."""
    entry = read_entry(archive, ref)
    if entry is None:
        return None
    parts = [entry]
    seen = {ref}
    queue = deque(entries.listed_refs(entry))
    while queue:
        listed = queue.popleft()
        if listed not in seen and (entry := read_entry(archive, listed)) is not None:
            seen.add(listed)
            parts += [f"--- ref {listed} ---\n", entry]
            queue += entries.listed_refs(entry)  # a list can name an earlier list
    return "".join(parts)


def _page(saved: _Saved, first: int) -> str:
    """As many whole lines as fit, from the line `first` on."""
    last = saved.line_at(saved.start_of(first) + PAGE_CHARS) - 1
    page = f"[Lines {first}-{last} of {saved.last_line} saved under ref {saved.ref}]\n{saved.lines(first, last)}"
    if last == saved.last_line:
        return page
    return _with_more(page, f"ref={saved.ref} start={last + 1}")


def _page_of_matches(saved: _Saved, first: int, find: str) -> str:
    """The lines around each match from the line `first` on. Each unbroken run of lines has a heading."""
    pattern = re.compile(re.escape(find), re.IGNORECASE)
    page = ""
    last_shown = 0
    position = saved.start_of(first)
    while match := pattern.search(saved.text, position):
        if len(page) > PAGE_CHARS:
            return _with_more(page, f"ref={saved.ref} start={saved.line_at(match.start())} and the same find")
        top, bottom = _lines_around(saved, match)
        if not page or top > last_shown + 1:
            page = _ended(page) + f"[From line {top} of {saved.last_line} saved under ref {saved.ref}]\n"
        page += saved.lines(max(top, last_shown + 1), bottom)
        last_shown = max(bottom, last_shown)
        # Skip other matches in the same line, but not one that runs on into the next.
        next_line = saved.line_at(match.end() - 1) + 1
        position = max(match.end(), saved.start_of(next_line) - len(find) + 1)
    if page:
        return page
    searched = f"lines {first}-{saved.last_line} of ref {saved.ref}"
    return f"{_quoted(find)} is not in {searched}. Try fewer words, or leave out find."


def _lines_around(saved: _Saved, match: re.Match[str]) -> tuple[int, int]:
    """The first and last line to show for a match."""
    start, end = match.span()
    top = max(saved.line_at(start) - _LINES_AROUND, saved.line_at(start - _CHARS_AROUND), 1)
    bottom = min(saved.line_at(end - 1) + _LINES_AROUND, saved.line_at(end + _CHARS_AROUND), saved.last_line)
    return top, bottom


def _with_more(page: str, arguments: str) -> str:
    return f"{page}\n[There is more: recall {arguments}]"


def _ended(page: str) -> str:
    """The page, ready for a new line."""
    if page and not page.endswith("\n"):
        return f"{page}\n"
    return page


def _quoted(value: object) -> str:
    """A model's argument, short enough to repeat to it."""
    if isinstance(value, str):
        return repr(clip(value, _QUOTED_CHARS))
    return clip(repr(value), _QUOTED_CHARS)
