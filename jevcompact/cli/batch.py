"""`compact` for many conversations: in several files, or on the lines of one. A bad one does not stop the rest."""

from __future__ import annotations

import argparse
import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial

from ..archive.folder import FolderArchive
from ..core.errors import InputError, InvalidOption, JevFirewallError, JevTooLongError
from ..core.result import JSON_VERSION
from . import files, folders, job, rule_options
from .documents import Document, parse_line
from .fates import count_fates
from .rule_options import Rule
from .sources import Source, open_source
from .summary import counted, summarise
from .tally import Failure, Tally
from .terminal import Exit, explain, print_json, say, show_progress
from .workers import Workers, usable_cores

# What one input can cause. Any other error, such as a refused key or a full archive, would recur, and ends the run.
_BAD_INPUT = (InputError, RecursionError, JevFirewallError, JevTooLongError)
_CHUNK_CHARS = 250_000  # short lines go to a worker together

_Chunk = list[tuple[int, str]]  # lines, with their numbers


def compact_files(args: argparse.Namespace, rule: Rule) -> Exit:
    """Compact the files and folders that the user named into the output folder."""
    if files.STANDARD_STREAM in args.files:
        raise InvalidOption("standard input cannot go with other inputs or with an output folder")
    if not args.dry_run and args.output in (None, files.STANDARD_STREAM):
        raise InvalidOption("several files or a folder need an output folder: give -o DIR")
    batch = _Batch(args, rule)
    inputs = folders.find_inputs(args.files)
    targets: Sequence[str | None] = [None] * len(inputs)
    if not args.dry_run:
        targets = folders.targets_in(args.output, args.files, inputs)
        os.makedirs(args.output, mode=0o700, exist_ok=True)  # the inputs' folder may be all that kept them private
    with batch.workers:
        batch.run_files(list(zip(inputs, targets)))
    return batch.conclude()


def compact_lines(args: argparse.Namespace, rule: Rule, source: Source) -> Exit:
    """Compact each line of one input into the output file."""
    target = None if args.dry_run else args.output or files.STANDARD_STREAM
    if args.json and target == files.STANDARD_STREAM:
        raise InvalidOption("needs -o or --dry-run when each line is a conversation", "json")
    batch = _Batch(args, rule)
    with batch.workers:
        batch.run_lines(source, target)
    return batch.conclude()


class _Batch:
    """The main process's part: it hands out the work, and adds up the answers. A target of None is a dry run."""

    def __init__(self, args: argparse.Namespace, rule: Rule) -> None:
        rule_options.refuse(args, ("report", "advice", "advice_prompt"), "to more than one conversation")
        self.args = args
        self.rule = rule
        self.started = time.perf_counter()
        self.tally = Tally()
        # Jev's client has threads of its own, and more clients would only run into the account's rate limit.
        self.workers = Workers(1 if rule.client else args.jobs or usable_cores())

    def run_files(self, pairs: list[tuple[str, str | None]]) -> None:
        with_lines = []
        tallies = self.workers.map(partial(_compact_file, self.args, self.rule), pairs)
        for done, (pair, tally) in enumerate(zip(pairs, tallies), 1):
            if tally is None:
                with_lines.append(pair)
            else:
                self.tally.add(tally)
            self._show_progress(f"{done - len(with_lines):,} of {len(pairs):,} files")
        for name, target in with_lines:
            with _noting_failure(self.tally, name), open_source(name) as source:
                _make_folder_for(target)
                self.run_lines(source, target)

    def run_lines(self, source: Source, target: str | None) -> None:
        pieces = source.encoded(self._compacted_lines(source))
        if target is None:
            for _ in pieces:
                pass
        else:
            files.write_pieces(target, pieces, like=source.name)

    def _compacted_lines(self, source: Source) -> Iterator[str]:
        compact_chunk = partial(_compact_chunk, self.args, self.rule, source.name)
        for text, tally in self.workers.map(compact_chunk, _chunks(source.lines())):
            self.tally.add(tally)
            show_progress("")  # the output may go to the same terminal
            yield text
            share = source.share_read()
            self._show_progress("Reading a pipe" if share is None else f"{share:.0%} of this file")

    def _show_progress(self, place: str) -> None:
        show_progress(f"{place}: {self.tally.conversations:,} compacted, {len(self.tally.failures):,} failed")

    def conclude(self) -> Exit:
        args, tally = self.args, self.tally
        saved = args.archive and not args.dry_run and os.path.isdir(FolderArchive(args.archive).path)
        archive = FolderArchive(args.archive).path if saved else None
        show_progress("")
        if args.json:
            data = {"version": JSON_VERSION, "conversations": tally.conversations, "stats": dict(tally.counts)}
            data["failures"] = [asdict(failure) for failure in tally.failures]
            print_json({**data, "archive": archive} if archive else data)
        job.warn_of_unused_patterns(args, tally.tools)
        say(f"Compacted {counted(tally.conversations, 'conversation')}.")
        if tally.conversations:
            summarise(tally.counts, tally.fates, time.perf_counter() - self.started)
        if archive:
            say(f"The originals are in {archive}")
        if tally.failures:
            say(
                f"{counted(len(tally.failures), 'input')} failed. A bad file has no output; a bad line stays as it was."
            )
        for failure in tally.failures:
            say(f"jevcompact: {failure.message}")
        return min((failure.code for failure in tally.failures), default=Exit.OK)


