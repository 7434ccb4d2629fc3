"""How the commands reach the user: data on standard output, messages on standard error, and exit codes."""

from __future__ import annotations

import errno
import json
import os
import sys
from enum import IntEnum
from typing import Any

from ..core import errors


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
    errors.ArchiveError: Exit.FILE,
    errors.LimitExceeded: Exit.TOO_LARGE,
    errors.HistoryTooLarge: Exit.TOO_LARGE,
    errors.InputError: Exit.BAD_TRANSCRIPT,
    errors.JevAuthError: Exit.JEV_KEY,
    errors.JevCreditError: Exit.JEV_CREDIT,
    errors.JevFirewallError: Exit.JEV_FIREWALL,
}


def exit_code_for(error: errors.JevCompactError) -> Exit:
    for kind, code in _EXITS.items():
        if isinstance(error, kind):
            return code
    return Exit.JEV_FAILED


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
    """Tell the user one line. If that fails there is nowhere left to say so, and the exit code still stands."""
    try:
        print(printable(line), file=sys.stderr, flush=True)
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
