"""How a call ended, in a few words, for when its result is gone.

An outcome claims nothing: it quotes. Text that may be foreign is not quoted, since a warning would stay behind.
"""

from __future__ import annotations

import re
from dataclasses import replace

from ..archive.phrases import folded
from ..core.edits import Edit
from ..core.model import ToolCall
from ..core.notes import CUT, ENDED, has_warning, split_ending, split_note
from ..core.text import clip, one_line
from .activity import Activity

TINY = 100  # characters, up to which a result is quoted whole

# The vocabulary of failure, with the most telling word first. One in capitals is more telling still.
_FAILURES = ("fail", "not ok", "error", "denied", "refused", "fatal", "exception", "not found", "cannot", "timed out")
_VERDICT = re.compile(r"FAIL(?<!\wFAIL)(?:ED|URES?)?\b")
_HARMLESS_BEFORE = re.compile(
    r"(?:(?<![\w.])(?:0|no|without) (?:\w+ )?"  # "0 failed", or "no type errors"
    r"|[/_]|\w[.-]|\bx)\Z"  # "src/errors", or "xfail"
)
_HARMLESS_AFTER = re.compile(
    r"\w*(?:[/_(-]|\.\w"  # "errors.py"
    r"""|["']? ?[:=] ?(?:0|null|none|false|\[\]|"")(?! ?\w))"""  # "errors: 0"
)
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
# At the start of an edit's answer, or at either end of a service's. Further in, errors are more often the subject.
_HEAD_CHARS = 160
_LONGEST_REPLY = 1000  # A longer answer that no command printed may be a page or a mail.
_FETCHES_FOREIGN_TEXT = re.compile(
    "web|brows|page|url|mail|inbox|fetch|(?<![a-z])read", re.IGNORECASE
)  # in a tool's name


def outcome_of(call: ToolCall, activity: Activity) -> str:
    """Such as `exit code 1: "3 failed, 118 passed"`, or `5120 chars` where nothing can be quoted."""
    note, text = split_note(call.output.text)
    if note is not None:
        text, ending = split_ending(text)
        if ending:
            return ending
    text = (_COLOUR.sub("", text) if "\x1b" in text else text).strip()
    status = _status(call, text)
    is_printed = bool(activity.command) and (activity.kind != "edit" or "<<" in activity.command)
    searched = text if is_printed else _ends_of(text, activity)
    word, failure = _failure_in(searched)

    if has_warning(text):
        quote = ""
    elif note is None and len(text) <= TINY and activity.kind != "edit":
        quote = one_line(text, TINY)
    elif is_printed:
        quote = _with_total(failure, text[-_STATUS_CHARS:])
    elif activity.kind == "report" or (activity.kind != "edit" and _FETCHES_FOREIGN_TEXT.search(call.tool)):
        quote = ""
    elif failure or call.is_error:
        quote = failure or one_line(searched, _QUOTE_CHARS)
    else:
        quote = one_line(searched, _BRIEF_CHARS) if len(text) <= _LONGEST_REPLY or activity.kind == "edit" else ""

    if quote:
        return f'{status}: "{quote}"' if status else f'"{quote}"'
    size = f"{note.chars if note else call.result_chars} chars"
    return status or (f"{size}, with the word {word}" if word else size)


def with_failure(edit: Edit, outcome: str) -> Edit:
    """The edit of a result to some of its lines, with the outcome under them if that looks like a failure."""
    word, _ = _failure_in(outcome)
    if word or outcome.startswith(("exit code", "error")):
        return replace(edit, text=f"{edit.text}\n{ENDED}{outcome}")
    return edit


def _status(call: ToolCall, text: str) -> str:
    """In words of our own, so that it can be given even where nothing may be quoted."""
    bad = _BAD_STATUS.search(folded(text[:_STATUS_CHARS])) or _BAD_STATUS.search(folded(text[-_STATUS_CHARS:]))
    if bad and bad["code"]:
        return f"exit code {bad['code']}"
    if call.is_error:
        return "error"
    return "not ok" if bad else ""


def _ends_of(text: str, activity: Activity) -> str:
    """Where a tool that runs no command says how it went. An edit's answer ends in the file's own lines."""
    head = _LONG_PATH.sub(CUT, text[: 2 * _HEAD_CHARS])[:_HEAD_CHARS]
    if activity.kind == "edit" or len(text) <= _HEAD_CHARS:
        return head
    return f"{head}\n{text[-_HEAD_CHARS:]}"


def _with_total(failure: str, tail: str) -> str:
    """How a command ended. Tests that pass may well print errors, so their total is quoted too."""
    totals = [_line_around(tail, total.start()) for total in _PASSED.finditer(tail)][-1:]
    if failure and totals and totals != [failure]:
        return f'{failure}", "{clip(totals[0], _BRIEF_CHARS)}'
    return failure or "".join(totals) or _last_line(tail)


def _failure_in(text: str) -> tuple[str, str]:
    """The most telling word of failure, and the last line that has it. Both are empty if there is none."""
    if verdicts := list(_VERDICT.finditer(text)):
        return "fail", _line_around(text, verdicts[-1].start())
    lowered = folded(text)
    for word in _FAILURES:
        position = lowered.rfind(word)
        while position >= 0:
            end = position + len(word)
            before, after = lowered[max(position - _CONTEXT_CHARS, 0) : position], lowered[end : end + _CONTEXT_CHARS]
            if not _HARMLESS_BEFORE.search(before) and not _HARMLESS_AFTER.match(after):
                return word, _line_around(text, position)
            position = lowered.rfind(word, 0, position)
    return "", ""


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
