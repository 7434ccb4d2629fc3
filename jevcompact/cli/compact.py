"""Compact a transcript, and write it in the same format."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.errors import InvalidOption
from ..pipeline import Compaction, Outcome
from . import files, report, rule_options
from .documents import Document
from .terminal import Exit, print_json, say, summarise


class Job(NamedTuple):
    document: Document
    compaction: Compaction
    outcome: Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    rule_options.add_format_arguments(parser)
    add_shared_arguments(parser)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="decide and report, but write no transcript")
    parser.add_argument("--json", action="store_true", help="print the decisions and stats as JSON")
    parser.add_argument("--report", metavar="FILE.html", help="also write a page that shows what was kept")
    rule_options.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    if args.dry_run:
        rule_options.refuse(args, ("output",), "with --dry-run")
    output = args.output or files.STANDARD_STREAM
    rule = rule_options.rule_from(args)
    files.check_targets(args.file, output, args.report)
    job = compact_document(args, args.file, files.load(args.file), rule)
    in_json = args.json and output == files.STANDARD_STREAM
    if not (args.dry_run or in_json):
        files.write(output, job.document.render(job.outcome.rebuilt.items), like=args.file)
    return conclude(args, job, with_messages=in_json and not args.dry_run)


def compact_document(args: argparse.Namespace, name: str, document: Document, rule: rule_options.Rule) -> Job:
    if args.report == files.STANDARD_STREAM:
        raise InvalidOption("--report needs a file name")
    with files.naming(name, document):
        compaction = rule.read(document.items)
    for tool in sorted(set(args.protect_tools or ()) - {call.tool for call in compaction.calls}):
        say(f"jevcompact: warning: --protect-tools names {tool!r}, which no call uses")
    outcome = compaction.run(rule.client)
    if args.report:
        files.write(args.report, report.render(name, compaction, outcome), like=name)
    return Job(document, compaction, outcome)


def conclude(args: argparse.Namespace, job: Job, with_messages: bool = False, **more: Any) -> Exit:
    result = job.outcome.result
    summarise(result)
    if args.report:
        say(f"The report is in {args.report}")
    if args.json:
        data = (result if with_messages else replace(result, messages=[])).to_dict()
        if not with_messages:
            del data["messages"]
        print_json({**data, "format": job.compaction.transcript.format.name, **more})
    return Exit.OK if result.stats.fits else Exit.OVER_CEILING
