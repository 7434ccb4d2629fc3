"""A transcript as a file: finding the messages in its bytes, and writing new ones back in their place.

A file is one JSON value or JSON Lines. Either way, all that is not edited stays byte for byte.
"""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from ..core.errors import InvalidTranscript, LimitExceeded
from ..core.limits import MAX_DEPTH, TOO_DEEP, check_depth
from ..formats import find_format, is_log_row
from ..formats.base import REMOVED, Format
from .json_text import Codec, item_places

_LIST_KEYS = ("messages", "input", "contents", "history")
_LINES_TO_SNIFF = 50
_CHARS_QUOTED = 12
_UNREADABLE_SHARE = 0.25  # a crash tears a line or two of a log; this many means that the whole file is damaged
_UNREADABLE_BYTES_SHARE = 0.9  # so does this much of it, as when its line breaks were lost
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"BZh": "bzip2",
    b"PK\x03\x04": "zip",
}


class Document(ABC):
    """The messages of a file, or the rows of a log, as `items`."""

    def __init__(self, items: list[Any], codec: Codec) -> None:
        self.items = items
        self.codec = codec
        self.envelope: dict[str, Any] = {}  # the object that holds the list, if there is one
        self.encoding = "utf-8"
        self.original: bytes | None = None  # the file as it came, if that was not plain UTF-8
        self.warnings: list[str] = []

    def place(self, index: int) -> str:
        """Where the user finds an item in the file."""
        return f"message {index}"

    def render(self, items: Sequence[Any]) -> bytes:
        """The file with `items` in place of its own, one for one. Any of them may be `REMOVED`."""
        if self.original is None:
            return b"".join(self.pieces(items))
        if all(new is old for new, old in zip(items, self.items)):
            return self.original
        return _recode(b"".join(self.pieces(items)), "utf-8", self.encoding)

    @abstractmethod
    def pieces(self, items: Sequence[Any]) -> Iterator[bytes]:
        """What `render` joins, in UTF-8."""


class ValueDocument(Document):
    """One JSON value: a list of messages, or an object such as a request body that holds the list under `key`."""

    def __init__(self, text: str, value: Any, key: str | None, codec: Codec) -> None:
        super().__init__(value if key is None else value[key], codec)
        if key is not None:
            self.envelope = value
        self._text = text
        self._key = key

    def pieces(self, items: Sequence[Any]) -> Iterator[bytes]:
        text = self._text
        places = item_places(text, self._key)
        if not places:
            yield _as_read(text)
            return
        yield _as_read(text[: places[0].start])
        comma = ""
        for index, (new, old, place) in enumerate(zip(items, self.items, places)):
            if new is REMOVED:
                continue
            yield comma.encode()
            old_text = text[place.start : place.end]
            yield _as_read(old_text) if new is old else _as_written(self._laid_out_like(old_text, new))
            if index + 1 < len(places):
                comma = text[place.end : places[index + 1].start]
        yield _as_read(text[places[-1].end :])

    def _laid_out_like(self, old_text: str, item: Any) -> str:
        """The item as JSON, with the indentation and line ends of the one that it replaces."""
        first_break = re.match(r"\{(\r?\n)([ \t]*)", old_text)
        if not first_break:
            return self.codec.dumps(item)
        newline, inner_margin = first_break.groups()
        last_line = old_text.rpartition("\n")[2]
        margin = last_line[: len(last_line) - len(last_line.lstrip())]
        return self.codec.dumps(item, indent=inner_margin[len(margin) :]).replace("\n", newline + margin)


class LinesDocument(Document):
    """JSON Lines. Blank lines, and those in `unreadable`, are no items.

    If `log` is given, the rows that this format will not look at are not parsed, and stand as empty objects.
    """

    def __init__(self, data: bytes, log: Format | None = None) -> None:
        super().__init__([], Codec())
        self._lines = data.splitlines(keepends=True)
        self._positions: list[int] = []  # of each item among the lines
        self.unreadable: list[int] = []
        for position, (line, row) in enumerate(zip(self._lines, self._rows(log))):
            if row is not None:
                self.items.append(row)
                self._positions.append(position)
            elif not line.isspace():
                self.unreadable.append(position)

    @property
    def unreadable_bytes(self) -> int:
        return sum(len(self._lines[position]) for position in self.unreadable)

    def _rows(self, log: Format | None) -> list[dict[str, Any] | None]:
        """One for each line. Most of a large log comes before the client's last summary, so this reads backwards."""
        rows: list[dict[str, Any] | None] = []
        summary_is_passed = False
        for position in reversed(range(len(self._lines))):
            line = self._lines[position]
            if summary_is_passed and position >= _LINES_TO_SNIFF and _looks_whole(line):
                rows.append({})
                continue
            row = read_row(line, self.codec)
            rows.append(row)
            if log and row and log.starts_afresh(row):
                summary_is_passed = True
        return rows[::-1]

    def place(self, index: int) -> str:
        return f"line {self._positions[index] + 1}"

    def pieces(self, items: Sequence[Any]) -> Iterator[bytes]:
        """Here an item may also be a list of rows, which take the place of one."""
        changes = {position: new for position, new, old in zip(self._positions, items, self.items) if new is not old}
        for position, line in enumerate(self._lines):
            if position not in changes:
                yield line
            elif (new := changes[position]) is not REMOVED:
                rows = new if isinstance(new, list) else [new]
                line_end = line[len(line.rstrip()) :]
                yield _as_written("\n".join(map(self.codec.dumps, rows))) + line_end

    def check_depth(self) -> None:
        """Refuse a row that is nested too deeply. Only a line with many brackets can be."""
        for position, row in zip(self._positions, self.items):
            line = self._lines[position]
            if len(line) > 2 * MAX_DEPTH and line.count(b"[") + line.count(b"{") > MAX_DEPTH:
                check_depth(row)

    def complaint(self, position: int) -> str:
        """Why a line is unreadable."""
        try:
            self.codec.loads(self._lines[position].decode())
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        except ValueError as error:
            cause = str(error)
        else:
            cause = "it is another kind of JSON value"
        return f"line {position + 1} is not one JSON object ({cause})"


