"""Finding the parts of a text that may be secret.

Secrets are written in too many ways to list, and Jev needs only the gist of a call. So we parse no syntax, and
mark too much:

1. A *cue* says that a secret may be near. It is a name such as `password`, or a lead-in such as `-p`.
2. Its *statement* is its line, with the lines that continue it.
3. Of that statement, only the cue and the plain words that open it are safe.
4. An everyday word in a sentence ("fix the login page") is a milder cue. What comes before it is safe, and so
   are the plain words that follow it.

Two shapes need no cue: a long word that mixes letters and digits, and what follows a vendor's prefix.

All of this works on UTF-8 bytes, where changing case moves nothing and searching is quicker.
"""

from __future__ import annotations

import re
import string
import sys
from itertools import groupby

Place = tuple[int, int]  # a start and an end

_AFTER_OTHER_FLAGS = "|".join(rf"(?<=\s-[a-z]{{{count}}}u )" for count in range(1, 7))

# The next three tables map a lower-case literal to a condition on what stands around its end.
_NAMES = {
    "pass": "(?!e[dns]|ing|ag|iv|(?<=tests pass)[ .,])",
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
    "jwt": "",
    "mnemonic": "",
    "access code": "",
    "signature": "(?= ?=)",
    "session_id": "(?==)",
    "_pat": "(?![a-z_])",
    "stringdata": "",
    "contraseña": "",
    "kennwort": "",
    "ароль": "",
    "密码": "",
    "パスワード": "",
}
_LEAD_INS = {
    "-p": r"(?<!\S-p)(?<!mkdir -p)",
    "-u": r"(?<!\S-u)(?= ?\S{1,101}[:%,])",  # curl -u name:password
    "u ": rf"(?:{_AFTER_OTHER_FLAGS})(?=\S{{1,101}}:)",  # curl -su name:password
    "-b": r"(?<!\S-b)(?= ?['\"]?\w{1,101}=)",  # curl -b name=cookie
    "-user": r"(?=[ =]?\S{1,101}:)",
    "/user:": "",
    "/p:": "",
    ":": r"(?=(?!//|[0-9]+/)[^\s@]{1,200}@|//[^\s/@]{1,200}@)",  # name:password@host, ://token@host
    "bearer ": "",
    "identified by": "",
    "add_user": "",
    "log in ": "(?=as |with )",
    "sign in ": "(?=as |with )",
    "recovery phrase": "",
    "seed phrase": "",
    # URLs that are themselves secret.
    "hooks": r"(?=/[0-9]|\.slack)",
    "sig=": "",
    ".org/bot": "",
    # Programs that take a secret without naming it.
    "http -a": "",
    "ldap": "",
    "net user": "",
    "openssl": "",
    "redis-cli": "",
    "securestring": "",
    "snmp": "",
    "sqlplus": "",
    "sudo -s": "",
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
_RAREST_FIRST = "ь码ワkp_:xjzgubc"


def _compile(pattern: str, flags: int = 0) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), flags)


def _rarest_character(literal: str) -> str:
    return next(character for character in _RAREST_FIRST if character in literal)


def _search_for(literals: list[str]) -> re.Pattern[bytes]:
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
    return _compile("|".join(branches))


_LITERALS = sorted(_CONDITIONS, key=_rarest_character, reverse=True)
_ANY_LITERAL = _search_for(_LITERALS)
_REST_OF_KEY = _compile(r"[\w-]+(?:\.[\w-]+)*")
_NAME_CHARACTERS = string.ascii_letters.encode() + b"_"
_REST_OF_NAME = _compile(r"(?:[a-z_./-]{0,60}(?![a-z0-9]))?[\s:=]*")
_EVERYDAY_WORD = _compile(
    r"""
    (?: (?<![^\s(*]) | (?<=\bO) | (?<=\bby) )
    (?: [Tt]oken | [Kk]ey | [Pp]ass | [Pp]in | pwd | [Aa]uth[a-z]* | [Ll]ogin | [Cc]ookie ) s? [.,;)*]* (?!\S)
    (?! [ ]is[ ]\w+ (?![ ]?\w) )  # "my token is swordfish" is no everyday use
    """,
    re.VERBOSE,
)
_PLAIN_WORDS = _compile(
    r"""\s* (?:
        [(*#&-]{0,3} [A-Z]{0,5} [a-z_./,;)*-]*   # A word with no digit, quote, sign or inner capital,
        (?: '[a-z]{1,2} | ’[a-z]{1,2} | — )? [!?]?
        (?: \s+ (?![\s|]) | \Z )                 # which is not piped to a program.
    )*""",
    re.VERBOSE,
)

_LINE = _compile(
    r"""(?:
        [=:(] [ ]? ("{3}|'{3}) .*? (?:\1|\Z)           # A line runs on through a long quotation,
      | = [ ]? (["'`]) .*? (?:\2|\Z)                   # an assigned quotation,
      | <<[-~]? [ ]? ["']? (\w+) .*? (?:\n\s*\3|\Z)    # a here-document,
      | ``` .*? (?:```|\Z)                             # a fenced block
      | -----begin .*? (?:-----end|\Z)                 # or a PEM block.
      | [^\n] [^\n=:(<`-]*
    )*""",
    re.VERBOSE | re.DOTALL,
)
_BLANKS = _compile(r"\s*")
_UNFINISHED = (b"\\", b"=", b":", b"[", b"{", b"|", b"+", b" >", b":**", b" is", "：".encode())
_HEADINGS = (b"password", b"passwords", b"secret", b"secrets", b"credentials")
_LONGEST_CAPTION = 80
_UP_TO_LAST_VALUE = _compile(r".*(?:=|:(?=.*\w))")
_NAMED_VALUE = _compile(r"\W{0,3}(?:value|string\b|default\b)")

