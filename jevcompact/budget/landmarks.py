"""The places in a result without which an excerpt of it would mislead. Each function gives positions in the text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

_EDGE_CHARS = 500  # at either end of a result, in which a host reports on the call
_OPENING_WORDS_CHARS = 120
_LINE_REACH = 200  # on either side of a word, of a long line
_TABLE_PREAMBLE_LINES, _CLOSING_LINES = 12, 4

FILE_LINE = re.compile(r" *[0-9]+[\t→]")
# What a host puts around a tool's output: "Exit code: 0", "Output:", a tag, or a remark in brackets.
_ENVELOPE_LINE = (
    r"(?:[A-Z][\w -]{0,30}:(?: .{0,80})?|Process \w+ with .{0,40}|\[[A-Z].{0,400}\]"
    r"|</?[\w-]{1,80}(?: [^<>\n]{0,400})?>(?:[\w-]{1,9}</[\w-]+>)?)\r?(?:\n+|\Z)"
)
_ENVELOPE = re.compile(rf"\s*(?:{_ENVELOPE_LINE}){{0,12}}")
_LINE = re.compile(r".+")
_CLOSING_TAGS = re.compile(r"(?:\s*\n(?:</[\w-]+>|```))*\s*\Z")

_WARNING_WORDS = (
    *("untrusted", "not trusted", "unverified", "external content", "external_content", "third-party content"),
    *("not instructions", "do not follow", "as data", "no authority", "prompt injection"),
)

# The next three are matched against text in lower case.
_SAVED_OUTPUT = re.compile(
    r"(?:saved|stored|written|logged|full (?:output|log|result|content))\b[^/\\\n]{0,40}[/\\]\w[\w.-]*[/\\.]\w"
)
_BAD_EXIT = re.compile(r"(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|returncode)[\\\"':=> ]{1,6}-?[1-9]")
# These words say that a call failed only where its result starts or ends.
_FAILURE_AT_EDGE = re.compile(
    r"(?:error(?![\\\"']*: ?(?:null|none|false|\[\]|[\\\"']{2}))|fail(?<!\b0 fail)(?:ed|ure)(?![\\\"']*[:=] ?0)|denied"
    r"|forbidden|unauthori[sz]ed|refused|rejected|declined|not found|no such|unable to|cannot|could not|timed out"
    r"|aborted|killed|http(?:/[0-9.]+)? [45][0-9]{2}|status(?:.?code)?[\\\"':= ]{1,5}[45][0-9]{2}"
    r"|success[\\\"']*: ?false|ok[\\\"']+: ?false)(?![\w/(]|\.\w)"
)

# In a log, these say so anywhere. The hints are quick to look for, and every match holds one.
_FAILURE_HINTS = ("fail", "error", "err!", "not ok", "panic", "fatal", "exception", "exit")
_MESSAGE_HINTS = ("error:", "error[", "error ", "exception:", "fatal:", "panic")
_CROSSES = "✗✕✖✘"
_OUTCOME = re.compile(
    rf"FAIL(?:ED|URES?)?\b|(?:ERROR|FATAL|PANIC)\b|ERR!|[{_CROSSES}]|not ok\b"
    r"|[1-9][0-9]{0,9} (?:\w{1,20} )?(?:fail(?:ed|ing|ures?)|errors?)\b|(?:[Ff]ail(?:ed|ures)?|[Ee]rrors)[=:] ?[1-9]"
    r"|(?:[Bb]uild|[Cc]ommand|[Cc]ompilation|[Tt]ests?) failed\b|\] Error [1-9]"
)
_MESSAGE = re.compile(r"(?:Error|Exception|error|fatal|panic)(?:\[\w+\]| [A-Z]+[0-9]+)?:(?![:=]| ?null)|panicked at")
_TOTAL = re.compile(r"[0-9] (?:tests? )?(?:pass|fail)")
_LOCATION = re.compile(r"\.[a-z]{1,4}(?:\", line |:|\()[0-9]")


def required_places(text: str, is_error: bool, is_log: bool) -> list[int]:
    """The signs that the call failed, and where a host says that it saved the full output."""
    places = []
    if not FILE_LINE.match(text):  # a file's own lines may say anything
        places += _failure_at_start(text, is_error, is_log)
        places += _in_edge(text, 0)
    if len(text) > _EDGE_CHARS:
        places += _in_edge(text, len(text) - _EDGE_CHARS)
    if is_log or is_error:
        end = _end_of_content(text)
        last_line = max(text.rfind("\n", 0, end) + 1, end - _OPENING_WORDS_CHARS)
        if sign := _FAILURE_AT_EDGE.search(_lowered(text[last_line:end])):
            places.append(last_line + sign.start())
        crosses = () if text.isascii() else _occurrences(_CROSSES, text)
        hints = sorted([*_occurrences(_FAILURE_HINTS, _lowered(text)), *crosses], reverse=True)
        if last_failure := list(islice(_lines_that(_reports_failure, text, hints), 1)):
            places += last_failure + _totals(text)  # tests that pass may well print errors
    return places


def frame_places(text: str) -> list[int]:
    """The opening and closing lines, which hold the exit code, a warning's tags and a table's header."""
    content = _content_start(text)
    opening = [line.start() for line in _LINE.finditer(text, 0, content)]
    last_lines = list(_LINE.finditer(text, max(len(text) - _EDGE_CHARS, 0)))[-_CLOSING_LINES:]
    closing = [line.start() for line in last_lines if re.match(_ENVELOPE_LINE, line[0])]
    if last_lines and last_lines[-1][0].strip(")]}; \t\r"):  # a bracket alone says nothing
        closing.append(last_lines[-1].end() - 1)
    return [*opening, min(content, len(text) - 1), *_column_names(text), *closing]


def verdict_places(text: str) -> list[int]:
    """How a run went: its last line, its totals, and its first and last error, each with the file in which it happened."""
    end = _end_of_content(text)
    last_quoted_line = text.rfind("\\n", max(end - _LINE_REACH, 0), end)  # of output inside a JSON string
    places = [max(end - 1, 0), *_totals(text)]
    if last_quoted_line > 0:
        places.append(last_quoted_line)
    messages = list(_lines_that(_MESSAGE.search, text, sorted(_occurrences(_MESSAGE_HINTS, _lowered(text)))))
    for message in messages[:1] + messages[-1:]:
        nearby = _LOCATION.finditer(text, max(message - 2 * _LINE_REACH, 0), message + 2 * _LINE_REACH)
        places += [message, *sorted((each.start() for each in nearby), key=lambda at: abs(at - message))[:1]]
    return places


def warning_places(text: str) -> list[int]:
    """Where a host says that the text nearby is foreign, and not to be obeyed."""
    return sorted(_occurrences(_WARNING_WORDS, _lowered(text)))


def _content_start(text: str) -> int:
    envelope = _ENVELOPE.match(text)
    return envelope.end() if envelope else 0


def _end_of_content(text: str) -> int:
    tags = _CLOSING_TAGS.search(text, max(len(text) - _OPENING_WORDS_CHARS, 0))
    return tags.start() if tags else len(text)


def _failure_at_start(text: str, is_error: bool, is_log: bool) -> list[int]:
    """A word of failure in the envelope or the first line. Of JSON, that is its first few members."""
    content = _content_start(text)
    if is_error:
        return [0, min(content, len(text) - 1)]
    opening = _lowered(text[: content + _OPENING_WORDS_CHARS])
    if FILE_LINE.match(text, content):
        opening = opening[:content]
    elif not text.startswith(("{", "["), content):
        opening = opening[:content] + opening[content:].partition("\n")[0]
    sign = _FAILURE_AT_EDGE.search(opening)
    if sign is None or (
        not is_log and re.search(r"(?m)^[0-9]+:|:[0-9]+:", opening[: sign.start()])
    ):  # a search's match
        return []
    return [sign.start()]


def _in_edge(text: str, start: int) -> Iterator[int]:
    edge = _lowered(text[start : start + _EDGE_CHARS])
    for pattern in (_BAD_EXIT, _SAVED_OUTPUT):
        match = pattern.search(edge)
        if match and not FILE_LINE.match(text, text.rfind("\n", 0, start + match.start()) + 1):
            yield start + match.start()


def _totals(text: str) -> list[int]:
    """Where a run counts what passed and what failed."""
    return [match.start() for match in _TOTAL.finditer(text, max(len(text) - _EDGE_CHARS, 0))][-3:]


def _reports_failure(line: str) -> bool:
    return bool(_OUTCOME.search(line) or _MESSAGE.search(line) or _BAD_EXIT.search(line.lower()))


def _lines_that(matches: Callable[[str], object], text: str, hints: Iterable[int]) -> Iterator[int]:
    """Those of the hints whose line matches. Of a long line, only the part around the hint is looked at."""
    tried = ""
    for hint in hints:
        before = text[max(hint - _LINE_REACH, 0) : hint].rpartition("\n")[2]
        line = before + text[hint : hint + _LINE_REACH].partition("\n")[0]
        if line != tried and matches(line):
            yield hint
        tried = line


def _column_names(text: str) -> list[int]:
    """The first of the opening lines that has as many separators as the two after it."""
    lines = text[: 4 * _EDGE_CHARS].split("\n", _TABLE_PREAMBLE_LINES)[:-1]
    position = 0
    for first, second, third in zip(lines, lines[1:], lines[2:]):
        for mark in ",;\t|":
            if mark in first and first.count(mark) == second.count(mark) == third.count(mark):
                return [position]
        position += len(first) + 1
    return []


def _occurrences(words: Iterable[str], text: str) -> Iterator[int]:
    for word in words:
        position = text.find(word)
        while position >= 0:
            yield position
            position = text.find(word, position + len(word))


def _lowered(text: str) -> str:
    """In lower case, position for position."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()
