"""The command line. Each command is a module with `add_arguments` and `run`, imported only when it is chosen."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..core.errors import JevCompactError
from .terminal import Exit, explain, say, show_progress

_COMMANDS = {
    "compact": "compact transcripts, and write each in the same format",
    "session": "write a compacted copy of a Claude Code or Codex session",
    "recall": "print the original of a call that was shortened",
    "evaluate": "measure on your own transcripts what a compaction loses",
    "demo": "compact the bundled example, and show what was kept",
    "doctor": "check what the Claude Code plugin needs",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code. Every failure is one line on standard error."""
    for stream in ("stdin", "stderr"):
        if getattr(sys, stream) is None:  # the shell closed it
            setattr(sys, stream, open(os.devnull, "r+"))  # noqa: SIM115
    words = sys.argv[1:] if argv is None else argv
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)  # a large log is millions of objects, nearly all of which live until the end
    try:
        args = _parser(words).parse_args(words)
        return int(args.run(args))
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        return Exit.FILE
    except (JevCompactError, OSError, RecursionError) as error:
        code, message = explain(error)
        say(f"jevcompact: {message}")
        return code
    except KeyboardInterrupt:
        show_progress("")
        return Exit.INTERRUPTED
    finally:
        gc.set_threshold(*thresholds)


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that lists every command, and knows the options of the one that `words` begins with."""
    parser = argparse.ArgumentParser(
        prog="jevcompact",
        description="Shrink AI-agent transcripts by removing stale tool output, never by summarising.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"jevcompact {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, allow_abbrev=False)
        if name in words[:1]:
            module = importlib.import_module(f".{name}", __name__)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser
