"""The marks that a compaction leaves in a result: a note, gaps and labels.

    [jevcompact: 31 of 5120 chars shown; rest removed to save space; recall ref=1a2b3c4d5e]     the note
    … recall lines 1-80                                                                         a gap
    3 failed, 41 passed in 2.1s

Users store these and we read them back, so the specification fixes their grammar (NOTE-1 to NOTE-7, GAP-1, GAP-2).
Version 2 is written. Version 1 is still read.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from .model import Output
from .text import clip, plural

OPENING = "[jevcompact: "
CUT = "…"  # alone, it is a gap of unknown lines; joined to a line, it says that the line goes on
RESULT_LABEL = "result"
REF = "[0-9a-f]{8,64}"

_NUMBER = "[0-9]{1,10}"
_LONGEST_NOTE = 400
_LONGEST_VERSION_1_NOTE = 119
_LONGEST_NAMES = 80  # of removed arguments, in a note
_TRIMMED_CHARS = 16  # hosts may trim the blanks that a result ends in

# A line such as "…", "… line 3" or "… recall lines 12-40".
GAP = rf"(?m:^{CUT}(?: (?:recall )?lines? (?P<first>{_NUMBER})(?:-(?P<last>{_NUMBER}))?)?$)"
# A line such as "… command:".
_LABEL = rf"(?m)^{CUT} ([A-Za-z0-9_.-]{{1,24}}):\n"

# "31 of 5120 chars shown", or "result whole, 31 chars".
_SHOWN = rf"(?P<shown>{_NUMBER}) of (?P<chars>{_NUMBER}) chars shown|result whole, (?P<whole>{_NUMBER}) chars"
# "rest and 2 images and sent argument content (900 chars) removed to save space; recall ref=1a2b3c4d5e".
_REMOVED = (
    rf"(?:rest|(?P<all_chars>{_NUMBER}) chars)?"
    rf"(?:(?: and )?(?P<images>{_NUMBER}) images?)?"
    rf"(?:(?: and )?sent argument (?P<arguments>[^;()\]\n]+) \((?P<argument_chars>{_NUMBER}) chars\))?"
    rf" removed to save space(?:; recall ref=(?P<ref>{REF}))?"
)
# "3 other calls removed to save space; recall ref=1a2b3c4d5e".
_DROPPED = rf"(?P<dropped>{_NUMBER}) other calls? removed to save space(?:; recall ref=(?P<list_ref>{REF}))?"
_NOTE = rf"\[jevcompact: (?:(?:{_SHOWN})(?:; )?)?(?:{_REMOVED})?(?:(?:; )?{_DROPPED})?\]"

# "[jevcompact: excerpt of 5120 chars; removed 1 image; removed argument content of 900 chars]".
_VERSION_1_NOTE = (
    rf"\[jevcompact: (?P<kind>all of|start of|excerpt of|removed) (?P<chars>{_NUMBER}) chars"
    r"(?:; removed (?P<images>[0-9]{1,6}) images?)?"
    rf"(?:; removed argument (?P<arguments>[^;\]\n]+) of (?P<argument_chars>{_NUMBER}) chars)?\]"
)


class Note(NamedTuple):
    """What a call has lost. The sizes are those of the original, however often it has been compacted since."""

    chars: int  # of the result
    shown: int
    images: int = 0
    arguments: str = ""  # the names of those that were removed
    argument_chars: int = 0
    ref: str = ""  # of the archive entry that holds the original
    dropped: int = 0  # other calls, which have no result left to hold a note
    list_ref: str = ""  # of the archive entry that lists those

    def showing(self, shown: int) -> Note:
        """The same note, for a result of which this many characters are left."""
        return Note(self.chars, shown, *self[2:])  # quicker than `_replace`, and every candidate needs it

    def line(self) -> str:
        """The note as it is written."""
        clauses, removed = [], []
        if self.shown == 0 and self.chars > 0:
            removed.append(f"{self.chars} chars")
        elif self.shown < self.chars:
            clauses.append(f"{self.shown} of {self.chars} chars shown")
            removed.append("rest")
        else:
            clauses.append(f"result whole, {self.chars} chars")
        if self.images:
            removed.append(plural(self.images, "image"))
        if self.arguments:
            removed.append(f"sent argument {clip(self.arguments, _LONGEST_NAMES)} ({self.argument_chars} chars)")
        if removed:
            clauses.append(_removal(" and ".join(removed), self.ref))
        if self.dropped:
            clauses.append(_removal(plural(self.dropped, "other call"), self.list_ref))
        return f"{OPENING}{'; '.join(clauses)}]"


class Remains(NamedTuple):
    """What is left of a call in its result's text."""

    note: Note
    result: str
    quotes: tuple[tuple[str, str], ...] = ()  # the name of a removed argument, and an excerpt of it
    is_start: bool = False  # `result` is the start of the original, with no gaps, and runs into the note

    @property
    def is_whole(self) -> bool:
        """Whether `result` is all of the original's text."""
        return self.note.shown == self.note.chars

    def text(self) -> str:
        """The result's new text, which `read_remains` reads back."""
        if self.is_start:
            return f"{self.result}\n{self.note.line()}"
        parts = [self.note.line()]
        for name, quote in self.quotes:
            parts.append(label(name) + quote)
        if self.result:
            needs_label = self.quotes or (self.note.arguments and re.match(_LABEL, self.result))
            parts.append(label(RESULT_LABEL) + self.result if needs_label else self.result)
        return "\n".join(parts)


