"""Compact a transcript, and write it in the same format."""

from __future__ import annotations

import argparse
from collections import ChainMap
from collections.abc import MutableMapping

from ..archive.folder import FolderArchive
from ..core.errors import InvalidOption
from . import files, job, rule_options
from .terminal import Exit, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("--archive", metavar="DIR", help="save the originals here, for `jevcompact recall`")
    rule_options.add_format_arguments(parser)
    job.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    rule = job.check_arguments(args)
    if args.dry_run:
        rule_options.refuse(args, ("output",), "with --dry-run")
    if args.file == args.advice == files.STANDARD_STREAM:
        raise InvalidOption("the transcript and the advice cannot both come from standard input")
    output = args.output or files.STANDARD_STREAM
    files.check_targets([args.file, args.advice], [output, args.report])

    messages_go_in_json = args.json and output == files.STANDARD_STREAM and not args.dry_run
    work = job.Job(args, rule, args.file, files.load(args.file, skip_dead_rows=not messages_go_in_json))
    if work.compaction.transcript.format.name == "codex":
        _warn_of_inherited_history(work)
    if args.advice_prompt:
        return work.print_advice_prompt()

    outcome = work.run(_archive(args))  # which saves the originals, before anything else is written
    saved_in = None
    if args.archive and outcome.edits and not args.dry_run:
        saved_in = FolderArchive(args.archive).path
    work.write_report(outcome, saved_in)
    if not args.dry_run and not messages_go_in_json:
        files.write(output, work.document.render(outcome.rebuilt.items), like=args.file)
    return work.conclude(outcome, saved_in, with_messages=messages_go_in_json)


def _archive(args: argparse.Namespace) -> MutableMapping[str, str] | None:
    if args.archive is None:
        return None
    if args.dry_run:
        return ChainMap({}, FolderArchive(args.archive))  # the same decisions, and nothing written
    return FolderArchive(args.archive)


def _warn_of_inherited_history(work: job.Job) -> None:
    from .clients.codex import continues_another_log  # slow to import

    if continues_another_log(work.document.items):
        warn(
            f"{files.shown(work.name)} goes on from a fork or a rewind. Its earlier history is in another file, "
            "and is neither counted nor compacted; `jevcompact session` takes all of it"
        )
