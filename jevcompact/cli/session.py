"""Write a compacted, resumable copy of a Claude Code or Codex session. The original is never touched."""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..archive.folder import FolderArchive
from ..archive.store import save_entries
from ..core.errors import InvalidTranscript
from ..formats import find_format
from ..pipeline import Outcome
from . import files, job
from .clients import CLIENTS, find_session
from .clients.base import Client, Copy
from .documents import Document, LinesDocument
from .originals import earlier_originals, write_images
from .terminal import Exit, print_text, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="ID or FILE", help="default: the newest for this folder")
    parser.add_argument("--archive", metavar="DIR", help="where the originals go (default: the copy's own folder)")
    job.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    rule = job.check_arguments(args)
    log = find_session(args.session)
    files.check_targets([str(log), args.advice], [args.report])
    client, document = _read_session(log)
    say(f"Read {log}")
    work = job.Job(args, rule, str(log), document)
    copy = client.plan_copy(log, document.items, str(uuid.uuid4()))  # a refusal comes before advice is paid for
    # The archive stays in memory until it is known that there will be a copy.
    originals = earlier_originals(work.compaction, log)
    if args.advice_prompt:
        return work.print_advice_prompt(originals)

    own_paths = [copy.log, copy.archive, *copy.folders.values()]
    if args.archive:  # others may share it, so it is not removed on failure
        copy = replace(copy, archive=Path(FolderArchive(args.archive).path))
    outcome = work.run(originals)
    if args.dry_run or not outcome.edits:
        work.write_report(outcome)
        code = work.conclude(outcome)
        say("No copy was written." if args.dry_run else "Nothing could be removed, so no copy was written.")
        return code

    with _removed_on_failure(own_paths):
        for old, new in copy.folders.items():
            _copy_folder(old, new)
        save_entries(FolderArchive(copy.archive), originals)
        write_images(originals, copy.archive)  # the agent's own tools cannot show an image that is in an entry
        work.write_report(outcome, str(copy.archive))
        _write_log(work, outcome, client, copy)

    session = {"id": copy.id, "file": str(copy.log), "resume": copy.resume_command}
    code = work.conclude(outcome, str(copy.archive), session=session)
    say(f"Wrote {copy.log}")
    if not args.json:
        say("Resume it with:")
        print_text(copy.resume_command)
    return code


def _read_session(log: Path) -> tuple[Client, Document]:
    document = files.load(str(log))
    with files.naming(str(log), document):
        client = CLIENTS.get(find_format(document.items).name)
    if client is None or not isinstance(document, LinesDocument):
        raise InvalidTranscript(f"{log} is no Claude Code or Codex session; `jevcompact compact` takes other formats")
    return client, client.whole_history(log, document)


def _copy_folder(old: Path, new: Path) -> None:
    try:
        shutil.copytree(old, new, symlinks=True)
    except shutil.Error as error:
        _, _, first_cause = error.args[0][0]
        raise OSError(f"cannot copy {old}, which the session needs: {first_cause}") from None


def _write_log(work: job.Job, outcome: Outcome, client: Client, copy: Copy) -> None:
    rows = client.without_stale_thinking(outcome.rebuilt.items, work.compaction.transcript)
    rows = client.rows_for_copy(rows, outcome.rebuilt.entries, copy)
    pieces = list(work.document.pieces(rows))
    if not pieces[-1].endswith(b"\n"):  # or the client's next row would run into the last
        pieces.append(b"\n")
    copy.log.parent.mkdir(parents=True, exist_ok=True)
    files.write(str(copy.log), b"".join(pieces), like=work.name)
    # Until it is resumed, the copy must not pass for the newest session, or a second run would compact it again.
    just_before_the_original = os.stat(work.name).st_mtime - 1
    os.utime(copy.log, (just_before_the_original, just_before_the_original))


@contextlib.contextmanager
def _removed_on_failure(paths: list[Path]) -> Iterator[None]:
    """If the block fails, remove those of `paths` that it made, and the folders that it made for them."""
    new = [path for path in paths if not os.path.lexists(path)]
    new_parents = {parent for path in new for parent in path.parents if not os.path.lexists(parent)}
    try:
        yield
    except BaseException:
        for path in new:
            shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                path.unlink()
        for parent in sorted(new_parents, reverse=True):
            with contextlib.suppress(OSError):  # something else may have been put there since
                parent.rmdir()
        raise
