"""The lines of a result without which an excerpt of it would mislead. Each function gives indexes into the outline."""

from __future__ import annotations

import re
from bisect import bisect_right

from .outline import Outline

_OPENING_LINES, _CLOSING_LINES = 12, 4
_LINE_CHARS = 400  # of a line, that are looked at

_FILE_LINE = re.compile(r" *[0-9]+[\t→]")
# What a host puts around a tool's output: "Exit code: 0", "Output:", a tag, or a remark in brackets.
_ENVELOPE = re.compile(
    r"(?:[A-Z][\w -]{0,30}:(?: .{0,80})?"
    r"|</?[\w-]+(?: [^<>]*)?>(?:[\w-]{1,9}</[\w-]+>)?|\[[A-Z].*\]|Process \w+ with .*)\s*"
)
_SAVED_OUTPUT = re.compile(
    r"(?i)\b(?:(?:saved|written|stored|logged) (?:to|at|in|as)|(?:full|complete) (?:output|log|result|content))\b"
    r"[^/\\\n]{0,40}[/\\]\w"
)
_WARNING_WORDS = (
    *("untrusted", "not trusted", "unverified", "external content", "external_content", "third-party content"),
    *("not instructions", "do not follow", "as data", "no authority", "prompt injection"),
)

_FAILURE_HINT = re.compile(r"fail|err|not ok|panic|fatal|exception|exit|returncode")
_BAD_EXIT = re.compile(r"(?i)(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|returncode)[\\\"':=> ]{1,6}-?[1-9]")
_OUTCOME = re.compile(
    r"\b(?:FAIL(?:ED|URES?)?|ERROR|FATAL|PANIC)\b|ERR!|[✗✕✖✘]|^\s*not ok\b"
    r"|\b[1-9][0-9]* (?:\w+ )?(?:fail(?:ed|ing|ures?)|errors?)\b|\b(?i:fail(?:ed|ures)?|errors)[=:] ?[1-9]"
    r"|\b(?i:build|command|compilation|tests?) failed\b|\] Error [1-9]"
)
_MESSAGE = re.compile(
    r"(?:^(?:E )?\s*|: )(?:[\w.]{0,80}(?:Error|Exception)|error|fatal|panic)(?:\[\w+\]| [A-Z]+[0-9]+)?:|\bpanicked at\b"
)
_CLOSING_TAG = re.compile(r"</|```")
# These words say that a call failed only where its result starts or ends.
_FAILURE_AT_EDGE = re.compile(
    r"(?i)\b(?:error(?![\\\"']*: ?(?:null|none|false|[\\\"']{2}))|(?<!\b0 )fail(?:ed|ure)(?![\\\"']*[:=] ?0)|denied"
    r"|forbidden|unauthori[sz]ed|refused|rejected|declined|not found|no such|unable to|cannot|could not|timed out"
    r"|aborted|killed|(?:HTTP(?:/[0-9.]+)?|status(?:.?code)?)[\\\"':= ]{1,5}[45][0-9]{2}\b"
    r"|(?:success|ok)[\\\"']*: ?false)"
)
_EDGE_CHARS = 120
_LOCATION = re.compile(r"\.[a-z]{1,4}(?:\", line |:|\()[0-9]")


def frame_lines(text: str, outline: Outline) -> list[int]:
    """The opening and closing lines, which hold the exit code, a warning's tags and a table's header."""
    count = len(outline.depths)
    opening = range(min(_content_start(text, outline) + 1, count))
    last_lines = range(max(count - _CLOSING_LINES, 0), count)
    closing = [at for at in last_lines if at == count - 1 or _ENVELOPE.fullmatch(_line(text, outline, at))]
    lines = [*opening, *_column_names(text, outline), *closing]
    # A file's own numbered lines frame nothing.
    return [at for at in lines if not _FILE_LINE.match(text, outline.starts[at])]


def warning_lines(text: str, outline: Outline) -> list[int]:
    """The lines that say that the text beside them is foreign, and not to be obeyed."""
    lowered, lines = _lowered(text), set()
    for word in _WARNING_WORDS:
        position = lowered.find(word)
        while position >= 0:
            at = _line_at(outline, position)
            lines.add(at)
            position = lowered.find(word, outline.starts[at + 1])
    return sorted(at for at in lines if not _FILE_LINE.match(text, outline.starts[at]))


