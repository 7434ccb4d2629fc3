"""Replay your own transcripts, and measure what survives of what the agent used later."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.errors import HistoryTooLarge, InvalidOption, InvalidTranscript
from ..core.options import BudgetOptions, CompactOptions
from ..core.result import JSON_VERSION
from ..core.text import plural, to_json
from ..formats.transcript import Transcript
from ..jev.asking import JevAsker
from ..jev.estimate import estimate_tokens
from ..jev.questions import Questions
from ..jev.scripted import ScriptedAsker
from . import files, replay, rule_options
from .replay import Case
from .scoring import Kept, Scores, average, by_rule, drop_oldest, mask_oldest, survival
from .terminal import Exit, print_json, say

DOLLARS_PER_MILLION_TOKENS = 0.042
_JEV_TOKENS_PER_REQUEST = 270
_COLUMNS = ("size", "names", "edits", "calls")

Options = Sequence["BudgetOptions | CompactOptions"]


class _AskOnce:
    """A case's questions are the same at every setting, so they are paid for once."""

    def __init__(self, asker: JevAsker) -> None:
        self.asker = asker
        self.replies: dict[str, Mapping[str, Any]] = {}

    def ask(self, state: dict[str, Any], questions: Questions) -> Mapping[str, Any]:
        key = to_json([state, questions])
        if key not in self.replies:
            self.replies[key] = self.asker.ask(state, questions)
        return self.replies[key]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "--keep", type=_shares, default=[0.2, 0.3, 0.5], metavar="SHARE,...", help="default: 0.2,0.3,0.5"
    )
    parser.add_argument("--keep-threshold", type=_shares, metavar="P,...", help="also try the threshold rule at these")
    parser.add_argument("--dry-run", action="store_true", help="stop after stating what Jev would cost")
    parser.add_argument("--json", action="store_true", help="print the table as JSON")
    rule_options.add_jev_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    client = rule_options.client_from(args)
    if client is None and (args.keep_threshold or args.dry_run):
        raise InvalidOption(
            f"{'--dry-run' if args.dry_run else '--keep-threshold'} does not apply without --scorer jev"
        )
    settings: Options = [
        *(BudgetOptions(keep=keep) for keep in args.keep),
        *(CompactOptions(keep_threshold=threshold) for threshold in args.keep_threshold or ()),
    ]
    cases = [case for name in _progress(args.files, "Reading file") for case in _cases_in(name)]
    if not cases:
        raise InvalidTranscript("these transcripts are too short: none uses, after a cut, what only its old calls held")
    if client:
        _state_cost(cases, settings)
    if args.dry_run:
        return Exit.OK

    scores: dict[tuple[str, str], list[Scores]] = {}
    for case in _progress(cases, "Replaying case"):
        for setting, method, kept in _trials(case, settings, _AskOnce(client) if client else None):
            scores.setdefault((setting, method), []).append(survival(case, kept))
    if args.keep_threshold and not any(method == "threshold rule" for _, method in scores):
        say("Every case is too long for the threshold rule.")
    rows = [{"setting": key[0], "method": key[1], "cases": len(each), **average(each)} for key, each in scores.items()]
    names, edits = sum(len(case.names) for case in cases), sum(len(case.edits) for case in cases)
    if args.json:
        print_json({"version": JSON_VERSION, "cases": len(cases), "names": names, "edits": edits, "rows": rows})
    else:
        print(f"{plural(len(cases), 'case')}; after the cuts the agent used {plural(names, 'name')}", end=" ")
        print(f"and made {plural(edits, 'edit')} that only old calls could supply.")
        _print_table(rows)
    return Exit.OK


def _cases_in(name: str) -> Iterator[Case]:
    document = files.load(name)
    with files.naming(name, document):
        return replay.cases(Transcript(document.items).entries)


def _trials(case: Case, settings: Options, jev: JevAsker | None) -> Iterator[tuple[str, str, Kept]]:
    for options in settings:
        if isinstance(options, BudgetOptions):
            setting, ours = f"keep {options.keep:g}", by_rule(case, options)
            yield setting, "budget rule", ours
            if jev:
                yield setting, "budget rule with Jev", by_rule(case, options, jev)
        else:
            try:
                setting, ours = f"threshold {options.keep_threshold:g}", by_rule(case, options, jev)
            except HistoryTooLarge:
                continue  # the table says for how many cases each setting stands
            yield setting, "threshold rule", ours
        yield setting, "drop oldest", drop_oldest(case, ours.size)
        yield setting, "mask oldest", mask_oldest(case, ours.size)


def _state_cost(cases: Sequence[Case], settings: Options) -> None:
    tokens = requests = 0
    for case in _progress(cases, "Estimating case"):
        rehearsal = _AskOnce(ScriptedAsker())
        list(_trials(case, settings, rehearsal))
        requests += len(rehearsal.replies)
        tokens += sum(_JEV_TOKENS_PER_REQUEST + estimate_tokens(request) for request in rehearsal.replies)
    dollars = tokens * DOLLARS_PER_MILLION_TOKENS / 1e6
    say(f"Jev's estimated cost: {plural(requests, 'request')}, {tokens:,} tokens, ${dollars:.4f} at TypeSafe's price.")


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    setting = None
    for row in rows:
        if row["setting"] != setting:
            setting = row["setting"]
            heading = f"{setting}, {plural(row['cases'], 'case')}"
            print(f"\n{heading:28}" + "".join(f"{column:>7}" for column in _COLUMNS))
        shares = (f"{row[column]:7.3f}" if column in row else f"{'-':>7}" for column in _COLUMNS)
        print(f"  {row['method']:26}" + "".join(shares))


def _progress(items: Sequence[Any], doing: str) -> Iterator[Any]:
    for count, item in enumerate(items, 1):
        if sys.stderr.isatty():
            print(f"{doing} {count} of {len(items)}", end="\r", file=sys.stderr, flush=True)
        yield item
        if sys.stderr.isatty():
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def _shares(text: str) -> list[float]:
    try:
        return list(dict.fromkeys(float(part) for part in text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers with commas between them, not {text!r}") from None
