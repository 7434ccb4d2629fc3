"""Writing a command that the user will paste into a shell."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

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


def program() -> str:
    """The words that run this command line again, as the user ran it, from any folder."""
    package = __name__.rsplit(".", 2)[0]  # a vendored copy has another name
    if Path(sys.argv[0]).stem == package and os.path.isfile(sys.argv[0]):  # the script that pip installs
        return _short_name(sys.argv[0])
    command = f"{_short_name(sys.executable)} -m {package}"
    home = Path(__file__).resolve().parents[2 + package.count(".")]
    passing_places = [".", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]  # which another shell may not share
    if sys.platform != "win32" and any(Path(place).resolve() == home for place in passing_places):
        return f"env PYTHONPATH={quote(str(home))} {command}"
    return command


def _short_name(path: str) -> str:
    """A program's name if the PATH leads to it, and otherwise its whole path."""
    name = os.path.basename(path)
    return name if shutil.which(name) == path else quote(os.path.abspath(path))
