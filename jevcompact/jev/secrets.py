"""Finding the parts of a text that may be secret.

Secrets are written in too many ways to list, and Jev needs only the gist of a call. So we parse no syntax, and
mark too much:

1. A *cue* says that a secret may be near. It is a name such as `password`, or a lead-in such as `-p`.
2. Its *statement* is its line, with the lines that continue it.
3. Everything after the cue is secret, to the end of the statement. So is each *value* before it: a quotation,
   an assigned word, or a word that is not a plain one.
4. An everyday word in a sentence ("fix the login page") takes effect only from the next `:` or `=`. The values
   before that point are still secret.

Two shapes need no cue: what follows a vendor's prefix, and a word that mixes capitals, small letters and digits.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

Span = tuple[int, int]

# Each of these is a lower-case literal, and a condition on what stands around its end.
_NAMES = {
    "pass": "(?!e[dns]|ing|ag|iv)",
    "pw": "(?!(?!d)[a-z])",
    "psk": "",
    "pin": "(?<![a-z]pin)(?![a-z])",
    "otp": "(?![a-z])",
    "secret": "",
    "token": "(?!i[sz]|(?<=max_token)s|(?<=put_token)s)",
    "key": "(?!word|board|frame)",
    "cred": "(?!i)",
    "auth": "(?!or(?!i[sz]))",
    "cookie": "",
    "login": "",
}
_LEAD_INS = {
    "-p": r"(?<!\S-p)(?<!mkdir -p)",
    "u": r"(?:(?<= -u)|(?<= -[a-z]u)|(?<= -[a-z]{2}u)|(?<=-u)ser)(?=[ =]?\S{1,101}[:%])",  # curl -su name:password
    "://": r"(?=[^\s/:]{0,100}(?::(?![0-9]+/)\S{1,200})?@|hooks\.)",  # a login in a URL, or a webhook
    "bearer ": "",
    "identified by": "",
    "redis-cli": "",
}
_PREFIXES = {
    "sk-": r"(?<!\wsk-)(?=[\w-]{16})",  # RED-1
    "k_live_": r"(?=[\w-]{16})",
    "k_test_": r"(?=[\w-]{16})",
    "gh": r"[pousr]_(?=[\w-]{16})",
    "github_pat_": r"(?=[\w-]{16})",
    "glpat-": r"(?=[\w-]{16})",
    "xox": r"[a-z]-(?=[\w-]{16})",
    "npm_": "(?=[a-z0-9]{30})",
    "hf_": "(?=[a-z0-9]{30})",
    "akia": "(?=[a-z0-9]{16})",
    "aiza": r"(?=[\w-]{30})",
    "eyj": r"(?=[\w-]{8})",  # a JSON Web Token
}
_CONDITIONS = {**_NAMES, **_LEAD_INS, **_PREFIXES}
_RAREST_FIRST = "kp_:xjzubgc"


def _rarest_character(literal: str) -> str:
    return next(character for character in _RAREST_FIRST if character in literal)


def _search_for(literals: list[str]) -> re.Pattern[str]:
    """One pattern for `literals`, in which group n marks the nth.

    It stops only at each literal's rarest character and looks around from there, which halves the time.
    """
    branches = []
    for rarest, alike in groupby(literals, _rarest_character):
        choices = []
        for literal in alike:
            ending = literal.partition(rarest)[2]
            choices.append(f"{re.escape(ending)}(?<={re.escape(literal)}){_CONDITIONS[literal]}()")
        branches.append(f"{rarest}(?:{'|'.join(choices)})")
    return re.compile("|".join(branches), re.ASCII)


_LITERALS = sorted(_CONDITIONS, key=_rarest_character)
_ANY_LITERAL = _search_for(_LITERALS)
_REST_OF_KEY = re.compile(r"[\w-]*(?:\.[\w-]+)*")
_REST_OF_NAME = re.compile(r"(?:[a-z_./-]{0,60}(?![a-z0-9]))?")
_EVERYDAY_WORD = re.compile(
    r"(?:(?<![^\s(*])|(?<=\bO)|(?<=\bby))"
    r"(?:[Tt]oken|[Kk]ey|[Pp]ass|[Pp]in|pwd|[Aa]uth[a-z]*|[Ll]ogin|[Cc]ookie)s?[.,;)*]*(?!\S)"
    r"(?!\s*(?:\?|[^\s!-~])\S)"  # a sign of another script, such as a wide colon
)
_UP_TO_SIGN = re.compile("[^:=]*")
_SEPARATOR = re.compile(r"[\s:=]*")
_NEXT_WORD = re.compile(
    r"""
    (?: [A-Za-z]?[a-z]*[,.]?\s )*                       # Plain words are passed over. Then comes a value:
    (?: (?P<value>
          (?<!\w) (?: "[^"\n]*" | '[^'\n]*' | `[^`\n]*` )  # a quotation,
        | (?<==) \S+                                    # an assigned word,
        | (?=[^\s=]{4}) [^\s=]*? (?: [0-9@#$%^&+~] | [!:]\w | [a-z][A-Z] | \W["'`] ) [^\s=]*  # or an odd word.
      ) | [^\s=]+ | = | \Z )
    """,
    re.VERBOSE,
)

_LINE = re.compile(
    r"""(?:
        [=:(] [ ]? ("{3}|'{3}) .*? (?:\1|\Z)        # A line runs on through a long quotation,
      | = [ ]? (["'`]) .*? (?:\2|\Z)                # an assigned quotation,
      | <<[-~]? [ ]? ["']? (\w+) .*? (?:\n\s*\3|\Z) # a here-document,
      | ``` .*? (?:```|\Z)                          # a fenced block
      | -----begin .*? (?:-----end|\Z)              # or a PEM block.
      | [^\n] [^\n=:(<`-]*
    )*""",
    re.VERBOSE | re.DOTALL,
)
_BLANKS = re.compile(r"\s*")
_UNFINISHED = ("\\", "=", ":", "(", "[", "{", "|", "+", " >", ":**", " is")
_LABELLED_VALUE = re.compile(r"\W{0,3}(?:value|string\b|default\b)")

_MIXED_WORD_CHARS = 8
_KIND_OF = {  # every other character is a blank
    **dict.fromkeys(string.ascii_uppercase, "A"),
    **dict.fromkeys(string.ascii_lowercase, "a"),
    **dict.fromkeys(string.digits, "0"),
    **dict.fromkeys("!@#$%^&+", "!"),
}
_KINDS = bytes(ord(_KIND_OF.get(chr(code), " ")) for code in range(256))
_DIGIT_BESIDE_LETTER = re.compile(b"0(?:[Aa!]|(?<=[Aa!]0))")


class _Cue(NamedTuple):
    start: int
    end: int
    is_everyday: bool = False


def find_secrets(text: str) -> list[Span]:
    """Where `text` may be secret. The spans are in no order, and can overlap."""
    narrow = text.encode("ascii", "replace")  # one byte a character, so positions carry over
    lowered = narrow.lower().decode()
    spans = _mixed_words(narrow)
    cues = []
    key_end = 0
    for match in _ANY_LITERAL.finditer(lowered):
        literal = _literal_of(match)
        start = match.end() - len(literal)
        if literal in _NAMES:
            is_everyday = _EVERYDAY_WORD.match(text, start) is not None
            cues.append(_Cue(start, _skip(_REST_OF_NAME, lowered, match.end()), is_everyday))
        elif literal in _LEAD_INS:
            cues.append(_Cue(match.start(), match.end()))
        elif match.end() > key_end:
            key_end = _skip(_REST_OF_KEY, lowered, match.end())
            spans.append((match.end(), key_end))
    if cues:
        spans += _secrets_near(cues, text, lowered)
    return spans


def names_a_secret(label: str) -> bool:
    """Whether a label, such as an argument's name, says that the value that goes with it is secret."""
    return any(_literal_of(match) in _NAMES for match in _ANY_LITERAL.finditer(label.lower()))


def _literal_of(match: re.Match[str]) -> str:
    assert match.lastindex
    return _LITERALS[match.lastindex - 1]


def _secrets_near(cues: list[_Cue], text: str, lowered: str) -> Iterator[Span]:
    index = 0
    while index < len(cues):
        start = text.rfind("\n", 0, cues[index].start) + 1
        end = _statement_end(lowered, start)
        # The statement takes effect from its first firm cue, or from the first sign after an everyday one.
        sign = _skip(_UP_TO_SIGN, text, cues[index].end, end)
        firm = _Cue(sign, sign)
        while index < len(cues) and cues[index].start < end:
            if not cues[index].is_everyday and cues[index].start < firm.start:
                firm = cues[index]
            index += 1
        for word in _NEXT_WORD.finditer(text, start, firm.start):
            if word["value"]:
                yield word.span("value")
        rest = _skip(_SEPARATOR, text, firm.end)
        if rest < end:
            yield rest, end


def _statement_end(text: str, start: int) -> int:
    """A line is continued if it is unfinished, or if the next is indented further or labelled as a value."""
    line_start = _skip(_BLANKS, text, start)
    indent = line_start - start
    while True:
        end = _skip(_LINE, text, line_start)
        next_start = _skip(_BLANKS, text, end)
        if next_start == len(text):
            return end
        next_indent = next_start - text.rfind("\n", end, next_start) - 1
        is_unfinished = text[line_start:end].rstrip().endswith(_UNFINISHED)
        if not (is_unfinished or next_indent > indent or _LABELLED_VALUE.match(text, next_start)):
            return end
        line_start = next_start


def _skip(pattern: re.Pattern[str], text: str, start: int, end: int | None = None) -> int:
    """The position after `pattern`, which must be one that can match nothing."""
    match = pattern.match(text, start, len(text) if end is None else end)
    return match.end() if match else start


def _mixed_words(narrow: bytes) -> list[Span]:
    kinds = narrow.translate(_KINDS) + b" "
    spans = []
    end = 0
    while digit := _DIGIT_BESIDE_LETTER.search(kinds, end):
        start = kinds.rfind(b" ", 0, digit.start()) + 1
        end = kinds.find(b" ", digit.end())
        word = kinds[start:end]
        if len(word) >= _MIXED_WORD_CHARS and b"A" in word and b"a" in word:
            spans.append((start, end))
    return spans
