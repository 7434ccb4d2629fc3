"""Where a result says that its call failed. Few tools set an error flag, so this goes by what they write.

An ordinary word of failure counts only where a result starts, or where a log ends: anywhere else, errors are more
often the subject. The forms in which programs report a failure count throughout a log, or throughout JSON.

What is found is given as *places*, which are positions in the text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from .frames import EDGE_CHARS, FILE_LINE, content_end, content_start, lowered, tail_start

_LINE_CHARS = 160  # of the first or last line, in which a word of failure counts
_LOCATION_REACH = 400  # on either side of an error message
_MOST_TOTALS = 3

_QUOTE = r"""\\?["']"""  # perhaps escaped, in JSON that is itself in a string

# These patterns are matched against text in lower case.
_WORD = re.compile(
    r"(?:errors?|fail(?:ed|ure)|denied|forbidden|unauthori[sz]ed|refused|rejected|declined|cancell?ed|aborted|killed"
    r"|invalid|unable to|cannot|could not|did not|has not been|not (?:found|allowed|permitted)|no (?:such|replacement)"
    r"|already exists|timed out|segmentation fault|http(?:/[0-9.]+)? [45][0-9]{2})"
    r"(?![\w/(-]|\.\w)"  # but not the start of a name, such as "errors.py"
)
_HARMLESS_BEFORE_WORD = re.compile(
    r"(?:\b(?:0|no|without) (?:\w+ )?"  # "no type errors"
    r"|[\w/.-]"  # "src/errors"
    r"|(?:^|:)[0-9]+:.*)\Z",  # a search's match: "app.py:12: raise error"
    re.MULTILINE,
)
_HARMLESS_AFTER_WORD = re.compile(rf"(?:{_QUOTE})? ?[:=] ?(?:null|none|false|0|\[\]|{_QUOTE}{_QUOTE})")  # "error: null"
_BAD_EXIT = re.compile(r"(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|returncode)[\\\"':=> ]{1,6}-?[1-9]")
_JSON_MEMBER = re.compile(
    rf"""["'](?:(?:ok|success){_QUOTE}: ?false"""
    rf"|is_?error{_QUOTE}: ?true|(?:exit|return)_?code{_QUOTE}: ?-?[1-9]"
    rf"|errors?{_QUOTE}: ?(?:\{{\s*[^\s}}]|\[\s*[^\s\]]|{_QUOTE}\w)"  # an error that is not empty
    rf"|(?:status|state|result|outcome|conclusion|action)(?:_?code)?{_QUOTE}: ?"  # a status that is
    rf"(?:[45][0-9]{{2}}\b|{_QUOTE}(?:fail|error|declined|denied|rejected)))"  # 404, or "failed"
)
# This one and those in the lists below start with a literal, which makes them quick to look for in a long log.
# So what stands before the literal is checked after it, by looking behind.
_ANY_OUTCOME = re.compile(
    r"fail(?<![\w/-]fail)(?<!\b0 fail)(?<!\bno fail)"  # not "xfail", "0 failed" or "no failures"
    r"(?:ed|ing|ures?)?"
    r"(?![\w/-]|\.\w|[\"']?[:=] ?\"?0)"  # nor "fail-fast", "failures.py" or "failed: 0"
)

# These are matched against the text as it is.
_OUTCOMES = [
    re.compile(r"FAIL(?:ED|URES?)?\b"),
    re.compile(r"not ok\b"),
    re.compile(r"fail(?<=[1-9] fail)"),  # "3 failed"
    *(re.compile(f"{cross} ") for cross in "✗✕✖✘×"),
]
_ERROR_MESSAGES = [
    re.compile(
        r"rror(?<=[Ee]rror)"
        r"(?:(?:\[\w+\]| [A-Z]+[0-9]+)?:(?![:=]| ?null)"  # "TypeError:", "error[E0308]:" or "error TS2345:"
        r"|s[:=] ?[1-9]|s?\b(?<=[1-9] errors)"  # "errors: 2", or "2 errors"
        r"|\](?<=\[.rror\])| (?<=\] Error )[1-9])"  # "[error]", or "make: *** [all] Error 1"
    ),
    re.compile(r"xception:"),
    re.compile(r"ERR(?:OR\b|!)"),
    re.compile(r"fatal:"),
    re.compile(r"panic(?::|ked at)"),
    re.compile(r"HTTP/[0-9.]+ [45][0-9]{2}"),
    re.compile(r"CONFLICT \("),
    re.compile(r"Fault>"),  # of SOAP
    re.compile(r": (?:command not found|No such file|Permission denied)"),
]
_SUCCESS = re.compile(r"\b(?:[Ss]uccess(?:fully|\.|\": ?true)|has been (?:updated|edited))")
_TOTAL = re.compile(r"(?P<count>[0-9]+) (?:tests? )?(?P<outcome>pass|fail)")
_LOCATION = re.compile(r"\.[a-z]{1,4}(?:\", line |:|\()[0-9]")  # `app.py", line 3`, `app.go:3` or `app.ts(3`


def sign_at_start(text: str) -> list[int]:
    """A word of failure in the host's envelope or in the first line, or a failed status anywhere in JSON."""
    content = content_start(text)
    if text.startswith(("{", "[{", "[\n"), content):
        if member := _JSON_MEMBER.search(lowered(text)):
            return [member.start()]
        end = content + _LINE_CHARS
    elif FILE_LINE.match(text, content):  # a file's own lines may say anything
        end = content
    else:
        first_line, _, _ = text[content : content + _LINE_CHARS].partition("\n")
        end = content + len(first_line)
    return _word_in(text, 0, end)


def claims_success(text: str) -> bool:
    """Whether a result starts by saying that an edit was made."""
    return _SUCCESS.search(text, 0, content_start(text) + 2 * _LINE_CHARS) is not None


def signs(text: str, is_error: bool, is_log: bool) -> list[int]:
    """The places that must stay for the call to look failed. There are none if it did not fail."""
    places = _first_lines(text) if is_error else sign_at_start(text)
    if is_error or is_log:
        places += _bad_exits(text) + _signs_in_log(text)
        if places:  # tests that pass may well print errors, and then the totals must say so
            places += [total.start() for total in _totals(text)]
    elif not FILE_LINE.match(text):
        places += _bad_exits(text)
        for total in _totals(text):
            is_zero = not total["count"].strip("0")
            if total["outcome"] == "fail" and not is_zero:
                places.append(total.start())
    return places


def verdict(text: str) -> list[int]:
    """How a run went: its last line, its totals, and its first and last error, each with the file it is about."""
    end = content_end(text)
    places = [max(end - 1, 0)]
    places += [total.start() for total in _totals(text)]
    last_quoted_line = text.rfind("\\n", max(end - _LINE_CHARS, 0), end)  # of output in a JSON string
    if last_quoted_line > 0:
        places.append(last_quoted_line)
    messages = _places_of(_ERROR_MESSAGES, text)
    for message in messages[:1] + messages[-1:]:
        places.append(message)
        places += _nearest_location(text, message)
    return places


def _first_lines(text: str) -> list[int]:
    """The first line, and the first after the host's envelope."""
    return [0, min(content_start(text), len(text) - 1)]


def _bad_exits(text: str) -> list[int]:
    """An exit code other than 0, at either edge."""
    places = []
    for start in {0, tail_start(text)}:
        if bad_exit := _BAD_EXIT.search(lowered(text[start : start + EDGE_CHARS])):
            places.append(start + bad_exit.start())
    return places


def _signs_in_log(text: str) -> list[int]:
    """A word of failure in the last line, the last test that failed, and the last error message."""
    end = content_end(text)
    last_line = max(text.rfind("\n", 0, end) + 1, end - _LINE_CHARS)
    outcomes = _places_of(_OUTCOMES, text) or _places_of([_ANY_OUTCOME], lowered(text))
    messages = _places_of(_ERROR_MESSAGES, text)
    return _word_in(text, last_line, end) + outcomes[-1:] + messages[-1:]


def _word_in(text: str, start: int, end: int) -> list[int]:
    """The first word of failure between `start` and `end`, if there is one."""
    part = lowered(text[start:end])
    for word in _WORD.finditer(part):
        if not (_HARMLESS_BEFORE_WORD.search(part, 0, word.start()) or _HARMLESS_AFTER_WORD.match(part, word.end())):
            return [start + word.start()]
    return []


def _nearest_location(text: str, place: int) -> list[int]:
    """The name of a file with a line number, if one is near."""
    nearby = _LOCATION.finditer(text, max(place - _LOCATION_REACH, 0), place + _LOCATION_REACH)
    starts = [location.start() for location in nearby]
    starts.sort(key=lambda start: abs(start - place))
    return starts[:1]


def _totals(text: str) -> list[re.Match[str]]:
    """Where a run counts what passed and what failed."""
    tail = tail_start(text)
    if text.find(" pass", tail) < 0 and text.find(" fail", tail) < 0:  # far quicker than the pattern
        return []
    return list(_TOTAL.finditer(text, tail))[-_MOST_TOTALS:]


def _places_of(patterns: Iterable[re.Pattern[str]], text: str) -> list[int]:
    places = []
    for pattern in patterns:
        places += [match.start() for match in pattern.finditer(text)]
    return sorted(places)