def references(text: str) -> list[str]:
    """The references in a result's note: of the call itself, and of a list of dropped calls."""
    remains = read_remains(text)
    if remains is None:
        return []
    return [ref for ref in (remains.note.ref, remains.note.list_ref) if ref]


def gap(first_line: int, last_line: int, is_archived: bool) -> str:
    """With an archive the numbers are those of `recall`, and the gap says so, lest they be taken for a file's."""
    lines = f"line {first_line}" if first_line == last_line else f"lines {first_line}-{last_line}"
    return f"{CUT} recall {lines}" if is_archived else f"{CUT} {lines}"


def label(name: str) -> str:
    """The line that says which argument a quote is of, or that the result follows."""
    return f"{CUT} {name}:\n"


def can_be_named(argument: object) -> bool:
    """Whether a note and a label can hold an argument's name."""
    return isinstance(argument, str) and argument != RESULT_LABEL and bool(re.fullmatch(_LABEL, label(argument)))


def shown_chars(excerpt: str) -> int:
    """The length of an excerpt without its gaps."""
    if CUT not in excerpt:
        return len(excerpt)
    return len(re.sub(rf"{GAP}\n?", "", excerpt))


def untouched(output: Output) -> Remains:
    """A result that has lost nothing yet. Its images count as removed, because any edit removes them."""
    return Remains(Note(len(output.text), len(output.text), output.images), output.text)


def remains_of(output: Output) -> Remains:
    """What an edit of this result starts from."""
    earlier = read_remains(output.text)
    if earlier is None:
        return untouched(output)
    return earlier._replace(note=earlier.note._replace(images=earlier.note.images + output.images))


def read_remains(text: str) -> Remains | None:
    """A result's text in its parts, or None if it holds no note that can be believed (NOTE-3)."""
    if text.startswith(OPENING):
        line, _, body = text.partition("\n")
        if remains := _read(line, body, is_start=False):
            return remains
    if text.endswith("]") and OPENING in text[-_LONGEST_NOTE:]:
        body, _, line = text.rpartition("\n")
        return _read(line, body, is_start=True)
    return None


def _removal(what: str, ref: str) -> str:
    return f"{what} removed to save space; recall ref={ref}" if ref else f"{what} removed to save space"


def _read(line: str, body: str, is_start: bool) -> Remains | None:
    """The remains, if `line` is a note that agrees with `body`. With `is_start`, the note came after the body."""
    if len(line) > _LONGEST_NOTE:
        return None
    note = _parse(line)
    if note is None:
        return _read_version_1(line, body, is_start)
    # NOTE-4: tool output can imitate a note, but ours agree with the text beside them.
    if is_start:
        return Remains(note, body, is_start=True) if 0 < len(body) == note.shown < note.chars else None
    remains = _sections(note, body)
    agrees = shown_chars(remains.result) <= note.shown <= min(len(remains.result) + _TRIMMED_CHARS, note.chars)
    quoted = sum(shown_chars(quote) for _, quote in remains.quotes)
    return remains if agrees and quoted <= note.argument_chars else None


def _parse(line: str) -> Note | None:
    match = re.fullmatch(_NOTE, line)
    if match is None:
        return None
    note = Note(
        chars=int(match["chars"] or match["all_chars"] or match["whole"] or 0),
        shown=int(match["shown"] or match["whole"] or 0),
        images=int(match["images"] or 0),
        arguments=match["arguments"] or "",
        argument_chars=int(match["argument_chars"] or 0),
        ref=match["ref"] or "",
        dropped=int(match["dropped"] or 0),
        list_ref=match["list_ref"] or "",
    )
    return note if note.line() == line else None  # the pattern allows more than we would write


def _read_version_1(line: str, body: str, is_start: bool) -> Remains | None:
    """As `_read`, for a note of version 1, which does not say how much is shown (NOTE-6)."""
    match = re.fullmatch(_VERSION_1_NOTE, line)
    if match is None or len(line) > _LONGEST_VERSION_1_NOTE or is_start != (match["kind"] == "start of"):
        return None
    note = Note(
        chars=int(match["chars"]),
        shown=0,
        images=int(match["images"] or 0),
        arguments=match["arguments"] or "",
        argument_chars=int(match["argument_chars"] or 0),
    )
    if len(body) > note.chars + note.argument_chars + _LONGEST_VERSION_1_NOTE:
        return None
    remains = Remains(note, body, is_start=bool(body)) if is_start else _sections(note, body)
    has_gaps = match["kind"] not in ("start of", "all of")
    shown = shown_chars(remains.result) if has_gaps else len(remains.result)
    if shown > note.chars:
        return None
    return remains._replace(note=note.showing(shown))


def _sections(note: Note, body: str) -> Remains:
    """Split a body at its labels. All that follows the result's label is the result, whatever it looks like (GAP-2)."""
    if not note.arguments or not re.match(_LABEL, body):
        return Remains(note, body)
    quoted, _, result = f"\n{body}".partition(f"\n{label(RESULT_LABEL)}")
    _, *parts = re.split(_LABEL, f"{quoted}\n")  # a name, its quote, the next name, and so on
    names = parts[::2]
    quotes = [quote.removesuffix("\n") for quote in parts[1::2]]
    return Remains(note, result, tuple(zip(names, quotes)))