def _chunks(lines: Iterable[str]) -> Iterator[_Chunk]:
    chunk: _Chunk = []
    chars = 0
    for number, line in enumerate(lines, 1):
        chunk.append((number, line))
        chars += len(line)
        if chars >= _CHUNK_CHARS:
            yield chunk
            chunk, chars = [], 0
    if chunk:
        yield chunk


# The workers' part.


def _compact_file(args: argparse.Namespace, rule: Rule, pair: tuple[str, str | None]) -> Tally | None:
    """None if each line is a conversation, since all the workers should share those."""
    name, target = pair
    tally = Tally()
    with _noting_failure(tally, name), open_source(name) as source:
        if source.has_conversation_lines():
            return None
        data, done = _compact(args, rule, files.load_bytes(name, source.read(), skip_dead_rows=True), name)
        if target is not None:
            _make_folder_for(target)
            files.write(target, data, like=name)
        tally.add(done)
    return tally


def _compact_chunk(args: argparse.Namespace, rule: Rule, name: str, chunk: _Chunk) -> tuple[str, Tally]:
    """A blank or bad line stays as it is, so that each line of the output has the number of its input."""
    tally = Tally()
    lines = dict(chunk)
    for number, line in chunk:
        if line.isspace():
            continue
        with _noting_failure(tally, name, number):
            with files.naming(files.shown(name, number)):
                document = parse_line(line)
            data, done = _compact(args, rule, document, name, number)
            lines[number] = data.decode()
            tally.add(done)
    return "".join(lines.values()), tally


def _compact(
    args: argparse.Namespace, rule: Rule, document: Document, name: str, line: int | None = None
) -> tuple[bytes, Tally]:
    place = files.shown(name, line)
    compaction = job.compaction_of(args, rule, place, document)
    job.warn_of_inherited_history(place, document, compaction)
    outcome = compaction.run(rule.client, archive=job.archive_from(args))
    stats = outcome.result.stats
    tally = Tally(fates=count_fates(compaction.calls, outcome.edits), tools={call.tool for call in compaction.calls})
    tally.count(stats)
    if not stats.fits:
        message = f"{place}: compacted, but still over the token limit, at {stats.tokens_after:,}"
        tally.failures.append(Failure(name, line, Exit.OVER_CEILING, message))
    return document.render(outcome.rebuilt.items), tally


@contextlib.contextmanager
def _noting_failure(tally: Tally, name: str, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except (*_BAD_INPUT, OSError) as error:
        code, message = explain(error)
        place = files.shown(name, line)
        if not message.startswith(f"{place}: "):
            message = f"{place}: {message}"
        tally.failures.append(Failure(name, line, code, message))


def _make_folder_for(target: str | None) -> None:
    if target is not None:
        os.makedirs(os.path.dirname(target), exist_ok=True)
