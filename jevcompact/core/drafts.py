"""Writing a file so that it appears whole or not at all."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

_PREFIX = ".jevcompact-"
_ABANDONED_AFTER_SECONDS = 3600


@contextmanager
def draft_of(path: str) -> Iterator[tuple[BinaryIO, str]]:
    """A private, hidden file and its name. It takes the place of `path` at the end, or is deleted after an error."""
    import tempfile  # slow to import, and most runs write no file

    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(path), prefix=_PREFIX)
    try:
        with open(descriptor, "wb") as file:
            yield file, draft
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def clear_abandoned_drafts(folder: str) -> None:
    """Delete what killed writers left. A recent draft may be that of a writer who is still at work."""
    for name in os.listdir(folder):
        if name.startswith(_PREFIX):
            draft = os.path.join(folder, name)
            with suppress(OSError):  # another process may be clearing too
                if time.time() - os.path.getmtime(draft) > _ABANDONED_AFTER_SECONDS:
                    os.unlink(draft)
