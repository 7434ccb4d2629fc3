"""Removing secrets from what is sent. docs/vendoring.md lists the patterns; the transcript itself is never redacted."""

from __future__ import annotations

import re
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

_LOGIN = r"""[ =]?["']?[^\s:]{1,100}:([^\s"']+)"""

# A literal, which is quick to look for in the lower-cased text, and the pattern that goes on from it. The secret is
# the last group that took part, or else the whole match.
_PATTERNS = {
    "pass": rf"(?:word|wd|phrase|(?<![a-z]pass)){_NAMED}",
    "pwd": _ASSIGNED,
    "secret": f"s?{_NAMED}",
    "token": _NAMED,
    "key": rf"(?:(?<=[_ -]key)|(?<=apikey)|(?<=tekey)|(?<=sskey)|(?<=etkey)){_NAMED}",
    "credential": f"s?{_ASSIGNED}",
    "auth": r"""(?:orization\\?["']?[:=] ?\\?["']?([^\n"']+)|""" + _ASSIGNED + ")",
    "cookie": r"""\\?["']?: ?\\?["']?([^\n"']+)""",
    "bearer ": r"([a-z0-9._~+/=-]{8,})",
    "://": r"[^\s/:@]{0,100}:([^\s/]{1,200})@",
    "mysql": r"[^\n]{0,200}? -p(\S+)",
    "akia": r"[a-z0-9]{16}",
    "aiza": rf"{_TAIL}{{30,}}",
    "eyj": rf"(?<!{_TAIL}eyj){_TAIL}{{8,}}(?:\.{_TAIL}*)+",
    "_": (
        rf"(?:(?:(?<=gh[pousr]_)|(?<=github_pat_)|(?<=[sr]k_live_)|(?<=[sr]k_test_))({_TAIL}{{16,}})"
        r"|(?:(?<=npm_)|(?<=hf_))([a-z0-9]{30,}))"
    ),
    "-": (
        rf"(?:(?:(?<=\bsk-)|(?<=glpat-)|(?<=xox[a-z]-))({_TAIL}{{16,}})"
        rf"|-(?:pass(?:word)?|secret|token|api-key) {_VALUE}|(?<=sshpass -)p ?{_VALUE}|(?<= -)(?:u|-user){_LOGIN}"
        r"|----begin[a-z ]{0,30} private key[a-z ]{0,9}-----[\s\S]*?(?:-----end[a-z ]{0,50}-----|\Z))"
    ),
}

_RANDOM_RUN = b"x" * 32
_ALPHANUMERIC = bytes(ord("x") if chr(code).isalnum() else ord(" ") for code in range(256))


def redact(text: str) -> str:
    """`text` without its secrets, and without lone surrogates, one of which fails a whole request."""
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode()
    spans = _secrets(text)
    if not spans:
        return text
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def redact_value(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if not isinstance(value, dict):
        return [redact_value(item) for item in value] if isinstance(value, (list, tuple)) else value
    safe = {}
    for key, item in value.items():
        safe_key, is_secret = _key(str(key))
        if key == "value":  # as in {"name": "API_TOKEN", "value": ...}
            is_secret = _key(str(value.get("name", value.get("key")))[-40:])[1]
        safe[safe_key] = REDACTED if is_secret and not isinstance(item, (bool, type(None))) else redact_value(item)
    return safe


@lru_cache(maxsize=256)
def _key(key: str) -> tuple[str, bool]:
    return redact(key), re.search(_SECRET_KEY, key[-40:].lower()) is not None


def _secrets(text: str) -> list[tuple[int, int]]:
    narrow = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    lowered = narrow.lower().decode()
    spans = []
    for literal in _PATTERNS:
        if literal in lowered:
            for match in _compiled(literal).finditer(lowered):
                start, end = match.span(match.lastindex or 0)
                spans.append((start + (lowered[start] in "\"'"), end))
    if len(text) >= len(_RANDOM_RUN) and _RANDOM_RUN in narrow.translate(_ALPHANUMERIC):
        runs = re.finditer("[A-Za-z0-9]{32,}", text)
        spans += [m.span() for m in runs if not (m[0].isalpha() or m[0] in (m[0].lower(), m[0].upper()))]
    return spans


@cache
def _compiled(literal: str) -> re.Pattern[str]:
    return re.compile(re.escape(literal) + _PATTERNS[literal])
