"""Reading and writing the caller's mapping, which may fail in any way, and may have been damaged."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, MutableMapping

from ..core.errors import ArchiveError, InvalidOption
from . import entries

Archive = MutableMapping[str, str]

# A key with all the digits of a hash is no reference. It is that of a record, such as a Compactor's of a step.
RECORD_DIGITS = 64


def check_archive(archive: object, kind: type = MutableMapping) -> None:
    if not isinstance(archive, kind):
        raise InvalidOption(
            f"must be a dict, a FolderArchive or another mapping, not {type(archive).__name__}", "archive"
        )


def read_entry(archive: Mapping[str, str], ref: str) -> str | None:
    """Whatever is under the key."""
    try:
        return archive.get(ref)
    except Exception as error:
        raise ArchiveError(f"the archive could not be read: {error}") from error


def read_intact(archive: Mapping[str, str], ref: str) -> str | None:
    """The entry, unless it is missing or no longer has the hash that its reference was taken from."""
    entry = read_entry(archive, ref)
    if isinstance(entry, str) and entries.digest_of(entry).startswith(ref):
        return entry
    return None


def save_entries(archive: Archive, new: Mapping[str, str]) -> None:
    """Write several entries. An archive that has a `sync` method, as a folder or a shelf does, then syncs once."""
    try:
        for ref, entry in new.items():
            archive[ref] = entry
        if new and hasattr(archive, "sync"):
            archive.sync()
    except Exception as error:
        raise ArchiveError(f"the archive could not be written, so nothing was removed: {error}") from error


def reachable(archive: Mapping[str, str], refs: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The references and intact entries of `refs`, and of all that those link to."""
    wanted = list(refs)
    seen = set()
    while wanted:
        ref = wanted.pop()
        if ref not in seen and (entry := read_intact(archive, ref)) is not None:
            seen.add(ref)
            yield ref, entry
            wanted += entries.listed_refs(entry)
