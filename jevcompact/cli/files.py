"""Reading and writing the user's files."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from ..core.drafts import draft_of
from ..core.errors import InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_SIZE, TOO_BIG
from ..core.text import plural
from .documents import Document, parse
from .terminal import print_bytes, warn

STANDARD_STREAM = "-"
_DESCRIPTORS = ("/dev/std", "/dev/fd/")
_WARNINGS_SHOWN = 10
_PRIVATE = 0o600  # transcripts hold secrets


def load(name: str, skip_dead_rows: bool = False) -> Document:
    """The transcript in a file, or on standard input."""
    with naming(name):
        data = read(name)
    return load_bytes(name, data, skip_dead_rows)


def load_bytes(name: str, data: bytes, skip_dead_rows: bool = False) -> Document:
    """The transcript in `data`, which came from the file `name`. Tells the user of lines that were passed over."""
    with naming(name):
        document = parse(data, skip_dead_rows)
    for warning in document.warnings[:_WARNINGS_SHOWN]:
        warn(f"{shown(name)}: {warning}")
    if len(document.warnings) > _WARNINGS_SHOWN:
        warn(f"and {plural(len(document.warnings) - _WARNINGS_SHOWN, 'more such line')}")
    return document


def read(name: str) -> bytes:
    """All of a file, or of standard input, up to the limit on size."""
    with opened(name) as file:
        return read_within_limit(file)


def opened(name: str) -> contextlib.AbstractContextManager[BinaryIO]:
    if name != STANDARD_STREAM:
        return open(name, "rb")
    if sys.stdin.isatty():
        raise InvalidOption("give a FILE, or pipe one in; `jevcompact demo` needs neither")
    return contextlib.nullcontext(sys.stdin.buffer)


def read_within_limit(file: BinaryIO, head: bytes = b"") -> bytes:
    """All of a file, of which `head` has been read already."""
    if os.fstat(file.fileno()).st_size > MAX_SIZE:
        raise LimitExceeded(TOO_BIG)
    data = head + file.read(MAX_SIZE + 1 - len(head))  # a pipe has no size
    if len(data) > MAX_SIZE:
        raise LimitExceeded(TOO_BIG)
    return data


def shown(name: str, line: int | None = None) -> str:
    """What messages call an input, or one line of it."""
    whole = "standard input" if name == STANDARD_STREAM else name
    return whole if line is None else f"{whole}: line {line}"


@contextlib.contextmanager
def naming(name: str, document: Document | None = None) -> Iterator[None]:
    """Put the file, and the place in it, in front of any complaint about its transcript."""
    try:
        yield
    except InvalidTranscript as error:
        place = shown(name)
        if document and error.index is not None:
            place += f": {document.place(error.index)}"
        raise type(error)(f"{place}: {error.cause}") from None


def check_targets(inputs: Sequence[str | None], targets: Sequence[str | None]) -> None:
    """Refuse, before any work is done, to write over an input, twice to one file, or into a missing folder."""
    names = [name for name in targets if name and name != STANDARD_STREAM]
    if len({os.path.realpath(name) for name in names}) < len(names):
        raise InvalidOption("the transcript and the report need files of their own")
    for name in names:
        os.stat(os.path.dirname(name) or ".")
        if os.path.isfile(name) and any(_is_same_file(source, name) for source in inputs if source):
            raise InvalidOption(f"{name} is an input, which is never overwritten")


def _is_same_file(source: str, target: str) -> bool:
    status = os.fstat(sys.stdin.fileno()) if source == STANDARD_STREAM else os.stat(source)
    return os.path.samestat(status, os.stat(target))


def write(name: str, data: bytes, like: str = STANDARD_STREAM) -> None:
    """Write all of `data` or none. A file that is replaced keeps its permissions; a new one gets those of `like`."""
    write_pieces(name, [data], like)


def write_pieces(name: str, pieces: Iterable[bytes], like: str = STANDARD_STREAM) -> None:
    """As `write`, for more than should be in memory at once."""
    if name == STANDARD_STREAM:
        for piece in pieces:
            print_bytes(piece)
        return
    try:
        if _can_be_replaced(name):
            _replace(os.path.realpath(name), pieces, _permissions(name, like))
        else:
            with open(name, "ab") as file:  # which refuses a folder
                file.writelines(pieces)
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None


def _can_be_replaced(name: str) -> bool:
    """A device, a pipe or a folder cannot."""
    if name.startswith(_DESCRIPTORS) or name.endswith(os.sep):
        return False
    return os.path.isfile(name) or not os.path.exists(name)


def _permissions(*names: str) -> int:
    """Those of the first that is a file."""
    for name in names:
        if name != STANDARD_STREAM and os.path.isfile(name):
            return stat.S_IMODE(os.stat(name).st_mode)
    return _PRIVATE


def _replace(path: str, pieces: Iterable[bytes], permissions: int) -> None:
    with draft_of(path) as (file, draft):
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())
        os.chmod(draft, permissions)
