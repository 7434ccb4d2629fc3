"""Finding what earlier compactions of a session saved, so that its copy depends on no other session's folder."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..archive.archiver import read_entry
from ..archive.entries import listed_refs
from ..archive.folder import FolderArchive
from ..core.notes import references
from ..pipeline import Compaction
from .clients import session_archives
from .notice import archive_in, is_notice


def earlier_originals(compaction: Compaction, log: Path) -> dict[str, str]:
    """The archive entries that the session's notes name, as far as they can still be found."""
    wanted = [ref for call in compaction.calls for ref in references(call.output.text)]
    if not wanted:
        return {}
    archive_of: dict[str, FolderArchive] = {}
    for archive in map(FolderArchive, _places_to_look(compaction, log)):
        for ref in archive:
            archive_of.setdefault(ref, archive)
    originals = {}
    while wanted:
        ref = wanted.pop()
        if ref in archive_of and ref not in originals and (entry := read_entry(archive_of[ref], ref)):
            originals[ref] = entry
            wanted += listed_refs(entry)  # a list of dropped calls names their entries
    return originals


def _places_to_look(compaction: Compaction, log: Path) -> Iterator[Path]:
    yield log.with_suffix("") / "jevcompact"  # also if the log and its folder have been moved
    for entry in compaction.entries:
        for text in (entry.text, entry.aside):
            if is_notice(text):
                yield archive_in(text)
    yield from session_archives()  # a fork's originals are in its parent's folder
