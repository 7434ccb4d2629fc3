"""The options that choose and tune a rule, shared by the commands."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..core.errors import InvalidOption
from ..core.options import BudgetOptions, CompactOptions
from ..formats import FORMATS
from ..jev.client import JevClient
from ..pipeline import Compaction

_EITHER = ("goal", "preserve_recent_messages")
_BUDGET = ("keep", "token_limit", "protect_tools")
_THRESHOLD = ("keep_threshold", "max_state_tokens", "max_request_tokens", "truncate_head_chars")
_JEV = ("model", "base_url", "timeout")


class Rule(NamedTuple):
    options: BudgetOptions | CompactOptions
    client: JevClient | None
    read: Callable[[Sequence[Any]], Compaction]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("either rule").add_argument
    add("--rule", choices=("budget", "threshold"), default="budget", help="budget (the default) works offline")
    add("--goal", metavar="TEXT", help="what the agent is working towards (default: the last three prompts)")
    add("--preserve-recent-messages", type=int, metavar="N", help="the newest messages, never touched (default: 6)")

    add = parser.add_argument_group("budget rule").add_argument
    add("--keep", type=float, metavar="SHARE", help="share of the old calls' characters that remains (default: 0.3)")
    add("--token-limit", type=int, metavar="N", help="change nothing up to N tokens; past that, end well under N")
    add("--protect-tools", type=_names, action="extend", metavar="NAME,...", help="keep these tools' calls whole")

    add = parser.add_argument_group("threshold rule").add_argument
    add("--keep-threshold", type=float, metavar="P", help="keep what Jev scores at least this (default: 0.5)")
    add("--max-state-tokens", type=int, metavar="N", help="size of the history that is sent (default: 25000)")
    add("--max-request-tokens", type=int, metavar="N", help="size of one request (default: 30000)")
    add("--truncate-head-chars", type=int, metavar="N", help="what stays of a dropped result (default: 300)")
    add_jev_arguments(parser)


def add_jev_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("Jev, with the key in TYPESAFE_API_KEY").add_argument
    add("--scorer", choices=("local", "jev"), help="jev lets Jev weigh the calls too (default: local, nothing is sent)")
    add("--model", metavar="NAME", help="default: TYPESAFE_DEFAULT_MODEL, or jev-latest")
    add("--base-url", metavar="URL", help="default: TYPESAFE_BASE_URL, or TypeSafe's own")
    add("--timeout", type=float, metavar="SECONDS", help="for each request (default: 10)")


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=list(FORMATS), metavar="NAME", help=f"{', '.join(FORMATS)} (default: by shape)"
    )
    parser.add_argument("--thinking", choices=("drop", "keep"), help="Anthropic thinking after an edit (default: drop)")


def rule_from(args: argparse.Namespace) -> Rule:
    options: BudgetOptions | CompactOptions
    if args.rule == "threshold":
        refuse(args, _BUDGET if args.scorer != "local" else ("scorer",), "to the threshold rule")
        options = CompactOptions(**_given(args, _EITHER + _THRESHOLD))
    else:
        refuse(args, _THRESHOLD, "without --rule threshold")
        options = BudgetOptions(**_given(args, _EITHER + _BUDGET))
    client = client_from(args, args.rule == "threshold")
    return Rule(options, client, partial(Compaction, options=options, **_given(args, ("format", "thinking"))))


def client_from(args: argparse.Namespace, needed: bool = False) -> JevClient | None:
    if needed or args.scorer == "jev":
        return JevClient(**_given(args, _JEV))
    refuse(args, _JEV, "without --scorer jev")
    return None


def refuse(args: argparse.Namespace, names: Sequence[str], when: str) -> None:
    for name in _given(args, names):
        raise InvalidOption(f"--{name.replace('_', '-')} does not apply {when}")


def _given(args: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]
