"""Write a compacted, resumable copy of a Claude Code or Codex session. The original is never touched."""

from __future__ import annotations

import argparse
import os
import uuid

from ..core.errors import InvalidTranscript
from ..formats import find_format
from ..formats.base import REMOVED
from . import compact, files, rule_options
from .clients import CLIENTS, find_session
from .terminal import Exit, printable, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="ID or FILE", help="default: the newest for this folder")
    compact.add_shared_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    rule = rule_options.rule_from(args)
    path = find_session(args.session or None)
    files.check_targets(str(path), args.report)
    document = files.load(str(path))
    client = CLIENTS.get(find_format(document.items).name)
    if client is None:
        raise InvalidTranscript(f"{path} is no Claude Code or Codex session; `jevcompact compact` takes other formats")
    say(f"Read {path}")
    job = compact.compact_document(args, str(path), document, rule)
    if args.dry_run or not job.outcome.edits:
        code = compact.conclude(args, job)
        say("No copy was written." if args.dry_run else "Nothing could be removed, so no copy was written.")
        return code

    old_id, new_id = client.session_id(document.items), str(uuid.uuid4())
    rows = [row if row is REMOVED else client.row_for_copy(row, old_id, new_id) for row in job.outcome.rebuilt.items]
    copy = client.path_for_copy(path, new_id)
    copy.parent.mkdir(parents=True, exist_ok=True)
    files.write(str(copy), document.render(rows, end_line=True), like=str(path))
    # Until it is resumed, the copy must not pass for the newest session, or a second run would compact it again.
    os.utime(copy, (path.stat().st_mtime - 1,) * 2)
    command = client.resume_command(copy, new_id)
    code = compact.conclude(args, job, session={"id": new_id, "file": str(copy), "resume": command})
    say(f"Wrote {copy}")
    if not args.json:
        say("Resume it with:")
        print(printable(command))
    return code