_MIXED_WORD_CHARS = 8
_NUMBER_OR_HASH = _compile(r"\W*(?:0x)?[0-9a-f]+\W*|\W*[A-Z]{0,3}[0-9T]+Z?")  # 9f86d081, #INV20391, 08T141500Z
_KIND_OF = {**dict.fromkeys(string.ascii_letters + "!@#$%^&+", "a"), **dict.fromkeys(string.digits, "0")}
_KINDS = bytes(ord(_KIND_OF.get(chr(code), " ")) for code in range(256))
_DIGIT_BESIDE_LETTER = _compile("0(?:a|(?<=a0))")


def find_secrets(text: bytes) -> list[Place]:
    """Where `text` may be secret. Places can overlap, or be empty."""
    lowered = text.lower()
    places = _mixed_words(text)
    position = key_end = end = 0
    while cue := _ANY_LITERAL.search(lowered, position):
        literal = _literal_of(cue)
        position = cue.end()
        cue_start = position - len(literal.encode())
        if literal in _PREFIXES:
            if position > key_end:
                key_end = _skip(_REST_OF_KEY, lowered, position)
                places.append((position, key_end))
            continue

        everyday = _EVERYDAY_WORD.match(text, cue_start)
        if position > end:
            start = text.rfind(b"\n", 0, cue_start + 1) + 1
            end = _statement_end(lowered, start)
            places += _named_value_before(lowered, start)
        elif everyday:
            continue  # an earlier one has marked as much

        if everyday:
            places.append((_skip(_PLAIN_WORDS, text, everyday.end(), end), end))
        else:
            name_start = start + len(text[start:cue_start].rstrip(_NAME_CHARACTERS))
            places.append((_skip(_PLAIN_WORDS, text, start, name_start), name_start))
            places.append((_skip(_REST_OF_NAME if literal in _NAMES else _BLANKS, lowered, position, end), end))
            position = max(position, end)
    return places


def names_a_secret(caption: str) -> bool:
    """Whether a caption, such as an argument's name, says that the value that goes with it is secret."""
    lowered = caption.encode("utf-8", "replace").lower()
    position = 0
    while cue := _ANY_LITERAL.search(lowered, position):
        if _literal_of(cue) in _NAMES:
            return True
        position = cue.start() + 1
    return False


def _literal_of(match: re.Match[bytes]) -> str:
    assert match.lastindex
    return _LITERALS[match.lastindex - 1]


def _statement_end(text: bytes, start: int) -> int:
    """The end of the statement whose first line begins at `start`.

    A line is continued if it is unfinished, or if the next is indented further or named as a value. A line that
    ends in a heading such as `[credentials]` is continued by the whole of the next paragraph, and a caption by the
    rest of its own.
    """
    line_start = _skip(_BLANKS, text, start)
    indent = line_start - start
    is_under_heading = False
    while True:
        end = _skip(_LINE, text, line_start)
        next_start = _skip(_BLANKS, text, end)
        if next_start == len(text):
            return end
        line = text[line_start:end].rstrip()
        if line.rstrip(b"]>\"'*: ").endswith(_HEADINGS):
            is_under_heading = True
        elif text.count(b"\n", end, next_start) > 1:
            is_under_heading = False
        elif _is_caption(line):
            is_under_heading = True
        next_indent = next_start - text.rfind(b"\n", end, next_start) - 1
        is_unfinished = line.endswith(_UNFINISHED) or line.count(b"(") > line.count(b")")
        if not (is_unfinished or is_under_heading or next_indent > indent or _NAMED_VALUE.match(text, next_start)):
            return end
        line_start = next_start


def _named_value_before(text: bytes, start: int) -> list[Place]:
    """A record may give its `value` on the line before its name."""
    previous_line = text.rfind(b"\n", 0, max(start - 1, 0)) + 1
    named = _NAMED_VALUE.match(text, _skip(_BLANKS, text, previous_line, start), start)
    return [(named.end(), start - 1)] if named else []


def _is_caption(line: bytes) -> bool:
    """Whether a short line names a secret and gives it no value, as a table's header or a comment does."""
    return len(line) < _LONGEST_CAPTION and names_a_secret(line[_skip(_UP_TO_LAST_VALUE, line, 0) :].decode())


def _skip(pattern: re.Pattern[bytes], text: bytes, start: int, end: int = sys.maxsize) -> int:
    """The position after `pattern`, or `start` if it is not there."""
    match = pattern.match(text, start, end)
    return match.end() if match else start


def _mixed_words(text: bytes) -> list[Place]:
    kinds = text.translate(_KINDS) + b" "  # "a", "0" or a blank for each character
    places = []
    end = 0
    while digit := _DIGIT_BESIDE_LETTER.search(kinds, end):
        start = kinds.rfind(b" ", 0, digit.start()) + 1
        end = kinds.find(b" ", digit.end())
        if end - start >= _MIXED_WORD_CHARS and not _NUMBER_OR_HASH.fullmatch(text, start, end):
            places.append((start, end))
    return places
