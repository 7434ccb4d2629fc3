"""The text of an archive entry. It is plain, so that an agent with no `recall` tool can read or search the file.

A call's entry starts with its result, so that line 12 of the result is line 12 of the entry:

    3 failed, 41 passed
    --- end of the result of Bash ---
    --- argument command ---
    pytest -q
    --- end of the call (jevcompact archive, version 3) ---

There are also entries for a list of removed calls, for turns that a summary replaced, and for an image. An entry names
others by *links*: lines that start with a reference. Tool output can imitate any line but the last, so the last gives
the kind, and the number of links that stand before it.
"""

from __future__ import annotations

import json
import re
from binascii import b2a_base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.lines import line_starts
from ..core.model import Image, ToolCall
from ..core.notes import CUT, GAP, REF
from ..core.numbers import encode_as_spelled
from ..core.text import flatten, one_line, plural, to_json

CALL, LIST, TALK, IMAGE = "call", "list", "turns", "image"
RECALL_NAME = r"(?:\S+__)?recall"  # of our tool, to which a client may add a prefix

_CHANGED = "; file changed since"
_LAST_LINE = re.compile(
    rf"--- end of the (?P<kind>[a-z]+)(?: and its (?P<links>[0-9]{{1,9}}) links?)?(?P<changed>{_CHANGED})?"
    r" \(jevcompact archive, version (?P<version>[23])\) ---\n"
)
_LINK = re.compile(rf"(?m)^({REF}) (.*)")
_NAME_CHARS, _ADDRESS_CHARS = 100, 2000
_IMAGE_REF_DIGITS = 32  # too many to collide, so a call's entry can name its images without a look at the archive

_VERSION_2_LABEL = re.compile(rf"{CUT} [A-Za-z0-9_.-]+:")


@dataclass(frozen=True)
class Saved:
    """An entry in its parts."""

    kind: str
    text: str  # all but the last line
    links: Sequence[tuple[str, str]]  # a reference, and what the entry says of it
    is_changed: bool
    version: int

    def line_starts(self) -> Sequence[int]:
        if self.version == 2:  # the gaps of that version count a line of over 2,000 characters as several
            return [line.start() for line in re.finditer(r".{1,2000}\n?|\n", self.text)]
        return line_starts(self.text)

    def image_refs(self) -> list[str]:
        return [ref for ref, _ in self.links] if self.kind == CALL else []

    def name(self) -> str:
        """What to call it where no list says more."""
        tools = re.findall(r"\n--- end of the (?:result|error) of ([^;\n]{1,100}).* ---\n", self.text)
        return str(tools[-1]) if self.kind == CALL and tools else "earlier turns"


def call_entry(call: ToolCall) -> str:
    arguments = [_argument(name, value) for name, value in call.input.items()]
    return _entry(CALL, "".join([_result(call), *arguments]), _image_links(call))


def image_entries(call: ToolCall) -> dict[str, str]:
    """The entries that `call_entry` links to, by reference."""
    return dict(map(_image_entry, call.output.image_sources))


def list_entry(lines: Iterable[str]) -> str:
    """Each line is a link, and the oldest comes first."""
    return _entry(LIST, "These were removed from the conversation. Each has its own ref.\n", list(lines))


def talk_entry(text: str, refs: Iterable[str] = ()) -> str:
    """Turns that a summary replaced. `refs` are those in their notes, lists and summaries, which stay within reach."""
    return _entry(TALK, f"{text}\n", [f"{ref} " for ref in refs])


def marked_changed(entry: str) -> str:
    """A call's entry, with the mark that its file was changed afterwards."""
    saved = parse(entry)
    if saved is None or saved.kind != CALL or saved.is_changed:
        return entry
    start, _, version = entry.rpartition(" (")
    return f"{start}{_CHANGED} ({version}"


def parse(entry: str) -> Saved | None:
    """None for a text that does not end as an entry does."""
    end = entry.rfind("\n", 0, -1) + 1
    last_line = _LAST_LINE.fullmatch(entry, end)
    if last_line is None:
        return None
    text = entry[:end]
    links = []
    if last_line["kind"] == LIST:
        links = _LINK.findall(text)
    elif last_line["links"]:
        last_lines = text[:-1].rsplit("\n", int(last_line["links"]))[1:]
        links = _LINK.findall("\n".join(last_lines))
    return Saved(last_line["kind"], text, links, bool(last_line["changed"]), int(last_line["version"]))


def listed_refs(entry: str) -> list[str]:
    """The references that an entry links to: those of a list's calls, or of a call's images."""
    saved = parse(entry)
    return [] if saved is None else [ref for ref, _ in saved.links]


def image_in(saved: Saved) -> Image:
    return Image(**json.loads(saved.text))


def holds(entry: str, call: ToolCall, text: str) -> bool:
    """Whether an entry has all that a shortened call still shows. `text` is its result, without note and list."""
    saved = parse(entry)
    if saved is None or saved.kind != CALL:
        return False
    arguments = [_argument(name, value) for name, value in call.input.items()]
    return all(part in saved.text for part in arguments + _image_links(call)) and is_excerpt(text, saved.text)


def is_excerpt(excerpt: str, original: str) -> bool:
    """Whether its lines stand in the original in order, gaps and the marks at cut ends aside."""
    position = 0
    for line in re.sub(GAP, "", excerpt).split("\n"):
        if _VERSION_2_LABEL.fullmatch(line):  # a quote of an argument, or the result, begins
            position = 0
            continue
        piece = line.strip(CUT)
        position = original.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def digest_of(entry: str) -> str:
    """An entry's reference is the start of this."""
    from hashlib import sha256  # slow to import, and only an archive needs it

    return sha256(entry.encode("utf-8", "surrogatepass")).hexdigest()


def _entry(kind: str, text: str, links: Sequence[str] = ()) -> str:
    what = f"{kind} and its {plural(len(links), 'link')}" if links else kind
    return "\n".join([text.removesuffix("\n"), *links, f"--- end of the {what} (jevcompact archive, version 3) ---\n"])


def _result(call: ToolCall) -> str:
    kind = "error" if call.is_error else "result"
    ending = f"end of the {kind} of {one_line(call.tool, _NAME_CHARS)}"
    unsaved = call.output.images - len(call.output.image_sources)
    if unsaved > 0:
        ending += f"; {plural(unsaved, 'image')} could not be saved"
    return f"{call.output.text}\n--- {ending} ---\n"


def _argument(name: object, value: Any) -> str:
    text = f"--- argument {name} ---\n{flatten(value)}\n"
    if isinstance(value, (dict, list, tuple)):  # flattening made it readable, but lost its keys
        text += f"--- argument {name}, as JSON ---\n{encode_as_spelled(value, to_json)}\n"
    return text


def _image_links(call: ToolCall) -> list[str]:
    links = []
    for image in call.output.image_sources:
        ref, _ = _image_entry(image)
        links.append(one_line(f"{ref} an image in the result: {image.address or image.media_type}", _ADDRESS_CHARS))
    return links


def _image_entry(image: Image) -> tuple[str, str]:
    """A reference and an entry. The data stands apart from the call, whose entry must stay fit to read and search."""
    if isinstance(image.data, str):  # base64 in either alphabet, perhaps as a `data:` URL
        data = image.data.rpartition(",")[2].replace("-", "+").replace("_", "/")
    else:
        data = b2a_base64(image.data, newline=False).decode()
    entry = _entry(IMAGE, to_json({"media_type": image.media_type, "address": image.address, "data": data}))
    return digest_of(entry)[:_IMAGE_REF_DIGITS], entry