def parse(data: bytes, skip_dead_rows: bool = False) -> Document:
    """Find the messages in a file. Raises `InvalidTranscript`, naming the place and the cause.

    With `skip_dead_rows`, the rows of a log that no longer reach the model may be left as empty objects.
    """
    for signature, compression in _COMPRESSIONS.items():
        if data.startswith(signature):
            raise InvalidTranscript(f"the input is compressed with {compression}; decompress it first")
    encoding = json.detect_encoding(data)
    utf8 = data if encoding == "utf-8" else _recode(data, encoding, "utf-8")
    if not utf8 or utf8.isspace():
        raise InvalidTranscript("the input is empty")
    try:
        document = _parse_utf8(utf8, skip_dead_rows)
    except RecursionError:
        raise LimitExceeded(TOO_DEEP) from None
    if encoding != "utf-8":
        document.encoding, document.original = encoding, data
    return document


def is_conversation(line: str) -> bool:
    """Whether the line is a whole transcript by itself."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, list) or (isinstance(value, dict) and _list_key(value) is not None)


def parse_line(line: str) -> Document:
    """Find the messages in a line that should be a whole transcript."""
    codec = Codec()
    try:
        line.encode()
        value = codec.loads(line.rstrip())
    except UnicodeError:
        raise InvalidTranscript("not JSON text: it has bytes that are not in the file's encoding") from None
    except json.JSONDecodeError as error:
        raise InvalidTranscript(f"column {error.colno}: not valid JSON: {_cause(error)}") from None
    except ValueError as error:
        raise InvalidTranscript(_why_not_json(error)) from None
    return _value_document(line, value, codec)


def read_row(line: bytes, codec: Codec) -> dict[str, Any] | None:
    """The JSON object that the line is, if it is one."""
    try:
        row = codec.loads(line.decode())
    except ValueError:
        return None
    return row if isinstance(row, dict) else None


def _parse_utf8(data: bytes, skip_dead_rows: bool) -> Document:
    codec = Codec()
    lines = islice(re.finditer(rb"\S[^\r\n]*", data), _LINES_TO_SNIFF)
    # A line that cannot be a row is not parsed, since it may be a whole transcript.
    rows = [read_row(line[0], codec) if _looks_whole(line[0]) else None for line in lines]
    log_rows = [row for row in rows if row and _is_log_row(row)]
    log = find_format(log_rows) if log_rows and skip_dead_rows else None
    if rows[0] is not None and _list_key(rows[0]) is None:
        return _parse_lines(data, log)
    try:
        text = data.decode("utf-8", "surrogatepass")
        value = codec.loads(text)
    except ValueError as error:
        if log_rows:  # a log whose first line is torn or foreign
            return _parse_lines(data, log)
        raise InvalidTranscript(_why_not_json(error)) from None
    return _value_document(text, value, codec)


def _value_document(text: str, value: Any, codec: Codec) -> Document:
    check_depth(value)
    if isinstance(value, list):
        return ValueDocument(text, value, None, codec)
    if isinstance(value, dict) and (key := _list_key(value)):
        return ValueDocument(text, value, key, codec)
    raise InvalidTranscript(f"expected a list of messages, or an object with one under {', '.join(_LIST_KEYS)}")


def _parse_lines(data: bytes, log: Format | None) -> Document:
    document = LinesDocument(data, log)
    unreadable = document.unreadable
    if not any(map(_is_log_row, document.items)):
        if unreadable:
            raise InvalidTranscript(document.complaint(unreadable[0]))
        document.check_depth()
        return document
    # A log's rows are not checked for depth: most are never looked into, and the format checks the rest.
    total = len(unreadable) + len(document.items)
    is_nearly_all = document.unreadable_bytes > _UNREADABLE_BYTES_SHARE * len(data)
    if is_nearly_all or len(unreadable) > max(1, _UNREADABLE_SHARE * total):
        first = document.complaint(unreadable[0])
        raise InvalidTranscript(f"{len(unreadable):,} of {total:,} lines cannot be read; {first}")
    document.warnings = [f"{document.complaint(position)}; it is left as it is" for position in unreadable]
    return document


def _why_not_json(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return f"not JSON text: {error}"
    return f"line {error.lineno}, column {error.colno}: not valid JSON: {_cause(error)}"


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if error.msg == "Extra data":
        return "there is more after the first JSON value"
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return "the text ends too early"
    if before.endswith(",") and rest[0] in "]}":
        return f"there is a comma before {rest[0]}"
    return f"{error.msg.removesuffix(' at')}, at {rest[:_CHARS_QUOTED]!r}"


def _looks_whole(line: bytes) -> bool:
    return line.startswith(b"{") and line.rstrip().endswith(b"}")


def _is_log_row(row: dict[str, Any]) -> bool:
    return _list_key(row) is None and is_log_row(row)


def _list_key(value: dict[str, Any]) -> str | None:
    for key in _LIST_KEYS:
        if isinstance(value.get(key), list):
            return key
    return None


def _as_read(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _as_written(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # which writes a lone surrogate as its JSON escape


def _recode(data: bytes, source: str, target: str) -> bytes:
    try:
        return data.decode(source, "surrogatepass").encode(target, "surrogatepass")
    except UnicodeError as error:
        raise InvalidTranscript(f"not JSON text: {error}") from None
