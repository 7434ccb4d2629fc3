"""Where a result says that its call failed. Few tools set an error flag, so this goes by what they write.

An ordinary word of failure counts only where a result starts, or where a log ends: anywhere else, errors are more
often the subject. The forms in which programs report a failure count throughout a log, or throughout JSON.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from .frames import EDGE_CHARS, FILE_LINE, content_end, content_start, lowered

_OPENING_CHARS = 160
_LOCATION_REACH = 400

_QUOTE = r"""\\?["']"""
# All patterns are matched against text in lower case, unless their name says CASED.
_WORD = re.compile(
    r"(?:errors?|fail(?:ed|ure)|denied|forbidden|unauthori[sz]ed|refused|rejected|declined|cancell?ed|aborted|killed"
    r"|invalid|unable to|cannot|could not|did not|has not been|not (?:found|allowed|permitted)|no (?:such|replacement)"
    r"|already exists|timed out|segmentation fault|http(?:/[0-9.]+)? [45][0-9]{2})(?![\w/(-]|\.\w)"
)
# These stand around such a word when all is well, or when it is part of a path or of a search's match.
_CLEARED_BEFORE = re.compile(r"(?:\b(?:0|no|without) (?:\w+ )?|[\w/.-]|(?:^|:)[0-9]+:.*)\Z", re.MULTILINE)
_CLEARED_AFTER = re.compile(rf"(?:{_QUOTE})? ?[:=] ?(?:null|none|false|0|\[\]|{_QUOTE}{_QUOTE})")

_SUCCESS = re.compile(r"\b(?:[Ss]uccess(?:fully|\.)|has been (?:updated|edited))")
_BAD_EXIT = re.compile(r"(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|returncode)[\\\"':=> ]{1,6}-?[1-9]")
_JSON_MEMBER = re.compile(
    rf"""["'](?:(?:ok|success){_QUOTE}: ?false|errors?{_QUOTE}: ?(?:\{{\s*[^\s}}]|\[\s*[^\s\]]|{_QUOTE}\w)"""
    rf"|(?:status|state|result|outcome|conclusion|action)(?:_?code)?{_QUOTE}: ?"
    rf"(?:[45][0-9]{{2}}\b|{_QUOTE}(?:fail|error|declined|denied|rejected)))"
)

# Each of these starts with a literal, which makes it quick to look for in a long log.
_CASED_OUTCOMES = [
    re.compile(r"FAIL(?:ED|URES?)?\b"),
    re.compile(r"not ok\b"),
    re.compile(r"fail(?<=[1-9] fail)"),
    *(re.compile(f"{cross} ") for cross in "✗✕✖✘×"),
]
_ANY_OUTCOME = re.compile(
    r"fail(?<![\w/-]fail)(?<!\b0 fail)(?<!\bno fail)(?:ed|ing|ures?)?(?![\w/-]|\.\w|[\"']?[:=] ?\"?0)"
)
_CASED_MESSAGES = [
    re.compile(r"rror(?<=[Ee]rror)(?:(?:\[\w+\]| [A-Z]+[0-9]+)?:(?![:=]| ?null)|s[:=] ?[1-9]|s?\b(?<=[1-9] errors))"),
    re.compile(r"xception:"),
    re.compile(r"ERR(?:OR\b|!)"),
    re.compile(r"fatal:"),
    re.compile(r"panic(?::|ked at)"),
]
_TOTAL = re.compile(r"([0-9]+) (?:tests? )?(pass|fail)")
_LOCATION = re.compile(r"\.[a-z]{1,4}(?:\", line |:|\()[0-9]")


def sign_at_start(text: str) -> list[int]:
    """A word of failure in the host's envelope or in the first line, or a failed status anywhere in JSON."""
    content = content_start(text)
    if text.startswith(("{", "[{", "[\n"), content):
        if member := _JSON_MEMBER.search(lowered(text)):
            return [member.start()]
        end = content + _OPENING_CHARS
    elif FILE_LINE.match(text, content):  # a file's own lines may say anything
        end = content
    else:
        end = content + len(text[content : content + _OPENING_CHARS].partition("\n")[0])
    return _word_in(text, 0, end)


def claims_success(text: str) -> bool:
    return _SUCCESS.search(text, 0, content_start(text) + 2 * _OPENING_CHARS) is not None


def signs(text: str, is_error: bool, is_log: bool) -> list[int]:
    """The places that must stay for the call to look failed. There are none if it did not fail."""
    places = [0, min(content_start(text), len(text) - 1)] if is_error else sign_at_start(text)
    if FILE_LINE.match(text) and not (is_log or is_error):
        return places
    for start in {0, max(len(text) - EDGE_CHARS, 0)}:
        if bad_exit := _BAD_EXIT.search(lowered(text[start : start + EDGE_CHARS])):
            places.append(start + bad_exit.start())
    if not (is_log or is_error):
        return places + [total.start() for total in _totals(text) if total[2] == "fail" and int(total[1][-9:])]

    end = content_end(text)
    places += _word_in(text, max(text.rfind("\n", 0, end) + 1, end - _OPENING_CHARS), end)
    outcomes = _matches(_CASED_OUTCOMES, text) or _matches([_ANY_OUTCOME], lowered(text))
    places += outcomes[-1:] + _matches(_CASED_MESSAGES, text)[-1:]
    if places:  # tests that pass may well print errors, and then the totals must say so
        places += [total.start() for total in _totals(text)]
    return places


def verdict(text: str) -> list[int]:
    """How a run went: its last line, its totals, and its first and last error, each with the file it is about."""
    end = content_end(text)
    places = [max(end - 1, 0), *(total.start() for total in _totals(text))]
    if (last_quoted_line := text.rfind("\\n", max(end - _OPENING_CHARS, 0), end)) > 0:  # of output in a JSON string
        places.append(last_quoted_line)
    messages = _matches(_CASED_MESSAGES, text)
    for message in messages[:1] + messages[-1:]:
        nearby = _LOCATION.finditer(text, max(message - _LOCATION_REACH, 0), message + _LOCATION_REACH)
        places += [message, *sorted((each.start() for each in nearby), key=lambda at: abs(at - message))[:1]]
    return places


def _word_in(text: str, start: int, end: int) -> list[int]:
    part = lowered(text[start:end])
    for word in _WORD.finditer(part):
        if not (_CLEARED_BEFORE.search(part, 0, word.start()) or _CLEARED_AFTER.match(part, word.end())):
            return [start + word.start()]
    return []


def _totals(text: str) -> list[re.Match[str]]:
    """Where a run counts what passed and what failed."""
    tail = max(len(text) - EDGE_CHARS, 0)
    if text.find(" pass", tail) < 0 and text.find(" fail", tail) < 0:
        return []
    return list(_TOTAL.finditer(text, tail))[-3:]


def _matches(patterns: Iterable[re.Pattern[str]], text: str) -> list[int]:
    return sorted(match.start() for pattern in patterns for match in pattern.finditer(text))
