"""The command line. Each command is a module with `add_arguments` and `run`."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..core.errors import JevCompactError
from . import compact, demo, doctor, evaluate, session
from .terminal import Exit, exit_code_for, say

_COMMANDS = {"compact": compact, "session": session, "evaluate": evaluate, "demo": demo, "doctor": doctor}


def main(argv: Sequence[str] | None = None) -> int:
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:  # the shell closed it
            setattr(sys, stream, open(os.devnull, "r+"))  # noqa: SIM115
    args = _parser().parse_args(argv)
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)  # a large log is millions of objects, nearly all of which live until the end
    try:
        return int(_COMMANDS[args.command].run(args))
    except JevCompactError as error:
        say(f"jevcompact: {error}")
        return exit_code_for(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        return Exit.FILE
    except OSError as error:
        say(f"jevcompact: {error.filename or 'output'}: {error.strerror or error}")
        return Exit.FILE
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    finally:
        gc.set_threshold(*thresholds)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="jevcompact",
        description="Shrink AI-agent transcripts by removing stale tool output, never by summarising.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"jevcompact {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    return parser
