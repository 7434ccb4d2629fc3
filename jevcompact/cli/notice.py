"""The message with which the copy of a session tells the model where the originals are."""

from __future__ import annotations

import re
from pathlib import Path

# Stored copies are recognised by the opening and by the words around the path, so those must stay.
_OPENING = "jevcompact has shortened older tool calls in this conversation. "
_NOTICE = re.compile(rf"{_OPENING}.*? the whole original is in the text file (.*)REF\.txt\. Read ", re.DOTALL)


def notice_of(archive: Path) -> str:
    return (
        f"{_OPENING}Wherever a note or a line says ref=REF, the whole original is in the text file "
        f"{archive / 'REF.txt'}. Read that file when you need what was removed; a gap's line numbers are the file's. "
        "If you do not know which call had it, search that folder's files ??????????.txt. "
        "An image has a ref of its own, and a file such as REF.png."
    )


def is_notice(text: object) -> bool:
    return isinstance(text, str) and _NOTICE.match(text) is not None


def archive_in(notice: str) -> Path:
    """The folder that a notice names."""
    return Path(_NOTICE.findall(notice)[0])
