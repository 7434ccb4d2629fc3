"""How a call ended, in a few words, for when its result is gone.

An outcome claims nothing: it quotes. Text that may be foreign is not quoted, since a warning would stay behind.
"""

from __future__ import annotations

import re

from ..archive.phrases import folded
from ..core.model import ToolCall
from ..core.notes import CUT, split_ending, split_note
from ..core.text import clip, one_line
from .activity import Activity

TINY = 100  # characters, up to which a result is quoted whole

# The words with which hosts warn of foreign text.
WARNINGS = ("untrusted", "not instructions", "as data", "no authority", "external content", "do not follow")

# The vocabulary of failure, with the most telling word first.
_FAILURES = ("fail", "not ok", "error", "denied", "refused", "fatal", "exception", "not found", "cannot", "timed out")
_HARMLESS_BEFORE = re.compile(r"(?:\b(?:0|no|without) (?:\w+ )?|[/_.-]|\bx)\Z")  # "0 failed", "src/errors" or "xfail"
_HARMLESS_AFTER = re.compile(r"""\w*(?:[/_(-]|\.\w|["']? ?[:=] ?(?:0|null|none|false|\[\]|""))""")  # "errors: 0"
_BAD_STATUS = re.compile(
    r"(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|return_?code)\W{1,5}?(?P<code>-?[1-9][0-9]{0,2})\b"
    r'|"(?:ok|success)\\?": ?false'
)
_PASSED = re.compile(r"[0-9] (?:tests? )?pass")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_RULE = re.compile(r"[=_─━-]{4,}")  # drawn around a heading or a total
_LONG_PATH = re.compile(r"(?:/[\w.@-]+){3,}")
_STATUS_CHARS = 400  # at either end of a result, where a host gives the status
_CONTEXT_CHARS = 24  # on either side of a word, which tell whether it is harmless
_QUOTE_CHARS, _BRIEF_CHARS = 80, 48
_HEAD_CHARS = 160  # of an edit's or a service's answer. Further in, errors are more often the subject.
_LONGEST_REPLY = 1000  # A longer answer that no command printed may be a page or a mail.
_FETCHES_FOREIGN_TEXT = re.compile("web|brows|page|url|mail|inbox|fetch|read", re.IGNORECASE)  # in a tool's name


def outcome_of(call: ToolCall, activity: Activity) -> str:
    """Such as `exit code 1: "3 failed, 118 passed"`, or `5120 chars` where nothing can be quoted."""
    note, text = split_note(call.output.text)
    if note is not None:
        text, ending = split_ending(text)
        if ending:
            return ending
    text = (_COLOUR.sub("", text) if "\x1b" in text else text).strip()
    lowered = folded(text)
    status = _status(call, lowered)
    if any(warning in lowered for warning in WARNINGS):
        quote = ""
    elif note is None and len(text) <= TINY and activity.kind != "edit":
        quote = one_line(text, TINY)
    elif activity.command and (activity.kind != "edit" or "<<" in activity.command):
        quote = _how_a_run_ended(text, lowered)
    else:
        quote = _how_a_tool_answered(call, activity, text)
    if not quote:
        return status or f"{note.chars if note else call.result_chars} chars"
    return f'{status}: "{quote}"' if status else f'"{quote}"'


def looks_failed(outcome: str) -> bool:
    return outcome.startswith(("exit code", "not ok")) or bool(_failure_in(outcome, folded(outcome)))


def _status(call: ToolCall, lowered: str) -> str:
    """In words of our own, so that it can be given even where nothing may be quoted."""
    bad = _BAD_STATUS.search(lowered, 0, _STATUS_CHARS) or _BAD_STATUS.search(lowered[-_STATUS_CHARS:])
    if bad and bad["code"]:
        return f"exit code {bad['code']}"
    if call.is_error:
        return "error"
    return "not ok" if bad else ""


def _how_a_run_ended(text: str, lowered: str) -> str:
    """Tests that pass may well print errors, so their total is quoted too."""
    tail = text[-_STATUS_CHARS:]
    totals = [_line_around(tail, total.start()) for total in _PASSED.finditer(tail)][-1:]
    failure = _failure_in(text, lowered)
    if failure and totals and totals != [failure]:
        return f'{failure}", "{clip(totals[0], _BRIEF_CHARS)}'
    return failure or "".join(totals) or _last_line(tail)


def _how_a_tool_answered(call: ToolCall, activity: Activity, text: str) -> str:
    """The start of the answer, unless that may be a page, a mail or a report."""
    if activity.kind == "report" or (activity.kind != "edit" and _FETCHES_FOREIGN_TEXT.search(call.tool)):
        return ""
    head = _LONG_PATH.sub(CUT, text[: 2 * _HEAD_CHARS])[:_HEAD_CHARS]
    if failure := _failure_in(head, folded(head)):
        return failure
    if call.is_error:
        return one_line(head, _QUOTE_CHARS)
    return one_line(head, _BRIEF_CHARS) if len(text) <= _LONGEST_REPLY or activity.kind == "edit" else ""


def _failure_in(text: str, lowered: str) -> str:
    """The last line with the most telling word of failure, or the part of a long line that is around it."""
    for word in _FAILURES:
        position = lowered.rfind(word)
        while position >= 0:
            before, end = lowered[max(position - _CONTEXT_CHARS, 0) : position], position + len(word)
            if not _HARMLESS_BEFORE.search(before) and not _HARMLESS_AFTER.match(lowered, end, end + _CONTEXT_CHARS):
                return _line_around(text, position)
            position = lowered.rfind(word, 0, position)
    return ""


def _line_around(text: str, position: int) -> str:
    """The line at a position. A long one is shown from a little before it."""
    start = text.rfind("\n", 0, position) + 1
    before = _RULE.sub("", text[max(start, position - _STATUS_CHARS) : position]).lstrip()
    after = _RULE.sub("", text[position : position + _STATUS_CHARS].partition("\n")[0])
    if len(before) + len(after) > _QUOTE_CHARS and len(before) > _QUOTE_CHARS // 2:
        before = CUT + before[-_QUOTE_CHARS // 2 :]
    return one_line(before + after, _QUOTE_CHARS)


def _last_line(text: str) -> str:
    """The last that has a word in it, and is neither a closing tag nor a gap."""
    for line in reversed(text.split("\n")):
        if re.search(r"\w", line) and not line.startswith(("</", CUT)):
            line = " ".join(_RULE.sub("", line).split())
            return line if len(line) <= _QUOTE_CHARS else CUT + line[1 - _QUOTE_CHARS :]
    return ""
