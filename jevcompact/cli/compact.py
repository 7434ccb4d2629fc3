"""Compact transcripts, and write each in the same format."""

from __future__ import annotations

import argparse
import os

from ..archive.folder import FolderArchive
from ..core.errors import InvalidOption
from ..core.options import check_count
from . import files, job, rule_options
from .sources import open_source
from .terminal import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", default=["-"], metavar="FILE or DIR", help="default: standard input")
    add("-o", "--output", metavar="PATH", help="a file, or a folder for several inputs (default: standard output)")
    add("--archive", metavar="DIR", help="save the originals here, for `jevcompact recall`")
    add("--jobs", type=int, metavar="N", help="conversations to compact at once, offline (default: one for each core)")
    rule_options.add_format_arguments(parser)
    job.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    rule = job.check_arguments(args)
    if args.dry_run:
        rule_options.refuse(args, ("output",), "with --dry-run")
    if args.jobs is not None:
        check_count("jobs", args.jobs, 1)
    if rule.client:
        rule_options.refuse(args, ("jobs",), "when Jev is asked")
    name = args.files[0]
    output = args.output or files.STANDARD_STREAM
    if len(args.files) > 1 or _is_folder(name) or _is_folder(output):
        from .batch import compact_files  # slow to import

        return compact_files(args, rule)

    if name == args.advice == files.STANDARD_STREAM:
        raise InvalidOption("the transcript and the advice cannot both come from standard input")
    files.check_targets([name, args.advice], [output, args.report])
    messages_go_in_json = args.json and output == files.STANDARD_STREAM and not args.dry_run
    with open_source(name) as source:
        if source.has_conversation_lines():
            from .batch import compact_lines

            return compact_lines(args, rule, source)
        document = files.load_bytes(name, source.read(), skip_dead_rows=not messages_go_in_json)
    return _compact_one(job.Job(args, rule, name, document), output, messages_go_in_json)


def _is_folder(name: str) -> bool:
    return name != files.STANDARD_STREAM and (name.endswith(("/", os.sep)) or os.path.isdir(name))


def _compact_one(work: job.Job, output: str, messages_go_in_json: bool) -> Exit:
    args = work.args
    job.warn_of_inherited_history(work.name, work.document, work.compaction)
    if args.advice_prompt:
        return work.print_advice_prompt(job.archive_from(args))

    outcome = work.run(job.archive_from(args))  # which saves the originals, before anything else is written
    archive = FolderArchive(args.archive).path if args.archive else None
    work.write_report(outcome, archive)
    if not args.dry_run and not messages_go_in_json:
        files.write(output, work.document.render(outcome.rebuilt.items), like=work.name)
    saved_in = archive if outcome.edits and not args.dry_run else None
    return work.conclude(outcome, saved_in, with_messages=messages_go_in_json)
