"""What a host puts around a tool's output, without which an excerpt of it would mislead."""

from __future__ import annotations

import re

from .outline import Stretch

EDGE_CHARS = 500  # at either end of a result, in which a host reports on the call
FILE_LINE = re.compile(r" {0,12}[0-9]{1,12}[\t→]")  # the number that a viewer puts before a file's line

_INTRODUCTION_CHARS, _INTRODUCTION_LINES = 300, 6
_TABLE_PREAMBLE_CHARS, _TABLE_PREAMBLE_LINES = 2000, 12  # in which a table's header is looked for
_CLOSING_LINES = 4
_SEPARATORS = (",", ";", "\t", "|", "│", "<t")  # the last starts a cell in HTML
_SEPARATORS_IN_FILES = (",", ";")  # a viewer puts a tab on every line
_QUOTED = re.compile('"[^"]*"')

# The envelope is the lines with which a host opens a result.
_ENVELOPE_LINE = (
    r"(?:[A-Z][\w -]{0,30}:(?: .{0,80})?"  # "Exit code: 0", or "Output:"
    r"|Process \w+ with .{0,40}"  # "Process exited with code 2"
    r"|\[[A-Za-z].{0,400}[\]:]"  # a remark in brackets
    r"|</?[\w-]{1,80}(?: [^<>\n]{0,400})?>(?:[\w-]{1,9}</[\w-]+>)?)"  # a tag, or "<status>ok</status>"
    r"\r?(?:\n+|\Z)"
)
_ENVELOPE = re.compile(rf"\s*(?:{_ENVELOPE_LINE}){{0,12}}")
_LINE = re.compile(r".+")
_CLOSING_TAGS = re.compile(r"(?:\n(?:</[\w-]+>|```)\s*)+\Z")
_CLOSING_REMARK = re.compile(r"<([\w-]+)>.*</\1>\s*\Z", re.DOTALL)  # an element that ends the text

_WARNING_WORDS = (
    "untrusted",
    "not trusted",
    "unverified",
    "external content",
    "external_content",
    "third-party content",
    "not instructions",
    "do not follow",
    "not obey",
    "as data",
    "no authority",
    "prompt injection",
)
_TAG_SO_FAR = re.compile(r"<[^<>\n]*\Z")
_TAG_CHARS = 80
# As in "Full output saved to: /tmp/results/1.txt".
_THEN_A_PATH = r"[^/\\\n]{0,40}[/\\]\w[\w.-]{0,200}[/\\.]\w"
_SAVED_AT_EDGE = re.compile(
    rf"(?:saved|stored|written|logged|full[ _](?:output|log|result|content))(?![a-z]){_THEN_A_PATH}"
)
_SAVED_ANYWHERE = re.compile(rf"output (?:\w+ ){{0,2}}(?:saved|written) to{_THEN_A_PATH}")


def tail_start(text: str) -> int:
    """Where the last `EDGE_CHARS` characters start."""
    return max(len(text) - EDGE_CHARS, 0)


def content_start(text: str) -> int:
    """Where the host's envelope ends."""
    envelope = _ENVELOPE.match(text)
    return envelope.end() if envelope else 0


def content_end(text: str) -> int:
    """Where the closing tags start, or else the last blanks."""
    tail = tail_start(text)
    tags = _CLOSING_TAGS.search(text, tail)
    end = tags.start() if tags else len(text)
    return tail + len(text[tail:end].rstrip())


def frame(text: str, may_be_foreign: bool) -> list[Stretch]:
    """Stretches that touch the opening and closing lines, which hold the exit code and a warning's tags.

    What is neither a file nor a command's output may come with a warning in any words, so more of it is kept.
    """
    content = content_start(text)
    if may_be_foreign:
        introduction = text[content : content + _INTRODUCTION_CHARS].split("\n")[:_INTRODUCTION_LINES]
        stretches = [(0, content + len("\n".join(introduction)))]
    else:
        stretches = [(0, content + 1)]  # the envelope, and the first line after it

    tail = tail_start(text)
    last_lines = list(_LINE.finditer(text, tail))[-_CLOSING_LINES:]
    stretches += [line.span() for line in last_lines if re.match(_ENVELOPE_LINE, line[0])]
    if last_lines:
        last_line = last_lines[-1]
        if last_line[0].strip(")]}; \t\r"):  # a bracket alone says nothing
            stretches.append((last_line.end() - 1, last_line.end()))
    if may_be_foreign and (remark := _CLOSING_REMARK.search(text, tail)):
        stretches.append(remark.span())
    return stretches


def column_names(text: str) -> list[int]:
    """Where a table's header is, if anywhere: the first line that has as many separators as the two after it."""
    *lines, _ = text[:_TABLE_PREAMBLE_CHARS].split("\n", _TABLE_PREAMBLE_LINES)
    lines = [_with_quotes_blanked(line) if '"' in line else line for line in lines]
    position = 0
    for first, second, third in zip(lines, lines[1:], lines[2:]):
        separators = _SEPARATORS_IN_FILES if FILE_LINE.match(first) else _SEPARATORS
        for mark in separators:
            if mark in first and first.count(mark) == second.count(mark) == third.count(mark):
                return [position]
        position += len(first) + 1
    return []


def _with_quotes_blanked(line: str) -> str:
    """A quoted cell may hold a separator."""
    return _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line)


def warnings(text: str) -> list[int]:
    """Where a host says, anywhere in a result, that the text nearby is foreign and not to be obeyed."""
    in_lower_case = lowered(text)
    places = []
    for word in _WARNING_WORDS:
        if word in in_lower_case:
            places += [match.start() for match in re.finditer(word, in_lower_case)]
    return places


def is_in_tag(text: str, place: int) -> bool:
    return _TAG_SO_FAR.search(text, max(place - _TAG_CHARS, 0), place) is not None


def saved_output(text: str) -> list[int]:
    """Where a host says that it saved the full output."""
    if FILE_LINE.match(text):  # a file's own lines may say anything
        return []
    for start in (0, tail_start(text)):
        if match := _SAVED_AT_EDGE.search(lowered(text[start : start + EDGE_CHARS])):
            return [start + match.start()]
    match = _SAVED_ANYWHERE.search(text)
    return [match.start()] if match else []


def lowered(text: str) -> str:
    """In lower case, position for position. `str.lower` can change the length of a text that is not ASCII."""
    if text.isascii():
        return text.lower()
    return text.encode("ascii", "replace").lower().decode()
