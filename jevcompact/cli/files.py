"""Reading and writing the user's files."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..core.errors import InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_SIZE, TOO_BIG
from ..core.text import plural
from .documents import Document, parse
from .terminal import say

STANDARD_STREAM = "-"
_DESCRIPTORS = ("/dev/std", "/dev/fd/")
_WARNINGS_SHOWN = 10
_PRIVATE = 0o600  # transcripts hold secrets


def load(name: str) -> Document:
    with naming(name):
        if name != STANDARD_STREAM:
            with open(name, "rb") as file:
                document = parse(_read(file))
        elif sys.stdin.isatty():
            raise InvalidOption("give a FILE, or pipe a transcript in; `jevcompact demo` needs neither")
        else:
            document = parse(_read(sys.stdin.buffer))
    for warning in document.warnings[:_WARNINGS_SHOWN]:
        say(f"jevcompact: warning: {_shown(name)}: {warning}")
    if len(document.warnings) > _WARNINGS_SHOWN:
        say(f"jevcompact: warning: and {plural(len(document.warnings) - _WARNINGS_SHOWN, 'more such line')}")
    return document


@contextlib.contextmanager
def naming(name: str, document: Document | None = None) -> Iterator[None]:
    """Put the file, and the place in it, in front of any complaint about its transcript."""
    try:
        yield
    except InvalidTranscript as error:
        place = f"{document.place(error.index)}: " if document and error.index is not None else ""
        raise type(error)(f"{_shown(name)}: {place}{error.cause}") from None


def check_targets(source: str, *targets: str | None) -> None:
    """Refuse, before any work is done, to write over the input, twice to one file, or into a missing folder."""
    names = [name for name in targets if name not in (None, STANDARD_STREAM) and name]
    if len({os.path.realpath(name) for name in names}) < len(names):
        raise InvalidOption("the transcript and the report need files of their own")
    for name in names:
        os.stat(os.path.dirname(name) or ".")
    for name in filter(os.path.isfile, names):
        if os.path.samestat(os.stat(name), os.fstat(0) if source == STANDARD_STREAM else os.stat(source)):
            raise InvalidOption(f"{name} is the input, which is never overwritten")


def write(name: str, data: bytes, like: str = STANDARD_STREAM) -> None:
    """Write all of `data` or none. A file that is replaced keeps its permissions; a new one gets those of `like`."""
    if name == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif name.startswith(_DESCRIPTORS) or name.endswith(os.sep) or (os.path.exists(name) and not os.path.isfile(name)):
        with open(name, "ab") as file:  # a device or a pipe must not be replaced, and a folder is refused
            file.write(data)
    else:
        model = next((each for each in (name, like) if each != STANDARD_STREAM and os.path.isfile(each)), None)
        try:
            _replace(Path(os.path.realpath(name)), data, stat.S_IMODE(os.stat(model).st_mode) if model else _PRIVATE)
        except OSError as error:
            raise OSError(error.errno, error.strerror, name) from None


def _replace(path: Path, data: bytes, mode: int) -> None:
    import tempfile  # slow to import, and a pipe does not need it

    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".jevcompact-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.chmod(temporary, mode)
        os.replace(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _read(file: BinaryIO) -> bytes:
    if os.fstat(file.fileno()).st_size > MAX_SIZE or len(data := file.read(MAX_SIZE + 1)) > MAX_SIZE:
        raise LimitExceeded(TOO_BIG)
    return data


def _shown(name: str) -> str:
    return "standard input" if name == STANDARD_STREAM else name
