"""Removing secrets from what is sent. docs/vendoring.md lists the patterns; the transcript itself is never redacted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

REDACTED = "[REDACTED]"

_SECRET_KEY = (
    r"(?:passw(?:or)?d|passphrase|(?<![a-z])(?:pass|pwd|auth)|secrets?|token|credentials?|cookies?|authorization"
    r"|(?:api|access|private|secret|signing|encryption|license)[_ -]?key|[_-]key)$"
)

_QUOTED = r""""[^"\n]+|'[^'\n]+"""
_VALUE = rf"""({_QUOTED}|[^\s"'=][^\s"']*)"""
_ASSIGNED = rf"""\\?["']?\]?[ \t]{{0,9}}(?:=>|:=|[:=])[ \t]{{0,9}}\\?(?:bearer |basic )?{_VALUE}"""
_MENTIONED = r"""(?: is:?)? {1,9}["'`]?((?=[^\s"'`]{0,60}[0-9])[^\s"'`]{6,})"""  # a digit tells it from prose
_NAMED = rf"(?:{_ASSIGNED}|{_MENTIONED})"
_TAIL = r"[a-z0-9_-]"

# A literal, which is quick to look for in the lower-cased text, and what must follow it. The secret is the last
# group that took part, or else the whole match.
_PATTERNS = {
    "-----begin": r"[a-z ]{0,30} private key[a-z ]{0,9}-----[\s\S]*?(?:-----end[a-z ]{0,50}-----|\Z)",
    "pass": rf"(?:(?<=--pass)(?:word)? {_VALUE}|(?:word|wd|phrase|(?<![a-z]pass)){_NAMED})",
    "pwd": _ASSIGNED,
    "secret": rf"(?:(?<=--secret) {_VALUE}|s?{_NAMED})",
    "token": rf"(?:(?<=--token) {_VALUE}|{_NAMED})",
    "key": rf"(?:(?<=--api-key) {_VALUE}|(?:(?<=[_ -]key)|(?<=apikey)|(?<=tekey)|(?<=sskey)|(?<=etkey)){_NAMED})",
    "credential": f"s?{_ASSIGNED}",
    "auth": r"""(?:orization\\?["']?[:=] ?\\?["']?([^\n"']+)|""" + _ASSIGNED + ")",
    "cookie": r"""\\?["']?: ?\\?["']?([^\n"']+)""",
    "bearer ": r"([a-z0-9._~+/=-]{8,})",
    "://": r"[^\s/:@]{0,100}:([^\s/]{1,200})@",
    " -u": r""" ?["']?[^\s:]{1,100}:([^\s"']+)""",
    " --user": r"""[ =]["']?[^\s:]{1,100}:([^\s"']+)""",
    "mysql": r"[^\n]{0,200}? -p(\S+)",
    "sshpass -p": f" ?{_VALUE}",
    "sk-": rf"(?<![a-z0-9]sk-){_TAIL}{{16,}}",
    "k_": rf"(?<=[sr]k_)(?:live|test)_({_TAIL}{{10,}})",
    "gh": r"[pousr]_[a-z0-9]{20,}",
    "github_pat_": rf"{_TAIL}{{20,}}",
    "glpat-": rf"{_TAIL}{{16,}}",
    "xox": rf"[a-z]-{_TAIL}{{10,}}",
    "akia": r"[a-z0-9]{16}",
    "aiza": rf"{_TAIL}{{30,}}",
    "npm_": r"[a-z0-9]{30,}",
    "hf_": r"[a-z0-9]{30,}",
    "eyj": rf"(?<!{_TAIL}eyj){_TAIL}{{8,}}(?:\.{_TAIL}+)+",
}

_RANDOM_RUN = b"x" * 32
_ALPHANUMERIC = bytes(ord("x") if chr(code).isalnum() else ord(" ") for code in range(256))


def redact(text: str) -> str:
    """`text` without its secrets, and without lone surrogates, one of which fails a whole request."""
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()
    pieces, position = [], 0
    for start, end in sorted(_secrets(text)):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def redact_value(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        # Headers and variables are often written as {"name": "API_TOKEN", "value": ...}.
        label = value.get("name", value.get("key")) if "value" in value else None
        return {
            _redact_key(str(key)): REDACTED
            if _hides(label if label and key == "value" else key, item)
            else redact_value(item)
            for key, item in value.items()
        }
    return [redact_value(item) for item in value] if isinstance(value, (list, tuple)) else value


def _hides(key: object, value: object) -> bool:
    return value is not None and not isinstance(value, bool) and _is_secret_key(str(key)[-40:])


@lru_cache(maxsize=1024)
def _is_secret_key(key: str) -> bool:
    return re.search(_SECRET_KEY, key.lower()) is not None


def _redact_key(key: str) -> str:
    return key if len(key) < 20 and key.isascii() and key.isidentifier() else redact(key)


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    narrow = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    lowered = narrow.lower().decode()
    for literal in filter(lowered.__contains__, _PATTERNS):
        for match in _compiled(literal).finditer(lowered):
            start, end = match.span(match.lastindex or 0)
            yield start + (lowered[start] in "\"'"), end
    if _RANDOM_RUN in narrow.translate(_ALPHANUMERIC):
        for match in re.finditer("[A-Za-z0-9]{32,}", text):
            run = match[0]
            if not (run.isalpha() or run == run.lower() or run == run.upper()):
                yield match.span()


@cache
def _compiled(literal: str) -> re.Pattern[str]:
    return re.compile(re.escape(literal) + _PATTERNS[literal])
