"""A session's archive: the folder `PROJECTS/PROJECT/SESSION/jevcompact`, which Claude Code expires with the log.

A fork starts with its parent's notes but with an empty folder, and can outlive its parent. So a session takes a copy
of any other session's archive that its notes refer to.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..archive.folder import FolderArchive
from ..core.errors import ArchiveError


def session_archive(folder: str, refs: Iterable[str]) -> FolderArchive:
    """The archive in `folder`, with every one of `refs` in it that some session still has."""
    if not folder:
        raise ArchiveError("this session has no folder for an archive; set the plugin's archive option to false")
    archive = FolderArchive(folder)
    with disk_errors():
        missing = set(refs).difference(archive)
        if missing:
            _inherit(archive, missing)
    return archive


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"the archive could not be read or written: {error}") from error


def _inherit(archive: FolderArchive, missing: set[str]) -> None:
    own = Path(archive.path)
    for path in own.parents[2].glob(f"*/*/{own.name}"):
        other = FolderArchive(path)
        if missing.isdisjoint(other):
            continue
        # All of it, because an entry can name further entries, as a list of dropped calls does.
        for ref in set(other).difference(archive):
            archive[ref] = other[ref]
        missing = missing.difference(other)
        if not missing:
            return
