"""Measure, on your own transcripts, what compaction costs and what it keeps of what the agent needed later."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..core.errors import InputError, InvalidOption, InvalidTranscript, LimitExceeded
from ..core.limits import MAX_SIZE, TOO_BIG
from ..core.model import Message
from ..core.options import CompactOptions, check_count, check_number
from ..core.text import plural, to_json
from ..jev.estimate import estimate_tokens
from ..jev.scripted import ScriptedAsker
from . import files, rule_options
from .documents import Document, parse_line
from .evaluation.cases import Case, cut_cases
from .evaluation.labels import labelled_case, parse_labels
from .evaluation.loop import LEAST_LENGTH, Comparison
from .evaluation.scores import THRESHOLD, Setting, score
from .evaluation.sessions import as_plain, stretches_of
from .evaluation.tables import print_cases, print_loop
from .folders import find_inputs
from .sources import open_source
from .terminal import Exit, say, show_progress, warn

DOLLARS_PER_MILLION_TOKENS = 0.042
_JEV_TOKENS_PER_REQUEST = 270
_SHARES = (0.2, 0.3, 0.5)

_Item = TypeVar("_Item")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="transcripts, or folders of them; with --labels, their one folder")
    add("--token-limit", type=int, metavar="N", help="replay each session as a loop under N tokens")
    add("--json", action="store_true", help="print the table as JSON")

    add = parser.add_argument_group("one compaction, without --token-limit").add_argument
    add("--labels", metavar="FILE", help="score the needs in this labels file, instead of edits and names")
    add("--keep", type=_shares, metavar="SHARE,...", help=f"default: {','.join(map(str, _SHARES))}")
    add("--keep-threshold", type=_shares, metavar="P,...", help="also try the threshold rule at these")
    add("--dry-run", action="store_true", help="stop after stating what Jev would cost")
    rule_options.add_jev_arguments(parser)


def run(args: argparse.Namespace) -> Exit:
    if args.token_limit is None:
        _evaluate_cases(args)
    else:
        _evaluate_loop(args)
    return Exit.OK


def _evaluate_loop(args: argparse.Namespace) -> None:
    others = ("labels", "keep", "keep_threshold", "dry_run", "scorer", "model", "base_url", "timeout")
    rule_options.refuse(args, others, "with --token-limit")
    check_count("token_limit", args.token_limit, 1)
    comparison = Comparison(args.token_limit)
    for session in sessions_in(args.files):
        comparison.add(session)
    if not comparison.longest:
        raise InvalidTranscript("there are no messages to replay")
    if not comparison.sessions:
        raise InvalidTranscript(
            f"no session is long enough: a replay needs {LEAST_LENGTH} times the limit of {args.token_limit:,} tokens, "
            f"and the longest has {comparison.longest:,}. Try --token-limit {max(comparison.longest // 2, 1)}"
        )
    print_loop(comparison, args.json)


def _evaluate_cases(args: argparse.Namespace) -> None:
    client = rule_options.client_from(args)
    if client is None:
        rule_options.refuse(args, ("dry_run", "keep_threshold"), "without --scorer jev")
    settings: list[Setting] = list(args.keep or _SHARES)
    for share in settings:
        check_number("keep", share, 0, 1)
    settings += [CompactOptions(keep_threshold=threshold) for threshold in args.keep_threshold or ()]

    if args.labels is None:
        cases = [case for session in _read_each(args.files, as_plain) for case in cut_cases(session)]
    elif len(args.files) == 1 and Path(args.files[0]).is_dir():
        cases = labelled_cases(args.labels, args.files[0])
    else:
        raise InvalidOption("with --labels, give the one folder that the labels' paths start from")
    if not cases:
        raise InvalidTranscript("these transcripts are too short: none uses, after a cut, what only its old calls held")

    if client is not None:
        rehearsal = ScriptedAsker()
        score(_progress(cases, "Estimating case"), settings, rehearsal)
        _state_cost(rehearsal)
    if args.dry_run:
        return
    tables = score(_progress(cases, "Replaying case"), settings, client)
    if args.keep_threshold and not any(THRESHOLD in table.scores for table in tables.values()):
        say("Every case is too long for the threshold rule.")
    print_cases(cases, tables, args.json)


def sessions_in(names: Sequence[str]) -> Iterator[list[Message]]:
    """The sessions in these files and folders. Where the client compacted a log, a new session starts."""
    for stretches in _read_each(names, stretches_of):
        yield from filter(None, stretches)


def labelled_cases(labels_file: str | Path, folder: str | Path) -> list[Case]:
    """A case for each line of a labels file, in order. The lines name transcripts under `folder`."""
    try:
        data = files.read(str(labels_file))
        labels = parse_labels(data.decode(json.detect_encoding(data)))
        cases = []
        for label in _progress(labels, "Reading file"):
            name = str(Path(folder, label.file))
            document = load(name)
            with files.naming(name, document):
                stretches = stretches_of(document.items)
            cases.append(labelled_case(label, stretches))
    except (InputError, UnicodeError) as error:
        raise InputError(f"{labels_file}: {error}") from None
    return cases


def _read_each(names: Sequence[str], convert: Callable[[list[Any]], _Item]) -> Iterator[_Item]:
    """A folder may hold other JSON too, so only a file that was named has to be a transcript."""
    for file in _progress(find_inputs(names), "File"):
        try:
            yield from _read(file, convert)
        except InvalidTranscript as error:
            if file in names:
                raise
            warn(f"skipped {error}")


def _read(name: str, convert: Callable[[list[Any]], _Item]) -> Iterator[_Item]:
    for place, document in _documents(name):
        with files.naming(place, document):
            converted = convert(document.items)
        yield converted


def _documents(name: str) -> Iterator[tuple[str, Document]]:
    """The transcript in a file, or the one on each of its lines, with what an error should call it."""
    if name.endswith(".xz"):
        yield name, load(name)
        return
    with open_source(name) as source:
        if not source.has_conversation_lines():
            yield name, files.load_bytes(name, source.read())
            return
        for number, line in enumerate(source.lines(), 1):
            if not line.isspace():
                place = files.shown(name, number)
                with files.naming(place):
                    document = parse_line(line)
                yield place, document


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


def _state_cost(rehearsal: ScriptedAsker) -> None:
    tokens = sum(_JEV_TOKENS_PER_REQUEST + estimate_tokens(to_json(request)) for request in rehearsal.requests)
    dollars = tokens * DOLLARS_PER_MILLION_TOKENS / 1e6
    requests = plural(len(rehearsal.requests), "request")
    say(f"Jev's estimated cost: {requests}, {tokens:,} tokens, ${dollars:.4f} at TypeSafe's price.")


def _progress(items: Sequence[_Item], doing: str) -> Iterator[_Item]:
    for count, item in enumerate(items, 1):
        show_progress(f"{doing} {count} of {len(items)}")
        yield item
    show_progress("")


def _shares(text: str) -> list[float]:
    try:
        return list(dict.fromkeys(float(part) for part in text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers with commas between them, not {text!r}") from None
