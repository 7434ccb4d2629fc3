"""The message with which the copy of a session tells the model where the originals are."""

from __future__ import annotations

from pathlib import Path

# Copies are recognised by these words, so a change to them must still read the old ones.
_OPENING = (
    "jevcompact has shortened older tool calls in this conversation. "
    "Where a note says recall ref=REF, the whole original is in the text file "
)
_FILE = "REF.txt"
_CLOSING = ". Read or search that file when you need what was removed."


def notice_of(archive: Path) -> str:
    return f"{_OPENING}{archive / _FILE}{_CLOSING}"


def is_notice(text: object) -> bool:
    return isinstance(text, str) and text.startswith(_OPENING)


def archive_in(notice: str) -> Path:
    """The folder that a notice names."""
    return Path(notice.removeprefix(_OPENING).removesuffix(_CLOSING)).parent
