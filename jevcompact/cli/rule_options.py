"""The options that choose and tune a rule, shared by the commands.

An option that is not given is None here, so that the library's default applies, and so that one which does not
apply can be refused.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from ..core.errors import InvalidOption
from ..core.options import BudgetOptions, CompactOptions
from ..formats import FORMATS
from .terminal import flag

if TYPE_CHECKING:
    from ..jev.client import JevClient

_BUDGET = {field.name for field in fields(BudgetOptions)}
_THRESHOLD = {field.name for field in fields(CompactOptions)}
_JEV = ("model", "base_url", "timeout")


@dataclass(frozen=True)
class Rule:
    """The type of `options` says which rule it is. `client` is None unless Jev is to be asked."""

    options: BudgetOptions | CompactOptions
    client: JevClient | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("either rule").add_argument
    add("--rule", choices=("budget", "threshold"), default="budget", help="budget (the default) works offline")
    add("--goal", metavar="TEXT", help="what the agent is working towards (default: the newest prompts)")
    add(
        "--preserve-recent-messages",
        type=int,
        metavar="N",
        help=f"the newest messages, never touched (default: {BudgetOptions.preserve_recent_messages})",
    )
    add(
        "--protect-tools",
        type=_patterns,
        action="extend",
        metavar="PATTERN,...",
        help="keep these tools' calls whole, such as 'Read,mcp__billing__*'",
    )

    add = parser.add_argument_group("budget rule").add_argument
    add(
        "--keep",
        type=float,
        metavar="SHARE",
        help="share of the old calls' characters that may stay (default: 0.3, or no cap with --token-limit)",
    )
    add("--token-limit", type=int, metavar="N", help="change nothing up to N tokens; past that, end near half of N")

    add = parser.add_argument_group("threshold rule").add_argument
    for option, kind, metavar, meaning in (
        ("keep_threshold", float, "P", "keep what Jev scores at least this"),
        ("max_state_tokens", int, "N", "size of the history that is sent"),
        ("max_request_tokens", int, "N", "size of one request"),
        ("truncate_head_chars", int, "N", "what stays of a truncated result"),
    ):
        add(flag(option), type=kind, metavar=metavar, help=f"{meaning} (default: {getattr(CompactOptions, option)})")
    add_jev_arguments(parser)


def add_jev_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("Jev, with the key in TYPESAFE_API_KEY").add_argument
    add("--scorer", choices=("local", "jev"), help="jev lets Jev weigh the calls too (default: local, nothing is sent)")
    add("--model", metavar="NAME", help="default: TYPESAFE_DEFAULT_MODEL, or the newest")
    add("--base-url", metavar="URL", help="default: TYPESAFE_BASE_URL, or TypeSafe's own")
    add("--timeout", type=float, metavar="SECONDS", help="for each request")


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=list(FORMATS), metavar="NAME", help=f"{', '.join(FORMATS)} (default: by shape)")
    add(
        "--thinking",
        choices=("auto", "drop", "keep"),
        help="signed thinking after an edit (default: auto, which goes by the model and the signer)",
    )


def rule_from(args: argparse.Namespace) -> Rule:
    """The rule that the options ask for. Raises `InvalidOption` for one that is wrong or does not apply."""
    if args.rule == "budget":
        refuse(args, sorted(_THRESHOLD - _BUDGET), "without --rule threshold")
        return Rule(BudgetOptions(**given(args, sorted(_BUDGET))), client_from(args))
    refuse(args, [*sorted(_BUDGET - _THRESHOLD), "advice", "advice_prompt"], "to the threshold rule")
    if args.scorer == "local":
        raise InvalidOption("--scorer local does not apply to the threshold rule, which always asks Jev")
    return Rule(CompactOptions(**given(args, sorted(_THRESHOLD))), client_from(args, needed=True))


def client_from(args: argparse.Namespace, needed: bool = False) -> JevClient | None:
    """A client of Jev, if the rule or `--scorer` needs one."""
    if not needed and args.scorer != "jev":
        refuse(args, _JEV, "without --scorer jev")
        return None
    from ..jev.client import JevClient  # these are slow to import, and most runs are offline
    from .retries import show_retries

    show_retries()
    return JevClient(**given(args, _JEV))


def given(args: argparse.Namespace, options: Sequence[str]) -> dict[str, Any]:
    """Those of the options that the user gave, with their values."""
    values = {option: getattr(args, option, None) for option in options}
    return {option: value for option, value in values.items() if value is not None and value is not False}


def refuse(args: argparse.Namespace, options: Sequence[str], when: str) -> None:
    """Raise `InvalidOption` if any of the options was given."""
    for option in given(args, options):
        raise InvalidOption(f"does not apply {when}", option)


def _patterns(text: str) -> list[str]:
    return [pattern.strip() for pattern in text.split(",") if pattern.strip()]
