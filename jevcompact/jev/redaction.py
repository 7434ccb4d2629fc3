"""Removing secrets from what is sent. docs/vendoring.md lists the patterns; the transcript itself is never redacted."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

REDACTED = "[REDACTED]"

_SECRET_NAME = r"(?:pass(?:word|wd|phrase)?|pwd|auth(?:orization)?|secrets?|token|credentials?|cookies?|.key)(?![a-z])"

_VALUE = r"""[bfr]?\\?("{1,3}[^"\n]+|'{1,3}[^'\n]+|`[^`\n]+|[^\s=]\S*)"""
_NAME_END = r"""(?:[_-][a-z0-9_-]{0,30})?[\\"'`*\]]{0,3}[ \t]{0,40}"""
# A type may precede the "=". A wide colon, like all that is not ASCII, is seen as "?".
_SIGN = r"(?::[ ]?[a-z\[\]| ]{1,20}=|=>|:=|[:=]|\?(?=\S))\*{0,2}[ \t]{0,40}"
_ASSIGNED = (
    rf"(?:{_NAME_END}{_SIGN}(?:bearer |basic )?{_VALUE}"
    r"""|>([^<\n]{1,500})</"""  # <password>...</password>
    r"""|["'], ?("[^"\n]{1,500}|'[^'\n]{1,500})["']\)"""  # define('PASSWORD', '...')
    rf"""|(?:[_-]\w{{0,30}})?["']?,?\s{{1,40}}["']?value["']?: ?{_VALUE})"""  # name: PASSWORD, value: ...
)
_MENTIONED = r"""(?: is:?)? {1,9}["'`]?((?=[^\s"'`]{0,60}[0-9])[^\s"'`]{6,})"""  # a digit tells it from prose
_NAMED = rf"(?:{_ASSIGNED}|{_MENTIONED})"
_LOGIN = r"""[ =]?["']?[^\s:]{1,100}:(\S+)"""
_TAIL = r"[a-z0-9_-]"

# A literal, which is quick to look for in the lower-cased text, and the pattern that goes on from it. The secret is
# the last group that took part, or else the whole match.
_PATTERNS = {
    "pass": rf"""(?:(?:word|wd|phrase)(?:: ([^\n="']{{1,200}})(?:\n|\Z)|{_NAMED})|{_ASSIGNED})""",
    "pwd": _ASSIGNED,
    "secret": f"s?{_NAMED}",
    "token": _NAMED,
    "key": rf"(?<=[a-z_ ?&-]key){_NAMED}",
    "credential": f"s?{_ASSIGNED}",
    "auth": rf"""(?:orization\\?["']?[:=] ?\\?["']?([^\n"']+)|=(\([^)\n]{{1,200}}\))|{_ASSIGNED})""",
    "cookie": rf"(?:: ([^\n']+)|s?{_ASSIGNED})",
    "bearer ": r"([a-z0-9._~+/=-]{8,})",
    "://": (r"(?:[^\s/:]{0,100}:(?![0-9]+/)(\S{1,200})@|([^\s/:@]{16,200})@|hooks\.slack\.com/services/(\S+))"),
    "identified by ": _VALUE,
    "mysql": r"(?:[^\n\\]|\\[\s\S]){0,200}?\s-p(\S+)",
    "akia": r"[a-z0-9]{16}",
    "aiza": rf"{_TAIL}{{30,}}",
    "eyj": rf"(?<!{_TAIL}eyj){_TAIL}{{8,}}(?:\.{_TAIL}*)+",
    "_": (
        rf"(?:(?:(?<=gh[pousr]_)|(?<=github_pat_)|(?<=[sr]k_live_)|(?<=[sr]k_test_))({_TAIL}{{16,}})"
        r"|(?:(?<=npm_)|(?<=hf_))([a-z0-9]{30,}))"
    ),
    "-": (
        rf"(?:(?:(?<=\bsk-)|(?<=glpat-)|(?<=xox[a-z]-))({_TAIL}{{16,}})"
        rf"|-(?:pass(?:word)?|secret|token|api-key) {_VALUE}|(?<= -)(?:u|-user){_LOGIN}"
        rf"|(?:(?<=sshpass -)p|(?<=login -)(?:u \S{{1,100}} -)?p|(?<=redis-)cli(?: \S{{1,100}}){{0,6}}? -a) ?{_VALUE}"
        r"|----begin[a-z ]{0,30} private key[a-z ]{0,9}-----[\s\S]*?(?:-----end[a-z ]{0,50}-----|\Z))"
    ),
}

_FILLED_IN = ("value", "Value", "text")
_LABEL_CHARS = 80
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
    if isinstance(value, (list, tuple)):
        items = [redact_value(item) for item in value]
        # In a command given word by word, one word says that the next is secret.
        command = " ".join(items) if all(isinstance(item, str) for item in items) else ""
        return items if (safe_command := redact(command)) == command else [safe_command]
    if not isinstance(value, dict):
        return value
    safe = {}
    for key, item in value.items():
        safe_key, is_secret = _key(str(key))
        if safe_key in _FILLED_IN:  # as in {"selector": "#password", "text": ...}
            labels = (label for label in value.values() if label is not item and isinstance(label, str))
            is_secret = any(len(label) < _LABEL_CHARS and _key(label)[1] for label in labels)
        safe[safe_key] = REDACTED if is_secret and not isinstance(item, (bool, type(None))) else redact_value(item)
    return safe


@lru_cache(maxsize=256)
def _key(key: str) -> tuple[str, bool]:
    return redact(key), re.search(_SECRET_NAME, key.lower()) is not None


def _secrets(text: str) -> list[tuple[int, int]]:
    narrow = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    lowered = narrow.lower().decode()
    spans = []
    for literal, search in _searches():
        match = search(lowered) if literal in lowered else None
        while match:
            start, end = match.span(match.lastindex or 0)
            spans.append((start + (lowered[start] in "\"'"), end))
            match = search(lowered, match.end())
    if len(text) >= len(_RANDOM_RUN) and _RANDOM_RUN in narrow.translate(_ALPHANUMERIC):
        runs = re.finditer("[A-Za-z0-9]{32,}", text)
        spans += [m.span() for m in runs if not (m[0].isalpha() or m[0] in (m[0].lower(), m[0].upper()))]
    return spans


@cache
def _searches() -> list[tuple[str, Callable[..., re.Match[str] | None]]]:
    return [(literal, re.compile(re.escape(literal) + rest).search) for literal, rest in _PATTERNS.items()]
