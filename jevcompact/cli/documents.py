"""A transcript as a file: finding the messages in its bytes, and writing new ones back into the same envelope."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from ..core.errors import InvalidTranscript, LimitExceeded
from ..core.limits import MAX_DEPTH, TOO_DEEP, check_depth
from ..formats import LOGS
from ..formats.base import REMOVED

_LIST_KEYS = ("messages", "input", "history")
_INDENT = re.compile(rb"\s*[\[{]\r?\n([ \t]+)")
_LINES_TO_SNIFF = 50


@dataclass
class Document:
    """One JSON value: a list of messages, or an object such as a request body that holds the list under `key`."""

    items: list[Any]
    lines: list[bytes]  # the whole file, in UTF-8
    envelope: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    warnings: list[str] = field(default_factory=list)
    encoding: str = "utf-8"
    source: bytes = b""  # the file as it came, if that was not UTF-8

    def place(self, index: int) -> str:
        return f"message {index}"

    def render(self, items: Sequence[Any], end_line: bool = False) -> bytes:
        """The file with `items` in place of its own, one for one. Any of them may be `REMOVED`."""
        changed = any(new is not old for new, old in zip(items, self.items))
        data = b"".join(self._rewritten(items) if changed else self.lines)
        if end_line and not data.endswith(b"\n"):  # or the client's next row would run into the last
            data += b"\n"
        elif self.source and not changed:
            return self.source
        return _recode(data, "utf-8", self.encoding) if self.source else data

    def _rewritten(self, items: Sequence[Any]) -> Iterator[bytes]:
        messages = [item for item in items if item is not REMOVED]
        indent = _INDENT.match(self.lines[0])
        text = _dump({**self.envelope, self.key: messages} if self.key else messages, indent and indent[1].decode())
        yield (text + b"\n").replace(b"\n", b"\r\n" if b"\r\n" in self.lines[0] else b"\n")


@dataclass
class LinesDocument(Document):
    """JSON Lines. Every line that is not edited stays byte for byte."""

    positions: list[int] = field(default_factory=list)  # of each item among the lines

    def place(self, index: int) -> str:
        return f"line {self.positions[index] + 1}"

    def _rewritten(self, items: Sequence[Any]) -> Iterator[bytes]:
        changes = {at: new for at, new, old in zip(self.positions, items, self.items) if new is not old}
        for position, line in enumerate(self.lines):
            if position not in changes:
                yield line
            elif changes[position] is not REMOVED:
                yield _dump(changes[position]) + line[len(line.rstrip()) :]


def parse(data: bytes) -> Document:
    encoding = json.detect_encoding(data)
    text = data if encoding == "utf-8" else _recode(data, encoding, "utf-8")
    if not text or text.isspace():
        raise InvalidTranscript("the input is empty")
    try:
        document = _parse_text(text)
    except RecursionError:
        raise LimitExceeded(TOO_DEEP) from None
    if encoding != "utf-8":
        document.encoding, document.source = encoding, data
    return document


def _parse_text(data: bytes) -> Document:
    rows = (_row(match[0]) for match in islice(re.finditer(rb"\S[^\r\n]*", data), _LINES_TO_SNIFF))
    if (first := next(rows, None)) is not None and not _list_key(first):
        return _parse_lines(data)
    try:
        value = json.loads(data)
    except ValueError as error:
        if any(row and _is_log_row(row) for row in rows):  # a log whose first line is torn or foreign
            return _parse_lines(data)
        raise InvalidTranscript(_why_not_json(error)) from None
    check_depth(value)
    if isinstance(value, list):
        return Document(value, [data])
    if isinstance(value, dict) and (key := _list_key(value)):
        return Document(value[key], [data], value, key)
    raise InvalidTranscript("expected a list of messages, an object with a `messages` or `input` list, or JSON Lines")


def _why_not_json(error: ValueError) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return f"not JSON text: {error}"
    several = error.msg == "Extra data"
    cause = "there is more after the first JSON value; give one transcript a file" if several else error.msg
    return f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}"


def _parse_lines(data: bytes) -> Document:
    document = LinesDocument([], data.splitlines(keepends=True))
    foreign = []
    for position, line in enumerate(document.lines):
        if (row := _row(line)) is not None:
            if len(line) > 2 * MAX_DEPTH and line.count(b"[") + line.count(b"{") > MAX_DEPTH:
                check_depth(row)
            document.items.append(row)
            document.positions.append(position)
        elif not line.isspace():
            foreign.append(f"line {position + 1} is not one JSON object")
    if foreign and not any(map(_is_log_row, document.items)):
        raise InvalidTranscript(foreign[0])
    document.warnings = [f"{problem}; it is left as it is" for problem in foreign]
    return document


def _row(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line.decode())
    except ValueError:
        return None
    return row if isinstance(row, dict) else None


def _is_log_row(row: dict[str, Any]) -> bool:
    return not _list_key(row) and any(log.claims(row) for log in LOGS)


def _list_key(value: dict[str, Any]) -> str:
    return next((key for key in _LIST_KEYS if isinstance(value.get(key), list)), "")


def _dump(value: Any, indent: str | None = None) -> bytes:
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", ": " if indent else ":"))
    return text.encode("utf-8", "backslashreplace")  # which writes a lone surrogate as its JSON escape


def _recode(data: bytes, source: str, target: str) -> bytes:
    try:
        return data.decode(source, "surrogatepass").encode(target, "surrogatepass")
    except UnicodeError as error:
        raise InvalidTranscript(f"not JSON text: {error}") from None
