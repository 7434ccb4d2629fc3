"""A transcript as a file: finding the messages in its bytes, and writing new ones back into the same envelope."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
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
    encoding: str
    envelope: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    warnings: list[str] = field(default_factory=list)

    def place(self, index: int) -> str:
        return f"message {index}"

    def render(self, items: Sequence[Any], end_line: bool = False) -> bytes:
        """The file with `items` in place of its own, one for one. Any of them may be `REMOVED`."""
        changed = any(new is not old for new, old in zip(items, self.items))
        data = b"".join(self._rewritten(items) if changed else self.lines)
        if end_line and not data.endswith(b"\n"):  # or the client's next row would run into the last
            data += b"\n"
        return data if self.encoding == "utf-8" else _recode(data, "utf-8", self.encoding)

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
    if encoding != "utf-8":
        data = _recode(data, encoding, "utf-8")
    if not data or data.isspace():
        raise InvalidTranscript("the input is empty")
    try:
        document = _parse_value(data, encoding) if not _is_json_lines(data) else _parse_lines(data, encoding)
    except RecursionError:
        raise LimitExceeded(TOO_DEEP) from None
    return document


def _is_json_lines(data: bytes) -> bool:
    """Whether the first line is a whole message or, as it may be torn, an early one is a row of a log."""
    for number, match in zip(range(_LINES_TO_SNIFF), re.finditer(rb"\S.*", data)):
        if number == 0 and match[0].startswith(b"["):
            return False
        row = _row(match[0])
        if row is not None and (_is_log_row(row) or (number == 0 and not _list_key(row))):
            return True
    return False


def _parse_value(data: bytes, encoding: str) -> Document:
    try:
        value = json.loads(data)
    except json.JSONDecodeError as error:
        several = error.msg == "Extra data"
        cause = "there is more after the first JSON value; give one transcript a file" if several else error.msg
        raise InvalidTranscript(f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}") from None
    except ValueError as error:
        raise InvalidTranscript(f"not JSON text: {error}") from None
    check_depth(value)
    if isinstance(value, list):
        return Document(value, [data], encoding)
    if isinstance(value, dict) and (key := _list_key(value)):
        return Document(value[key], [data], encoding, value, key)
    raise InvalidTranscript("expected a list of messages, an object with a `messages` or `input` list, or JSON Lines")


def _parse_lines(data: bytes, encoding: str) -> Document:
    document = LinesDocument([], data.splitlines(keepends=True), encoding)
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
