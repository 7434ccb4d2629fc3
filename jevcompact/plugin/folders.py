"""A session's archive: the folder `PROJECTS/PROJECT/SESSION/jevcompact`, which Claude Code expires with the log.

A fork starts with its parent's notes but with an empty folder, and can outlive its parent. So a session takes a copy
of all that its notes and lists refer to in any other session's archive.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ..archive.folder import FolderArchive
from ..archive.store import reachable, save_entries
from ..core.errors import ArchiveError


def session_archive(folder: str, refs: Iterable[str]) -> FolderArchive:
    """The archive in `folder`, with every one of `refs` in it that some session still has."""
    if not folder:
        raise ArchiveError("this session has no folder for an archive; set the plugin's archive option to false")
    archive = FolderArchive(folder)
    try:
        missing = set(refs).difference(archive)
        if missing:
            _inherit(archive, missing)
    except OSError as error:
        raise ArchiveError(f"the archive could not be read: {error}") from error
    return archive


def _inherit(archive: FolderArchive, missing: set[str]) -> None:
    own = Path(archive.path)
    for path in own.parents[2].glob(f"*/*/{own.name}"):
        found = dict(reachable(FolderArchive(path), missing))
        save_entries(archive, found)
        missing = missing.difference(found)
        if not missing:
            return
