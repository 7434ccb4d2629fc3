"""Print the original result and arguments of a call that a compaction shortened."""

from __future__ import annotations

import argparse
import errno
import os
import re

from ..archive.folder import FolderArchive
from ..archive.reading import recall
from ..core.errors import InvalidOption
from ..core.notes import REF
from ..core.options import check_count
from .terminal import Exit, print_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ref", metavar="REF", help="the reference in the call's note")
    parser.add_argument("--archive", metavar="DIR", help="default: those of all Claude Code and Codex sessions")
    parser.add_argument("--find", metavar="TEXT", help="print only the lines around this text")
    parser.add_argument("--start", type=int, default=1, metavar="N", help="the line to start at")


def run(args: argparse.Namespace) -> Exit:
    ref = args.ref.strip().lower().removeprefix("ref=")
    if not re.fullmatch(REF, ref):
        raise InvalidOption(f"{args.ref!r} is no reference; give the hex digits from a [jevcompact: ...] note")
    check_count("start", args.start, 1)
    archive = _among_sessions(ref) if args.archive is None else _named(args.archive, ref)
    print_text(recall(archive, ref, args.find, args.start))
    return Exit.OK


def _named(folder: str, ref: str) -> FolderArchive:
    if not folder:
        raise InvalidOption("is empty", "archive")
    archive = FolderArchive(folder)
    os.stat(archive.path)  # a mistyped folder is not a missing entry
    if ref not in archive:
        raise FileNotFoundError(errno.ENOENT, f"nothing is saved under {ref}", folder)
    return archive


def _among_sessions(ref: str) -> FolderArchive:
    from .clients import session_archives  # slow to import

    for archive in map(FolderArchive, session_archives()):
        if ref in archive:
            return archive
    raise FileNotFoundError(errno.ENOENT, f"no session has saved anything under {ref}; name a folder with --archive")
