"""Compact a transcript, and write it in the same format."""

from __future__ import annotations

import argparse

from . import files, job, rule_options
from .terminal import Exit, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    rule_options.add_format_arguments(parser)
    job.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    rule = job.check_arguments(args)
    if args.dry_run:
        rule_options.refuse(args, ("output",), "with --dry-run")
    output = args.output or files.STANDARD_STREAM
    files.check_targets([args.file], [output, args.report])

    work = job.Job(args, rule, args.file, files.load(args.file))
    if work.compaction.transcript.format.name == "codex":
        _warn_of_inherited_history(work)
    outcome = work.run()
    work.write_report(outcome)
    if args.dry_run:
        return work.conclude(outcome)
    if args.json and output == files.STANDARD_STREAM:
        return work.conclude(outcome, with_messages=True)
    files.write(output, work.document.render(outcome.rebuilt.items), like=args.file)
    return work.conclude(outcome)


def _warn_of_inherited_history(work: job.Job) -> None:
    from .clients.codex import continues_another_log  # slow to import

    if continues_another_log(work.document.items):
        warn(
            f"{files.shown(work.name)} goes on from a fork or a rewind. Its earlier history is in another file, "
            "and is neither counted nor compacted; `jevcompact session` takes all of it"
        )
