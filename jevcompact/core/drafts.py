"""Writing a file so that it appears whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO


@contextmanager
def draft_of(path: str) -> Iterator[tuple[BinaryIO, str]]:
    """A private, hidden file and its name. It takes the place of `path` at the end, or is deleted after an error."""
    import tempfile  # slow to import, and most runs write no file

    descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".jevcompact-")
    try:
        with open(descriptor, "wb") as file:
            yield file, draft
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
