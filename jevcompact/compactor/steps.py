"""A step's record, and finding it in the archive.

Its key is a hash of the options and of all that the model reads in the history up to then. That leaves out cache marks,
and the text of the *opening*: the first message and any before it, where callers put a clock. No note or list quotes
the opening, but a summary may. So a step whose summary was written in sight of it has a key that covers it too.

Other options, an edit or damage hide a step, but later thinking is still signed over the view that it left. So a step
also leaves a *trace*, whose key depends only on the last message that it covers.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

from ..archive.entries import digest_of
from ..archive.store import Archive, read_entry, save_entries
from ..core.model import Entry
from ..core.notes import OPENING
from .gauge import Gauge

_HEADING = "jevcompact step, version 1, sha256 "
_SEE_OPENING = "jevcompact step, version 1, saved by its opening"
_TRACE = "jevcompact step, version 1, trace"


@dataclass(frozen=True)
class Change:
    """What became of one half of a call, in a message that stays."""

    index: int  # of the message, in the history
    half: str  # "uses" or "outputs"
    position: int  # among those of the message
    drop: bool
    text: str
    arguments: Sequence[str] | None  # the names of those that stay, if any went


@dataclass(frozen=True)
class Step:
    """What all the steps so far have left of the first `length` messages of a history."""

    length: int = 0
    kept: Sequence[int] = ()  # the indexes of the messages that stay
    altered: Sequence[int] = ()  # of those that are not as they were, if only in their thinking or their links
    changes: Sequence[Change] = ()
    gauge: Gauge = field(default_factory=Gauge)
    summary: str = ""
    summary_index: int = 0  # of the first message that it replaces
    rests_on_opening: bool = False


def opening_length(entries: Sequence[Entry]) -> int:
    """The messages up to the user's first, unless one holds a call, or a reference that lists may come to name."""
    for index, entry in enumerate(entries[: summary_place(entries)]):
        if entry.role == "assistant" or entry.outputs or OPENING in entry.text:
            return index
    return summary_place(entries)


def summary_place(entries: Sequence[Entry]) -> int:
    """Just after the user's first message. In some formats an earlier summary counts as a part of that."""
    place = 0
    for index, entry in enumerate(entries):
        if place and entry.role and (entry.turn != entries[place - 1].turn or entry.text.startswith(OPENING)):
            break
        if entry.role == "user":
            place = index + 1
    return place


def settled_length(entries: Sequence[Entry]) -> int:
    """The length up to the last reply or result. What follows may be a passing reminder, so no step covers it."""
    for index in reversed(range(len(entries))):
        if entries[index].role == "assistant" or entries[index].outputs:
            return index + 1
    return 0


class SavedSteps:
    """The steps that were taken on one history."""

    def __init__(self, records: Archive, options: str, entries: Sequence[Entry]) -> None:
        self.opening_varies = False  # whether `newest` passed a summary that was written under another opening
        self._records = records
        self._entries = entries
        self._length = settled_length(entries)
        self._opening = digest_of("".join(map(_content, entries[: opening_length(entries)])))
        self._digests = _digests(entries)
        self._keys = {length: digest_of(_HEADING + options + digest) for length, digest in self._digests.items()}

    def newest(self) -> Step:
        for length, key in reversed(self._keys.items()):
            record = read_entry(self._records, key)
            if record == _SEE_OPENING:
                record = read_entry(self._records, digest_of(key + self._opening))
                self.opening_varies |= record is None and length < self._length
            if isinstance(record, str) and (step := _step_in(record, key)):
                return step
        return Step()

    def is_superseded(self, step: Step) -> bool:
        """Whether the newest trace is of another step than this, unless the history is the view that that one left."""
        for length, digest in reversed(self._digests.items()):
            if length < step.length:
                break
            if (trace := read_entry(self._records, _trace_key(self._entries[length - 1]))) is not None:
                return (self.key_of(step) if length == step.length else digest) not in str(trace)
        return False

    def key_of(self, step: Step) -> str:
        key = self._keys.get(step.length, "")
        return digest_of(key + self._opening) if step.rests_on_opening else key

    def save(self, step: Step, view: Sequence[Entry]) -> None:
        key = self._keys[step.length]
        body = json.dumps(vars(step), default=astuple, separators=(",", ":"))
        records = {self.key_of(step): f"{_HEADING}{digest_of(key + body)}\n{body}"}
        records.setdefault(key, _SEE_OPENING)
        length = settled_length(view)
        trace = f"{_TRACE} {self.key_of(step)} {_digests(view).get(length)}"
        for last in (self._entries[step.length - 1], view[length - 1]):  # the caller may store either
            records[_trace_key(last)] = trace
        save_entries(self._records, records)


def _digests(entries: Sequence[Entry]) -> dict[int, str]:
    """Of all but the opening, up to each length at which a request may have been made."""
    from hashlib import sha256  # it would slow down the import of the whole package

    opening, settled = opening_length(entries), settled_length(entries)
    digest, digests = sha256(str(opening).encode()), {}
    for length, entry in enumerate(entries[opening:settled], opening + 1):
        digest.update(_content(entry).encode("utf-8", "surrogatepass"))
        if entry.outputs or (entry.role == "assistant" and not entry.uses) or length == settled:
            digests[length] = digest.hexdigest()
    return digests


def _trace_key(entry: Entry) -> str:
    """Results are known by their ids, which outlast an edit. If two conversations share a key, it costs thinking."""
    return digest_of(_TRACE + (" ".join(output.id for output in entry.outputs) or _content(entry)))


def _step_in(record: str, key: str) -> Step | None:
    """None if the record is damaged, or of another version."""
    heading, _, body = record.partition("\n")
    if heading != _HEADING + digest_of(key + body):
        return None
    fields = json.loads(body)
    fields.update(changes=[Change(*change) for change in fields["changes"]], gauge=Gauge(*fields["gauge"]))
    return Step(**fields)


def _content(entry: Entry) -> str:
    """All that the model reads in a message."""
    parts = [entry.role, entry.text, entry.aside, str(entry.opaque_tokens)]
    media = list(entry.media)
    for use in entry.uses:
        parts += "use", use.id, use.tool, use.input_json
    for output in entry.outputs:
        parts += "error" if output.is_error else "result", output.id, output.text
        media += output.image_sources
    for image in media:
        parts += "media", image.address, image.data if isinstance(image.data, str) else image.data.decode("latin-1")
    return f"{list(map(len, parts))}{''.join(parts)}"
