"""Print the original of a call that a compaction shortened or removed, or search all that it removed."""

from __future__ import annotations

import argparse
import errno
import os
import re
from pathlib import Path

from ..archive import entries
from ..archive.folder import FolderArchive
from ..archive.phrases import Phrase
from ..archive.reading import CHANGED
from ..archive.removed import load, removed_under
from ..archive.search import Source, find_hits, show_hits
from ..archive.store import RECORD_DIGITS, reachable
from ..core.errors import ArchiveError, InvalidOption
from ..core.notes import REF
from ..core.options import check_count
from .terminal import Exit, print_text, say, warn

_ALL_HITS = 10**9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("ref", metavar="REF", help="a call's reference, or a list's for all that was removed")
    add("--archive", metavar="DIR", help="default: those of all Claude Code and Codex sessions")
    add("--find", action="append", default=[], metavar="TEXT", help="print only what is around this text; repeatable")
    add("--start", type=int, default=1, metavar="N", help="the line to start at")
    add("--images", default=".", metavar="DIR", help="where a call's images are written (default: this folder)")


def run(args: argparse.Namespace) -> Exit:
    ref = args.ref.strip().lower().removeprefix("ref=")
    if not re.fullmatch(REF, ref):
        raise InvalidOption(f"{args.ref!r} is no reference; give the hex digits from a [jevcompact: ...] note")
    check_count("start", args.start, 1)
    archive, saved = _find_entry(ref, args.archive)
    phrases = [phrase for phrase in map(Phrase, args.find) if phrase.pieces]

    if saved.kind == entries.IMAGE:
        _write_images(archive, [ref], args.images)
    elif saved.kind == entries.LIST or (saved.kind == entries.TALK and phrases):
        removed = removed_under(archive, ref)
        if removed.lost:
            warn(f"entries that are missing or damaged, and so left out: {removed.lost}")
        if phrases:
            _print_hits(removed.sources[args.start - 1 :], phrases)
        else:
            print_text("\n".join(source.line() for source in removed.sources[args.start - 1 :]))
    else:
        starts = saved.line_starts()
        if args.start > len(starts):
            raise InvalidOption(f"must be at most {len(starts)}, the number of lines", "start")
        if phrases:
            _print_hits([Source(ref, saved, start=starts[args.start - 1])], phrases)
        else:
            if saved.is_changed:
                say(CHANGED)
            print_text(saved.text[starts[args.start - 1] :])
            _write_images(archive, saved.image_refs(), args.images)
    return Exit.OK


def _find_entry(ref: str, folder: str | None) -> tuple[FolderArchive, entries.Saved]:
    if folder is None:
        from .clients import session_archives  # slow to import

        archives = [FolderArchive(path) for path in session_archives()]
    elif folder:
        archives = [FolderArchive(folder)]
        os.stat(archives[0].path)  # a mistyped folder is not a missing entry
    else:
        raise InvalidOption("is empty", "archive")

    for archive in archives:
        if (saved := load(archive, ref)) is not None:
            return archive, saved
    for archive in archives:
        if len(ref) < RECORD_DIGITS and ref in archive:
            raise ArchiveError(
                f"{Path(archive.path, ref)}.txt is damaged: it was cut short or changed after it was saved"
            )
    if folder is None:
        raise FileNotFoundError(
            errno.ENOENT, f"no session has saved anything under {ref}; name a folder with --archive"
        )
    raise FileNotFoundError(errno.ENOENT, f"nothing is saved under {ref}", folder)


def _print_hits(sources: list[Source], phrases: list[Phrase]) -> None:
    hits, _ = find_hits(sources, phrases, _ALL_HITS)
    if hits:
        print_text(show_hits(sources, hits, []))
    else:
        say("Nothing was found.")


def _write_images(archive: FolderArchive, refs: list[str], folder: str) -> None:
    if not refs:
        return
    from .originals import write_images  # slow to import

    found = dict(reachable(archive, refs))
    os.makedirs(folder or ".", exist_ok=True)
    for path in write_images(found, Path(folder)):
        say(f"Wrote {path}")
    if lost := set(refs).difference(found):
        raise ArchiveError(f"the image {min(lost)} is missing or damaged")
