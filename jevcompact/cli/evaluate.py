"""Measure, on your own transcripts, what survives of what the agent needed later."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from ..core.errors import InputError, InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_SIZE, TOO_BIG
from ..core.options import BudgetOptions, CompactOptions
from ..core.result import JSON_VERSION
from ..core.text import plural, to_json
from ..evaluation import Case, Row, labelled_case, needs_table, parse_labels, replay_cases, replay_table
from ..evaluation.scores import KIND
from ..evaluation.tables import THRESHOLD
from ..jev.estimate import estimate_tokens
from ..jev.scripted import ScriptedAsker
from . import files, rule_options
from .documents import Document
from .terminal import Exit, print_json, print_text, printable, say

DOLLARS_PER_MILLION_TOKENS = 0.042
_JEV_TOKENS_PER_REQUEST = 270

# Each column, with what it shows and what it does not.
_REPLAY_COLUMNS = {
    "edits": ("Later edits whose quoted lines all survive.", "It misses what the agent had to know but never quoted."),
    "names": (
        "Identifiers, file names and ids that were used later and survive.",
        "It flatters scattered lines: a name counts even if nothing around it makes sense.",
    ),
    "calls": ("Old calls that are still there.", "It does not show how much of each is left."),
    "size": ("What remains of the old calls' characters, notes included.", "It is not a count of tokens."),
}
_NEEDS_COLUMNS = {
    "needs": (
        "Labelled facts whose evidence all survives. Output over the size loses credit in proportion.",
        "It misses what was not labelled, and does not show that a model would find the fact.",
    ),
    "critical": (
        "The same for the needs that are marked critical; then for each kind of need.",
        "It does not show how few needs a column may rest on.",
    ),
    "size": _REPLAY_COLUMNS["size"],
}
_CAVEAT = "No column measures success at the task, or counts what the agent could recall from an archive."

_Item = TypeVar("_Item")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="transcripts; with --labels, the one folder that holds them")
    add("--labels", metavar="FILE", help="score the needs in this labels file, instead of edits and names")
    add("--keep", type=_shares, default="0.2,0.3,0.5", metavar="SHARE,...", help="default: %(default)s")
    add("--keep-threshold", type=_shares, metavar="P,...", help="also try the threshold rule at these")
    add("--dry-run", action="store_true", help="stop after stating what Jev would cost")
    add("--json", action="store_true", help="print the table as JSON")
    rule_options.add_jev_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    client = rule_options.client_from(args)
    if client is None and args.dry_run:
        raise InvalidOption("--dry-run does not apply without --scorer jev")
    if client is None and args.keep_threshold:
        raise InvalidOption("--keep-threshold does not apply without --scorer jev")
    settings: list[BudgetOptions | CompactOptions] = [BudgetOptions(keep=keep) for keep in args.keep]
    settings += [CompactOptions(keep_threshold=threshold) for threshold in args.keep_threshold or ()]

    if args.labels is None:
        cases, table = _replayed_cases(args.files), replay_table
    elif len(args.files) == 1 and Path(args.files[0]).is_dir():
        cases, table = labelled_cases(args.labels, args.files[0]), needs_table
    else:
        raise InvalidOption("with --labels, give the one folder that the labels' paths start from")

    if client is not None:
        rehearsal = ScriptedAsker()
        table(_progress(cases, "Estimating case"), settings, rehearsal)
        _state_cost(rehearsal)
    if args.dry_run:
        return Exit.OK

    rows = table(_progress(cases, "Replaying case"), settings, client)
    if args.keep_threshold and not any(row.method == THRESHOLD for row in rows):
        say("Every case is too long for the threshold rule.")
    _print_results(cases, rows, labelled=args.labels is not None, as_json=args.json)
    return Exit.OK


def labelled_cases(labels_file: str | Path, folder: str | Path) -> list[Case]:
    """A case for each line of a labels file, in order. The lines name transcripts under `folder`."""
    try:
        data = files.read(str(labels_file))
        labels = parse_labels(data.decode(json.detect_encoding(data)))
        cases = []
        for label in _progress(labels, "Reading file"):
            document = load(str(Path(folder, label.file)))
            cases.append(labelled_case(label, document.items))
    except (InputError, UnicodeError) as error:
        raise InputError(f"{labels_file}: {error}") from None
    return cases


def load(name: str) -> Document:
    """A transcript. Collections of them are large, so a name that ends in `.xz` is unpacked."""
    if not name.endswith(".xz"):
        return files.load(name)
    import lzma  # some builds of Python lack it

    with files.naming(name):
        try:
            with lzma.open(name) as file:
                data = file.read(MAX_SIZE + 1)
        except (lzma.LZMAError, EOFError) as error:
            raise InvalidTranscript(f"not a whole xz file: {error}") from None
        if len(data) > MAX_SIZE:
            raise LimitExceeded(TOO_BIG)
    return files.load_bytes(name, data)


def _replayed_cases(names: Sequence[str]) -> list[Case]:
    cases = []
    for name in _progress(names, "Reading file"):
        document = load(name)
        with files.naming(name, document):
            cases += replay_cases(document.items)
    if not cases:
        raise InvalidTranscript("these transcripts are too short: none uses, after a cut, what only its old calls held")
    return cases


def _state_cost(rehearsal: ScriptedAsker) -> None:
    tokens = sum(_JEV_TOKENS_PER_REQUEST + estimate_tokens(to_json(request)) for request in rehearsal.requests)
    dollars = tokens * DOLLARS_PER_MILLION_TOKENS / 1e6
    requests = plural(len(rehearsal.requests), "request")
    say(f"Jev's estimated cost: {requests}, {tokens:,} tokens, ${dollars:.4f} at TypeSafe's price.")


def _print_results(cases: Sequence[Case], rows: Sequence[Row], labelled: bool, as_json: bool) -> None:
    counts = {"cases": len(cases)}
    if labelled:
        columns = _NEEDS_COLUMNS
        counts["needs"] = sum(len(case.needs) for case in cases)
        found = f"with {plural(counts['needs'], 'labelled need')}"
    else:
        columns = _REPLAY_COLUMNS
        counts["edits"] = sum(len(case.edits) for case in cases)
        counts["names"] = sum(len(case.names) for case in cases)
        found = f"with {plural(counts['edits'], 'later edit')} and {plural(counts['names'], 'name')}"
        found += " that only old calls could supply"

    if as_json:
        flat_rows = [{"setting": row.setting, "method": row.method, "cases": row.cases, **row.scores} for row in rows]
        print_json({"version": JSON_VERSION, **counts, "rows": flat_rows})
        return
    kinds = sorted({column for row in rows for column in row.scores if column.startswith(KIND)})
    *measures, size = columns
    lines = [f"{plural(len(cases), 'case')}, {found}.", *_table_lines(rows, [*measures, *kinds, size]), ""]
    for column, (shows, does_not_show) in columns.items():
        lines += [f"{column:10}{shows}", f"{'':10}{does_not_show}"]
    print_text("\n".join([*lines, _CAVEAT]))


def _table_lines(rows: Sequence[Row], columns: Sequence[str]) -> Iterator[str]:
    headings = [printable(column.removeprefix(KIND)).rjust(5) for column in columns]
    method_width = max(len(row.method) for row in rows)
    for (setting, cases), group in groupby(rows, key=lambda row: (row.setting, row.cases)):
        yield ""
        yield f"{setting}, {plural(cases, 'case')}"
        yield "  ".join(["", " " * method_width, *headings])
        for row in group:
            cells = []
            for column, heading in zip(columns, headings):
                cell = f"{row.scores[column]:.3f}" if column in row.scores else "-"
                cells.append(cell.rjust(len(heading)))
            yield "  ".join(["", row.method.ljust(method_width), *cells])


def _progress(items: Sequence[_Item], doing: str) -> Iterator[_Item]:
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
