"""An archive on disk."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, MutableMapping

from ..core.drafts import clear_abandoned_drafts, draft_of
from ..core.errors import InvalidOption
from ..core.notes import REF

_SUFFIX = ".txt"
_CAN_SYNC_ALL = hasattr(os, "sync")  # Windows cannot, so there each file is synced as it is written


class FolderArchive(MutableMapping[str, str]):
    """An archive that keeps each entry in the file `PATH/REF.txt`, as UTF-8 text.

    The folder is made at the first write. It and its files are private to the user. A file appears whole or not at
    all, so several processes can share a folder. Nothing is ever deleted for you.

        result = compact_to_budget(messages, archive=FolderArchive("originals"))
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, (str, os.PathLike)) or not os.fspath(path):
            raise InvalidOption(f"must name a folder, not {path!r}", "path")
        self.path = os.path.abspath(os.path.expanduser(path))
        self._has_cleared_drafts = False

    def __repr__(self) -> str:
        return f"FolderArchive({self.path!r})"

    def __getitem__(self, ref: str) -> str:
        try:
            with open(self._file(ref), "rb") as file:
                return file.read().decode("utf-8", "surrogatepass")
        except FileNotFoundError:
            raise KeyError(ref) from None
        except UnicodeDecodeError:
            return ""  # it is damaged, which its hash will show

    def __setitem__(self, ref: str, entry: str) -> None:
        target = self._file(ref)
        os.makedirs(self.path, mode=0o700, exist_ok=True)
        if not self._has_cleared_drafts:
            self._has_cleared_drafts = True
            clear_abandoned_drafts(self.path)
        with draft_of(target) as (file, _):
            file.write(entry.encode("utf-8", "surrogatepass"))
            if not _CAN_SYNC_ALL:
                file.flush()
                os.fsync(file.fileno())

    def sync(self) -> None:
        """Make what was written survive a power cut. A compaction does this once, since it may save thousands."""
        if _CAN_SYNC_ALL:
            os.sync()

    def __delitem__(self, ref: str) -> None:
        try:
            os.unlink(self._file(ref))
        except FileNotFoundError:
            raise KeyError(ref) from None

    def __iter__(self) -> Iterator[str]:
        names = sorted(os.listdir(self.path)) if os.path.isdir(self.path) else []
        for name in names:
            ref, suffix = os.path.splitext(name)
            if suffix == _SUFFIX and re.fullmatch(REF, ref):
                yield ref

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _file(self, ref: object) -> str:
        # A reference comes back from a model, so it is checked before it touches a path.
        if not isinstance(ref, str) or not re.fullmatch(REF, ref):
            raise KeyError(ref)
        return os.path.join(self.path, ref + _SUFFIX)
