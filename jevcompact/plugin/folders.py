"""A session's archive: the folder `PROJECTS/PROJECT/SESSION/jevcompact`, which Claude Code expires with the log.

A fork starts with its parent's notes but with an empty folder, and can outlive its parent. So a session takes a copy
of any other session's archive that its notes refer to.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..archive import FolderArchive
from ..core.errors import ArchiveError


def session_archive(folder: str, refs: Iterable[str]) -> FolderArchive:
    """The archive in `folder`, with every one of `refs` in it that some session still has."""
    if not folder:
        raise ArchiveError("this session has no folder on this machine; set the archive option to false")
    archive = FolderArchive(folder)
    missing = {ref for ref in refs if ref not in archive}
    if not missing:
        return archive

    own = Path(folder)
    for path in own.parents[2].glob(f"*/*/{own.name}"):
        other = FolderArchive(path)
        if missing.isdisjoint(other):
            continue
        # All of it, because an entry can name further entries, as the list of dropped calls does.
        for ref in set(other).difference(archive):
            archive[ref] = other[ref]
        missing.difference_update(other)
        if not missing:
            break
    return archive