def saved_output_lines(text: str, outline: Outline) -> list[int]:
    """Where a host says that it saved the full output."""
    return [at for at in _edge_lines(text, outline) if _SAVED_OUTPUT.search(_line(text, outline, at))]


def failure_signs(text: str, outline: Outline, is_error: bool, is_log: bool) -> list[int]:
    """The lines at the edges of a result that say that the call failed."""
    count = len(outline.depths)
    if count == 0:
        return []
    first = min(_content_start(text, outline), count - 1)
    if is_error:
        signs = [first]
    else:
        edges = [*range(first + 1), count - 1] if is_log else range(first + 1)
        signs = [at for at in edges if _opens_with_failure(_line(text, outline, at), is_log)]
    signs += [at for at in _edge_lines(text, outline) if _BAD_EXIT.search(_line(text, outline, at))]
    return signs


def failures_in_log(text: str, outline: Outline) -> list[int]:
    """The lines that report a failure. Only a log is searched so: elsewhere an error is more often the subject."""
    lowered = _lowered(text if text.isascii() else re.sub("[✗✕✖✘]..", "err", text))
    failures, position = [], 0
    while hint := _FAILURE_HINT.search(lowered, position):
        at = _line_at(outline, hint.start())
        position = outline.starts[at + 1]
        line = text[outline.starts[at] : position]
        if _OUTCOME.search(line) or _MESSAGE.search(line) or _BAD_EXIT.search(line):
            failures.append(at)
    return failures


def verdict_lines(text: str, outline: Outline, failures: list[int]) -> list[int]:
    """How a run went: its last line, and its first and last error, each with its place."""
    last = len(outline.depths) - 1
    while last > 0 and _CLOSING_TAG.match(text, outline.starts[last]):
        last -= 1
    lines = [last]
    messages = [at for at in failures if _MESSAGE.search(_line(text, outline, at))] or failures
    for at in messages[:1] + messages[-1:]:
        lines += [at, *_nearest_location(text, outline, at)]
    return lines


def _opens_with_failure(line: str, is_log: bool) -> bool:
    if is_log:
        return _FAILURE_AT_EDGE.search(line, 0, _EDGE_CHARS) is not None
    # What a read returns may be about errors, but then it seldom starts with the word.
    match = _FAILURE_AT_EDGE.search(line, 0, _EDGE_CHARS)
    return match is not None and not re.search(r"^ *[0-9]+[\t→:]|:[0-9]+:|[/_]$", line[: match.start()])


def _nearest_location(text: str, outline: Outline, at: int) -> list[int]:
    """The line beside a failure that names the file in which it happened."""
    for near in (at, at + 1, at - 1, at - 2, at + 2, at - 3, at + 3):
        if 0 <= near < len(outline.depths) and _LOCATION.search(_line(text, outline, near)):
            return [near]
    return []


def _content_start(text: str, outline: Outline) -> int:
    """The first line after the host's envelope, or after the brackets that open JSON."""
    count = min(len(outline.depths), _OPENING_LINES)
    for at in range(count):
        line = _line(text, outline, at)
        if line.strip("{[ \r\n") and not _ENVELOPE.fullmatch(line):
            return at
    return max(count - 1, 0)


def _column_names(text: str, outline: Outline) -> list[int]:
    """The first of the opening lines that has as many separators as the two after it."""
    for at in range(min(len(outline.depths) - 2, _OPENING_LINES)):
        start, second, third, end = outline.starts[at : at + 4]
        for mark in ",;\t|":
            if 0 < text.count(mark, start, second) == text.count(mark, second, third) == text.count(mark, third, end):
                return [at]
    return []


def _edge_lines(text: str, outline: Outline) -> list[int]:
    count = len(outline.depths)
    lines = {*range(min(count, _OPENING_LINES // 2)), *range(max(count - _CLOSING_LINES, 0), count)}
    return [at for at in sorted(lines) if not _FILE_LINE.match(text, outline.starts[at])]


def _line(text: str, outline: Outline, at: int) -> str:
    start = outline.starts[at]
    return text[start : min(outline.starts[at + 1], start + _LINE_CHARS)]


def _line_at(outline: Outline, position: int) -> int:
    return bisect_right(outline.starts, position) - 1


def _lowered(text: str) -> str:
    """In lower case, position for position."""
    return text.encode("ascii", "replace").lower().decode()
