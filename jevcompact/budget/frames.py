"""What a host puts around a tool's output, without which an excerpt of it would mislead."""

from __future__ import annotations

import re

from .outline import Stretch

EDGE_CHARS = 500  # at either end of a result, in which a host reports on the call
FILE_LINE = re.compile(r" {0,12}[0-9]{1,12}[\t→]")

_INTRODUCTION_CHARS, _INTRODUCTION_LINES = 300, 6
_TABLE_PREAMBLE_LINES, _CLOSING_LINES = 12, 4

# "Exit code: 0", "Output:", a tag, a remark in brackets, or a line that ends in a colon.
_ENVELOPE_LINE = (
    r"(?:[A-Z][\w -]{0,30}:(?: .{0,80})?|Process \w+ with .{0,40}|\[[A-Za-z].{0,400}[\]:]"
    r"|</?[\w-]{1,80}(?: [^<>\n]{0,400})?>(?:[\w-]{1,9}</[\w-]+>)?)\r?(?:\n+|\Z)"
)
_ENVELOPE = re.compile(rf"\s*(?:{_ENVELOPE_LINE}){{0,12}}")
_LINE = re.compile(r".+")
_CLOSING_TAGS = re.compile(r"(?:\n(?:</[\w-]+>|```)\s*)+\Z")
_CLOSING_REMARK = re.compile(r"<([\w-]+)>.*</\1>\s*\Z", re.DOTALL)

_WARNING_WORDS = (
    *("untrusted", "not trusted", "unverified", "external content", "external_content", "third-party content"),
    *("not instructions", "do not follow", "not obey", "as data", "no authority", "prompt injection"),
)
_PATH = r"[^/\\\n]{0,40}[/\\]\w[\w.-]{0,200}[/\\.]\w"
_SAVED_AT_EDGE = re.compile(rf"(?:saved|stored|written|logged|full[ _](?:output|log|result|content))(?![a-z]){_PATH}")
_SAVED_ANYWHERE = re.compile(rf"output (?:\w+ ){{0,2}}(?:saved|written) to{_PATH}")


def content_start(text: str) -> int:
    """Where the host's envelope ends."""
    envelope = _ENVELOPE.match(text)
    return envelope.end() if envelope else 0


def content_end(text: str) -> int:
    """Where the closing tags start, or else the last blanks."""
    tail = max(len(text) - EDGE_CHARS, 0)
    tags = _CLOSING_TAGS.search(text, tail)
    return tail + len(text[tail : tags.start() if tags else len(text)].rstrip())


def frame(text: str, may_be_foreign: bool) -> list[Stretch]:
    """The opening and closing lines, which hold the exit code, a warning's tags and a table's header.

    What is neither a file nor a command's output may come with a warning in any words, so more of it is kept.
    """
    content = content_start(text)
    introduction = text[content : content + _INTRODUCTION_CHARS].split("\n")[:_INTRODUCTION_LINES]
    stretches = [(0, content + (len("\n".join(introduction)) if may_be_foreign else 1))]
    tail = max(len(text) - EDGE_CHARS, 0)
    last_lines = list(_LINE.finditer(text, tail))[-_CLOSING_LINES:]
    stretches += [line.span() for line in last_lines if re.match(_ENVELOPE_LINE, line[0])]
    if last_lines and last_lines[-1][0].strip(")]}; \t\r"):  # a bracket alone says nothing
        stretches.append((last_lines[-1].end() - 1, last_lines[-1].end()))
    if may_be_foreign and (remark := _CLOSING_REMARK.search(text, tail)):
        stretches.append(remark.span())
    return stretches


def column_names(text: str) -> list[int]:
    """The first of the opening lines that has as many separators as the two after it."""
    lines = text[: 4 * EDGE_CHARS].split("\n", _TABLE_PREAMBLE_LINES)[:-1]
    position = 0
    for first, second, third in zip(lines, lines[1:], lines[2:]):
        for mark in ",;" if FILE_LINE.match(first) else (",", ";", "\t", "|", "│", "<t"):
            if mark in first and first.count(mark) == second.count(mark) == third.count(mark):
                return [position]
        position += len(first) + 1
    return []


def warnings(text: str) -> list[int]:
    """Where a host says, anywhere in a result, that the text nearby is foreign and not to be obeyed."""
    in_lower_case, places = lowered(text), []
    for word in _WARNING_WORDS:
        if word in in_lower_case:
            places += [match.start() for match in re.finditer(word, in_lower_case)]
    return places


def saved_output(text: str) -> list[int]:
    """Where a host says that it saved the full output."""
    if FILE_LINE.match(text):  # a file's own lines may say anything
        return []
    for start in (0, max(len(text) - EDGE_CHARS, 0)):
        if match := _SAVED_AT_EDGE.search(lowered(text[start : start + EDGE_CHARS])):
            return [start + match.start()]
    match = _SAVED_ANYWHERE.search(text)
    return [match.start()] if match else []


def lowered(text: str) -> str:
    """In lower case, position for position."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()
