"""One compaction's dealings with the archive."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, MutableMapping

from ..core.edits import Edit
from ..core.errors import ArchiveError, InvalidOption
from ..core.model import ToolCall
from ..core.notes import Remains, read_remains, remains_of, untouched
from . import entries

Archive = MutableMapping[str, str]

_REF_DIGITS = 10


class Archiver:
    """Hands out references while a rule plans, and writes nothing until `save`. With no archive, it hands out none."""

    def __init__(self, archive: Archive | None) -> None:
        if archive is not None:
            check_archive(archive)
        self.archive = archive
        self._unsaved: dict[str, str] = {}  # entries, by reference
        self._remains: dict[str, Remains] = {}  # by call id

    def remains_of(self, call: ToolCall) -> Remains:
        """What an edit of the call starts from. Its note has the reference under which the call can be recalled."""
        if call.id not in self._remains:
            self._remains[call.id] = self._read(call)
        return self._remains[call.id]

    def list_ref(self, lines: Iterable[str]) -> str:
        """The reference of a list of dropped calls."""
        return "" if self.archive is None else self._reserve(entries.list_entry(lines))

    def save(self, edits: Iterable[Edit]) -> None:
        """Write the entries that the edits name. A list comes after the calls in it."""
        if self.archive is None:
            return
        edits = list(edits)
        call_refs = [edit.ref for edit in edits]
        list_refs = [edit.list_ref for edit in edits]
        for ref in call_refs + list_refs:
            if ref in self._unsaved:
                try:
                    self.archive[ref] = self._unsaved.pop(ref)
                except Exception as error:  # the mapping is the caller's, and may fail in any way
                    raise ArchiveError(f"the archive could not be written, so nothing was removed: {error}") from error

    def _read(self, call: ToolCall) -> Remains:
        remains = remains_of(call.output)
        if self.archive is None:
            return remains
        if remains.note.ref and (entry := read_entry(self.archive, remains.note.ref)) is not None:
            if entries.covers(entry, call, remains):
                return remains
            remains = untouched(call.output)  # the note is an imitation, or a copy of another call's
        ref = self._reserve(entries.call_entry(call))
        return remains._replace(note=remains.note._replace(ref=ref))

    def _reserve(self, entry: str) -> str:
        """The entry's reference: the start of its hash, longer only if another entry already has that start."""
        from hashlib import sha256  # slow to import, and only an archive needs it

        assert self.archive is not None
        digest = sha256(entry.encode("utf-8", "surrogatepass")).hexdigest()
        for digits in range(_REF_DIGITS, len(digest) + 1):
            ref = digest[:digits]
            taken_by = self._unsaved.get(ref) or read_entry(self.archive, ref)
            if taken_by is None:
                self._unsaved[ref] = entry
                return ref
            if taken_by == entry:
                return ref
        raise ArchiveError(f"the archive holds something else under {digest}")


def ref_in(call: ToolCall) -> str:
    """The reference that an earlier compaction left in the call's note, if any."""
    remains = read_remains(call.output.text)
    return remains.note.ref if remains else ""


def check_archive(archive: object, kind: type = MutableMapping) -> None:
    if not isinstance(archive, kind):
        raise InvalidOption(
            f"must be a dict, a FolderArchive or another mapping, not {type(archive).__name__}", "archive"
        )


def read_entry(archive: Mapping[str, str], ref: str) -> str | None:
    try:
        return archive.get(ref)
    except Exception as error:  # the mapping is the caller's, and may fail in any way
        raise ArchiveError(f"the archive could not be read: {error}") from error
