"""Check what the Claude Code plugin needs, and say how to mend what is missing."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from .terminal import Exit, print_text, printable

OLDEST_CLIENT = (2, 1, 347)  # earlier ones undo a plugin's compaction on --resume
OLDEST_PYTHON = (3, 9)
PYTHON_NAMES = ("py", "python", "python3") if sys.platform == "win32" else ("python3", "python")  # as in the plugin


@dataclass(frozen=True)
class Check:
    """One thing that the plugin needs. The remedy is shown if it has not passed."""

    passed: bool
    finding: str
    remedy: str
    required: bool = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--claude", default="claude", metavar="PROGRAM", help="the client (default: %(default)s)")
    parser.add_argument(
        "--python", metavar="PROGRAM", help=f"the plugin's `python` option (default: {' or '.join(PYTHON_NAMES)})"
    )


def run(args: argparse.Namespace) -> Exit:
    python = args.python or _python_that_the_plugin_finds()
    code = Exit.OK
    for check in [_client(args.claude), _plugin(args.claude), _python(python), _requests(python), _key()]:
        if check.passed:
            mark = "ok"
        elif check.required:
            mark, code = "FAIL", Exit.CHECK_FAILED
        else:
            mark = "note"
        print_text(f"{mark:5} {printable(check.finding)}")
        if not check.passed:
            print_text(f"      {printable(check.remedy)}")
    return code


def _python_that_the_plugin_finds() -> str:
    for program in PYTHON_NAMES:
        if _version(program) >= OLDEST_PYTHON:
            return program
    return PYTHON_NAMES[0]


def _client(program: str) -> Check:
    version = _version(program)
    if not version:
        return Check(False, f"Claude Code: `{program}` did not run", "Install it, or name it with --claude.")
    remedy = f"Run `claude update`: before {_dotted(OLDEST_CLIENT)}, resuming a session undoes the compaction."
    return Check(version >= OLDEST_CLIENT, f"Claude Code {_dotted(version)}", remedy)


def _plugin(program: str) -> Check:
    try:
        plugins = json.loads(_output([program, "plugin", "list", "--json"]) or "")
        ours = [plugin for plugin in plugins if plugin["id"].startswith("jevcompact@")]
    except (ValueError, TypeError, KeyError, AttributeError):
        return Check(False, "Plugin: the client could not list its plugins", "Mend the client first.")
    if not ours:
        remedy = "Run `claude plugin marketplace add PATH_OR_URL`, then `claude plugin install jevcompact@jevcompact`."
        return Check(False, "Plugin: not installed", remedy)
    enabled = any(plugin.get("enabled") for plugin in ours)
    return Check(
        enabled, f"Plugin: {'enabled' if enabled else 'disabled'}", f"Run `claude plugin enable {ours[0]['id']}`."
    )


def _python(program: str) -> Check:
    version = _version(program)
    remedy = f"Install Python {_dotted(OLDEST_PYTHON)} or later, or set the plugin's `python` option to one."
    if not version:
        return Check(False, f"Python: `{program}` did not run", remedy)
    return Check(version >= OLDEST_PYTHON, f"Python {_dotted(version)}, as `{program}`", remedy)


def _requests(program: str) -> Check:
    # As in the plugin, the present folder must not be able to stand in for a module.
    found = _output([program, "-E", "-c", "import sys; del sys.path[0]; import requests"]) is not None
    remedy = f"Only Jev needs it: `{program} -m pip install requests`."
    return Check(found, f"requests: {'installed' if found else 'not installed'}", remedy, required=False)


def _key() -> Check:
    found = bool(os.environ.get("TYPESAFE_API_KEY", "").strip())
    remedy = "Only Jev needs it: set it, or the plugin's `apiKey` option. `jevcompact demo --scorer jev` tests it."
    return Check(found, f"TYPESAFE_API_KEY: {'set' if found else 'not set'}", remedy, required=False)


def _output(command: Sequence[str]) -> str | None:
    """What the command prints, or None if it fails."""
    program = shutil.which(command[0]) or command[0]
    try:
        done = subprocess.run(
            [program, *command[1:]], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def _version(program: str) -> tuple[int, ...]:
    """The program's version, or an empty tuple if it does not run."""
    match = re.search(r"[0-9]+(?:\.[0-9]+)+", _output([program, "--version"]) or "")
    return tuple(map(int, match[0].split("."))) if match else ()


def _dotted(version: Sequence[int]) -> str:
    return ".".join(map(str, version))
