"""Compact the bundled example, and write a page that shows what was kept."""

from __future__ import annotations

import argparse

from . import compact, rule_options
from .documents import parse
from .report import asset
from .terminal import Exit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", default="jevcompact-demo.html", metavar="FILE.html", help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print the decisions and stats as JSON")
    rule_options.add_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    document = parse(asset("example.json"))
    return compact.conclude(
        args, compact.compact_document(args, "example.json", document, rule_options.rule_from(args))
    )
