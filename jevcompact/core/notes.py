"""The marks that a compaction leaves in a shortened result.

    [jevcompact: 31 of 5120 chars shown; rest removed to save space; recall ref=1a2b3c4d5e]     the note
    … recall lines 1-80                                                                         a gap
    3 failed, 41 passed in 2.1s

Users store these, so notes of every version are recognised. What stands beside a note is never cut again.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from .text import clip, plural

OPENING = "[jevcompact: "
CUT = "…"  # starts each line of ours, and is joined to a line that goes on
REF = "[0-9a-f]{8,64}"
ENDED = f"{CUT} ended: "  # starts the line that says how a call went, when the result no longer shows it

# The words with which hosts warn of foreign text. No part of such a text may be shown without a warning.
WARNINGS = ("untrusted", "not instructions", " as data", "no authority", "external content", "do not follow")

# A line such as "…", "… line 3" or "… recall lines 12-40".
GAP = rf"(?m:^{CUT}(?: (?:recall )?lines? [0-9]{{1,10}}(?:-[0-9]{{1,10}})?)?$)"

_LONGEST_NOTE, _LONGEST_ENDING = 400, 200
_LONGEST_NAMES = 80  # of removed arguments
_NUMBER = "[0-9]{1,10}"
_NOTE = re.compile(
    rf"\[jevcompact: (?:(?P<shown>{_NUMBER}) of |(?P<whole>result whole, )|(?:all of|start of|excerpt of|removed) )?"
    rf"(?:(?P<chars>{_NUMBER}) chars)(?P<rest>[^\n]*)\]"
)
_IMAGES = rf"({_NUMBER}) images?"
_ARGUMENTS = rf"argument ([^;()]+) (?:\(|of )({_NUMBER}) chars"
_OTHER_CALLS = rf"; {_NUMBER} other calls? removed to save space(?:; recall ref=({REF}))?$"  # in version 2


@dataclass(frozen=True)
class Note:
    """What a call has lost. The sizes are those of the text that `ref` gives back."""

    chars: int  # of the result
    shown: int = 0
    images: int = 0
    arguments: str = ""  # the names of those that were removed
    argument_chars: int = 0
    is_changed: bool = False  # the call's file has been changed since
    ref: str = ""  # of the archive entry that holds the original
    list_ref: str = ""  # in version 2, of a list of other calls

    def line(self) -> str:
        clauses, removed = [], []
        if self.shown == self.chars:
            clauses.append(f"result whole, {self.chars} chars")
        elif self.shown:
            clauses.append(f"{self.shown} of {self.chars} chars shown")
            removed.append("rest")
        else:
            removed.append(f"{self.chars} chars")
        if self.images:
            removed.append(plural(self.images, "image"))
        if self.arguments:
            removed.append(f"sent argument {clip(self.arguments, _LONGEST_NAMES)} ({self.argument_chars} chars)")
        clauses.append(f"{' and '.join(removed)} removed to save space")
        if self.is_changed:
            clauses.append("file changed since")
        if self.ref:
            clauses.append(f"recall ref={self.ref}")
        return f"{OPENING}{'; '.join(clauses)}]"


def read_note(text: str) -> Note | None:
    """The note in a result's first or last line, if there is one."""
    return split_note(text)[0]


def split_note(text: str) -> tuple[Note | None, str]:
    """A result's note, and the rest of its text."""
    if text.startswith(OPENING):
        line, _, body = text.partition("\n")
        if note := _parse(line):
            return note, body
    if text.endswith("]") and OPENING in text[-_LONGEST_NOTE:]:
        body, _, line = text.rpartition("\n")
        if note := _parse(line):
            return note, body
    return None, text


def split_ending(body: str) -> tuple[str, str]:
    """What stands under a note: the excerpt, and what its last line says of how the call ended."""
    excerpt, _, last_line = body.rpartition("\n")
    if last_line.startswith(ENDED) and len(last_line) <= _LONGEST_ENDING:
        return excerpt, last_line.removeprefix(ENDED)
    return body, ""


def has_warning(text: str) -> bool:
    lowered = text.lower()
    return any(warning in lowered for warning in WARNINGS)


def gap(first_line: int, last_line: int, is_archived: bool) -> str:
    """With an archive the numbers are those of `recall`, and the gap says so, lest they be taken for a file's."""
    lines = f"line {first_line}" if first_line == last_line else f"lines {first_line}-{last_line}"
    return f"{CUT} recall {lines}" if is_archived else f"{CUT} {lines}"


def _parse(line: str) -> Note | None:
    note = _NOTE.fullmatch(line) if len(line) <= _LONGEST_NOTE else None
    if note is None:
        return None
    rest = note["rest"]
    other_calls = re.search(_OTHER_CALLS, rest)
    if other_calls:
        rest = rest[: other_calls.start()]
    images = re.search(_IMAGES, rest)
    arguments = re.search(_ARGUMENTS, rest)
    ref = re.search(f"ref=({REF})$", rest)
    return Note(
        chars=int(note["chars"]),
        shown=int(note["chars"] if note["whole"] else note["shown"] or 0),
        images=int(images[1]) if images else 0,
        arguments=arguments[1] if arguments else "",
        argument_chars=int(arguments[2]) if arguments else 0,
        is_changed="; file changed since" in rest,
        ref=ref[1] if ref else "",
        list_ref=(other_calls[1] or "") if other_calls else "",
    )
