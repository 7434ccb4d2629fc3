"""Compact the bundled example with a model's advice on it, and write a page that shows what was kept."""

from __future__ import annotations

import argparse
import pkgutil
import tempfile

from ..archive.folder import FolderArchive
from . import job, rule_options
from .documents import parse
from .terminal import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", default="jevcompact-demo.html", metavar="FILE.html", help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print the decisions and stats as JSON")
    rule_options.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    rule = job.check_arguments(args)
    work = job.Job(args, rule, "example.json", parse(_asset("example.json")))
    archive = FolderArchive(tempfile.mkdtemp(prefix="jevcompact-demo-"))
    advice = _asset("example.advice.json").decode() if args.rule == "budget" else None
    outcome = work.compaction.run(rule.client, advice, archive)
    work.write_report(outcome, archive.path)
    return work.conclude(outcome, archive.path)


def _asset(name: str) -> bytes:
    return pkgutil.get_data(__package__, f"assets/{name}") or b""  # which reads from a zip too
