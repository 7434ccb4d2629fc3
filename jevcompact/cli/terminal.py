"""How the commands reach the user: data on standard output, messages on standard error, and exit codes."""

from __future__ import annotations

import errno
import json
import os
import sys
from enum import IntEnum
from typing import Any

from ..core import errors
from ..core.limits import TOO_DEEP

_CLEAR_LINE = "\x1b[K"


class Exit(IntEnum):
    OK = 0
    CHECK_FAILED = 1
    USAGE = 2
    BAD_TRANSCRIPT = 3
    FILE = 4
    TOO_LARGE = 5
    OVER_CEILING = 6
    JEV_KEY = 7
    JEV_CREDIT = 8
    JEV_FIREWALL = 9
    JEV_FAILED = 10
    INTERRUPTED = 130


# The first that fits counts, so subclasses come before their bases.
_EXITS = {
    errors.InvalidOption: Exit.USAGE,
    errors.ArchiveError: Exit.FILE,
    errors.LimitExceeded: Exit.TOO_LARGE,
    errors.HistoryTooLarge: Exit.TOO_LARGE,
    errors.InputError: Exit.BAD_TRANSCRIPT,
    errors.JevAuthError: Exit.JEV_KEY,
    errors.JevCreditError: Exit.JEV_CREDIT,
    errors.JevFirewallError: Exit.JEV_FIREWALL,
}


def explain(error: Exception) -> tuple[Exit, str]:
    """The exit code and the words for one of our errors, an `OSError` or a `RecursionError`."""
    if isinstance(error, errors.InvalidOption) and error.option:
        return Exit.USAGE, f"{flag(error.option)} {error.complaint}"
    if isinstance(error, RecursionError):
        return Exit.TOO_LARGE, TOO_DEEP
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return Exit.FILE, f"{place}{error.strerror or error}"
    for kind, code in _EXITS.items():
        if isinstance(error, kind):
            return code, str(error)
    return Exit.JEV_FAILED, str(error)


def flag(option: str) -> str:
    """How the command line spells one of the library's options."""
    return "--" + option.replace("_", "-")


def printable(text: str) -> str:
    """File names, transcripts and servers must not be able to send the terminal commands."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character == "\t":
        return character
    return ascii(character)[1:-1]


def say(line: str) -> None:
    """Tell the user one line."""
    show_progress("")
    _tell(printable(line) + "\n")


def show_progress(line: str) -> None:
    """On a terminal, show a line until the next one replaces it."""
    if sys.stderr.isatty():
        _tell(f"{_CLEAR_LINE}{printable(line)}\r")


def _tell(text: str) -> None:
    """If this fails there is nowhere left to say so, and the exit code still stands."""
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115 - or Python would try again as it exits


def warn(line: str) -> None:
    say(f"jevcompact: warning: {line}")


def print_json(value: Any) -> None:
    print_text(json.dumps(value, indent=2))


def print_text(text: str) -> None:
    """Print lines of text: exactly to a file or a pipe, and harmlessly to a terminal."""
    if sys.stdout is not None and sys.stdout.isatty():
        text = "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))
    if not text.endswith("\n"):
        text += "\n"
    print_bytes(text.encode("utf-8", "backslashreplace"))


def print_bytes(data: bytes) -> None:
    """Write all of `data` to standard output, or raise `OSError`."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "it is closed", "standard output")
    # Past Python's buffer, where what could not be written would fail once more as the program exits.
    stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    rest = memoryview(data)
    try:
        sys.stdout.flush()
        while rest:
            written = stream.write(rest)
            if written is None:  # the reader made the pipe non-blocking, and it is full
                _wait_until_writable(stream.fileno())
            else:
                rest = rest[written:]
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None


def _wait_until_writable(descriptor: int) -> None:
    import select

    select.select([], [descriptor], [])
