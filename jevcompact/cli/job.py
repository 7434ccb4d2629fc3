"""The steps that `compact`, `session` and `demo` share: compact one document, and tell the user how it went."""

from __future__ import annotations

import argparse
import json
from collections import ChainMap
from collections.abc import Collection, MutableMapping
from dataclasses import asdict, replace
from typing import Any

from ..archive.folder import FolderArchive
from ..core.errors import InvalidAdvice, InvalidOption
from ..core.pairing import is_protected
from ..formats.base import Thinking
from ..formats.thinking import thinking_for_request
from ..pipeline import Compaction, Outcome
from . import files, rule_options
from .documents import Document
from .fates import count_fates
from .summary import summarise
from .terminal import Exit, print_text, say, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dry-run", action="store_true", help="decide and report, but write no transcript and no archive")
    add("--json", action="store_true", help="print the decisions and stats as JSON")
    add("--report", metavar="FILE.html", help="also write a page that shows what was kept")
    add = parser.add_argument_group("advice from the agent's own model, for the budget rule").add_argument
    add("--advice-prompt", action="store_true", help="only print the prompt that asks the model what it still needs")
    add("--advice", metavar="FILE", help="the model's reply to that prompt; - is standard input")
    rule_options.add_arguments(parser)


def check_arguments(args: argparse.Namespace) -> rule_options.Rule:
    """Refuse wrong options before any file is read."""
    if args.report == files.STANDARD_STREAM:
        raise InvalidOption("--report needs a file name")
    for option, value in rule_options.given(args, ("output", "report", "archive", "advice")).items():
        if not value:  # such as a shell variable that was never set
            raise InvalidOption("is empty", option)
    if getattr(args, "advice_prompt", False):
        options = ("output", "dry_run", "json", "report", "advice")
        rule_options.refuse(args, options, "with --advice-prompt, which only prints the prompt")
    return rule_options.rule_from(args)


def compaction_of(args: argparse.Namespace, rule: rule_options.Rule, name: str, document: Document) -> Compaction:
    thinking: Thinking = getattr(args, "thinking", None) or "auto"
    if thinking == "auto":
        thinking = thinking_for_request(document.envelope)
    with files.naming(name, document):
        return Compaction(document.items, rule.options, getattr(args, "format", None), thinking)


def archive_from(args: argparse.Namespace) -> MutableMapping[str, str] | None:
    if args.archive is None:
        return None
    if args.dry_run:
        return ChainMap({}, FolderArchive(args.archive))  # the same decisions, and nothing written
    return FolderArchive(args.archive)


def warn_of_unused_patterns(args: argparse.Namespace, tools: Collection[str]) -> None:
    for pattern in args.protect_tools or ():
        if not any(is_protected(tool, [pattern]) for tool in tools):
            warn(f"--protect-tools names {pattern!r}, which no call uses")


def warn_of_inherited_history(name: str, document: Document, compaction: Compaction) -> None:
    if compaction.transcript.format.name != "codex":
        return
    from .clients.codex import continues_another_log  # slow to import

    if continues_another_log(document.items):
        warn(
            f"{files.shown(name)} goes on from a fork or a rewind. Its earlier history is in another file, "
            "and is neither counted nor compacted; `jevcompact session` takes all of it"
        )


class Job:
    """A document that has been read, and the rule to compact it by. `name` is that of its file."""

    def __init__(self, args: argparse.Namespace, rule: rule_options.Rule, name: str, document: Document) -> None:
        self.args = args
        self.rule = rule
        self.name = name
        self.document = document
        self.compaction = compaction_of(args, rule, name, document)
        warn_of_unused_patterns(args, {call.tool for call in self.compaction.calls})

    def print_advice_prompt(self, archive: MutableMapping[str, str] | None = None) -> Exit:
        prompt = self.compaction.advice_prompt(archive)
        if prompt:
            print_text(prompt)
        else:
            say("No call would be removed, so there is nothing to ask.")
        return Exit.OK

    def run(self, archive: MutableMapping[str, str] | None = None) -> Outcome:
        """Compact, with the advice in `--advice` if there is any."""
        name = getattr(self.args, "advice", None)
        if name is None:
            return self.compaction.run(self.rule.client, archive=archive)
        reply = files.read(name)
        try:
            return self.compaction.run(self.rule.client, reply.decode(json.detect_encoding(reply)), archive)
        except (InvalidAdvice, UnicodeDecodeError) as error:
            raise InvalidAdvice(f"{files.shown(name)}: {error}") from None

    def write_report(self, outcome: Outcome, archive: str | None = None) -> None:
        if self.args.report:
            from . import report  # slow to import

            files.write(self.args.report, report.render(self.name, self.compaction, outcome, archive), like=self.name)

    def conclude(self, outcome: Outcome, archive: str | None = None, with_messages: bool = False, **more: Any) -> Exit:
        """Print the JSON, with `more` in it, if it was asked for, and then the summary."""
        result = outcome.result
        if self.args.json:
            data = (result if with_messages else replace(result, messages=[])).to_dict()
            if not with_messages:
                del data["messages"]
            data.update(format=self.compaction.transcript.format.name, **more)
            if archive:
                data["archive"] = archive
            print_text(self.document.codec.dumps(data, indent="  ", ensure_ascii=True))
        stats = result.stats
        summarise(asdict(stats), count_fates(self.compaction.calls, outcome.edits), stats.ms / 1000)
        if not stats.fits:
            say(f"Still over the token limit: text, pinned and protected content alone take {stats.floor_tokens:,}.")
        if archive:
            say(f"The originals are in {archive}")
        if self.args.report:
            say(f"The report is in {self.args.report}")
        return Exit.OK if result.stats.fits else Exit.OVER_CEILING
