"""Writing a path into a command that the user will paste into a shell."""

from __future__ import annotations

import shlex
import sys

# Double quotes are all that cmd.exe and PowerShell have in common, and these still mean something inside them.
_ACTIVE_ON_WINDOWS = frozenset('%!$`"“”„')


def can_quote(path: str) -> bool:
    """Whether the path can be printed, and then reaches the program as it is."""
    if sys.platform == "win32" and not _ACTIVE_ON_WINDOWS.isdisjoint(path):
        return False
    return path.isprintable()


def quote(path: str) -> str:
    if sys.platform == "win32":
        return f'"{path}"'
    return shlex.quote(path)
