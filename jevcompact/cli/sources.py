"""An input of `compact`, which holds one transcript or a conversation on each line."""

from __future__ import annotations

import codecs
import contextlib
import io
import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from ..core.errors import InvalidTranscript, LimitExceeded
from ..core.limits import MAX_SIZE, TOO_BIG
from . import files
from .documents import is_conversation

_LINES_TO_SNIFF = 10


@contextlib.contextmanager
def open_source(name: str) -> Iterator[Source]:
    with files.opened(name) as file:
        yield Source(name, file)


class Source:
    """A file or a pipe. A pipe cannot seek, so what is read to tell its kind is kept, and read again."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self.name = name
        self._file = file
        self._size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        self._head = bytearray(file.read(4))
        self._encoding = json.detect_encoding(self._head)
        # Bytes that are no text spoil only their own line, and are written back as they came.
        self._errors = "surrogateescape" if self._encoding.startswith("utf-8") else "surrogatepass"

    def has_conversation_lines(self) -> bool:
        """Half of the first lines are enough, since any line may be a bad one."""
        with_text = (line for line in self.lines(keep=True) if not line.isspace())
        lines = list(islice(with_text, _LINES_TO_SNIFF))
        return len(lines) > 1 and 2 * sum(map(is_conversation, lines)) >= len(lines)

    def read(self) -> bytes:
        """All of it, up to the limit on size."""
        head, self._head = bytes(self._head), bytearray()  # which may be all of it, and is not needed again
        with files.naming(self.name):
            return files.read_within_limit(self._file, head)

    def lines(self, keep: bool = False) -> Iterator[str]:
        """Each line with its line break. The limit on size is that of a line, so the file may have any size."""
        whole = io.BufferedReader(_FromTheStart(self._head, self._file, keep))
        text = io.TextIOWrapper(whole, self._encoding, self._errors, newline="")
        with files.naming(self.name):
            try:
                while line := text.readline(MAX_SIZE + 1):
                    if len(line) > MAX_SIZE:
                        raise LimitExceeded(TOO_BIG)
                    yield line
            except UnicodeError as error:
                raise InvalidTranscript(f"not JSON text: {error}") from None

    def encoded(self, texts: Iterable[str]) -> Iterator[bytes]:
        """The texts in this source's own encoding."""
        return codecs.iterencode(texts, self._encoding, self._errors)

    def share_read(self) -> float | None:
        """None for a pipe."""
        return self._file.tell() / self._size if self._size and self._file.seekable() else None


class _FromTheStart(io.RawIOBase):
    """The `head` that was read from a file, and then the rest. With `keep`, what is read now is added to `head`."""

    def __init__(self, head: bytearray, rest: BinaryIO, keep: bool) -> None:
        self._head = head
        self._again = io.BytesIO(head)
        self._rest = rest
        self._keep = keep

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._again.read(len(buffer))
        if not data:
            data = self._rest.read(len(buffer))
            if self._keep:
                self._head += data
        buffer[: len(data)] = data
        return len(data)
