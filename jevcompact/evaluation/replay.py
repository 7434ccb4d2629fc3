"""Replay: cut a transcript in the middle, and read off what the agent went on to use from before the cut."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..core.model import Message
from ..core.text import flatten
from .cases import Case, as_plain, call_text, unlabelled_case
from .names import names_in
from .quotes import LineFinder, quoted_lines

_CALLS_BEFORE_FIRST_CUT = 25
_FEWEST_CALLS_AFTER_CUT = 10
_MOST_CALLS_AFTER_CUT = 30
_SMALLEST_CASE = 10_000  # characters in old calls; nobody compacts less


def replay_cases(messages: Sequence[Any], growth: float = 2.0) -> list[Case]:
    """The cases of a transcript in any format. Each cut has `growth` times as many calls before it as the last.

    The labels hold only what old calls alone could supply, since the rest survives any compaction.
    """
    plain = as_plain(messages)
    cases = []
    for cut in _cuts(plain, growth):
        case = unlabelled_case(plain[:cut])
        if case.size < _SMALLEST_CASE:
            continue
        future = _next_messages(plain[cut:])
        old_text = "\n".join(map(call_text, case.old))
        edits = _later_edits(future, old_text, case.fixed_text)
        names = _later_names(future, old_text, case.fixed_text)
        if edits or names:
            cases.append(replace(case, edits=edits, names=frozenset(names)))
    return cases


def _cuts(messages: Sequence[Message], growth: float) -> Iterator[int]:
    """How many messages stand before each cut. No cut parts a use from its result."""
    total = sum(len(message.tool_uses) for message in messages)
    fewest_after = min(_FEWEST_CALLS_AFTER_CUT, total / 3)
    due = min(_CALLS_BEFORE_FIRST_CUT, total / 2)
    uses = results = 0
    for cut, message in enumerate(messages, 1):
        uses += len(message.tool_uses)
        results += len(message.tool_results)
        if uses >= max(due, 1) and uses == results and total - uses >= fewest_after:
            due = uses * growth
            yield cut


def _next_messages(future: Sequence[Message]) -> Sequence[Message]:
    calls = 0
    for count, message in enumerate(future, 1):
        calls += len(message.tool_uses)
        if calls >= _MOST_CALLS_AFTER_CUT:
            return future[:count]
    return future


def _later_edits(future: Sequence[Message], old_text: str, fixed_text: str) -> list[list[str]]:
    """For each edit that depended on the old calls, the lines that only they held."""
    quotes_by_message = [_quotes_in(message) for message in future]
    finder = LineFinder(quote for quotes in quotes_by_message for quote in quotes)
    in_old_calls = finder.found_in(old_text)
    in_view = finder.found_in(fixed_text)
    edits = []
    for message, quotes in zip(future, quotes_by_message):
        for quote in quotes:
            needed = [line for line in quote if line not in in_view]
            if needed and in_old_calls.issuperset(needed):
                edits.append(needed)
        in_view |= finder.found_in(_text_of(message))
    return edits


def _later_names(future: Sequence[Message], old_text: str, fixed_text: str) -> set[str]:
    """The names that the agent wrote while only the old calls held them."""
    only_in_old_calls = names_in(old_text) - names_in(fixed_text)
    used = set()
    for message in future:
        mentioned = names_in(_text_of(message)) & only_in_old_calls
        if message.role == "assistant":
            used |= mentioned
        only_in_old_calls -= mentioned
    return used


def _quotes_in(message: Message) -> list[list[str]]:
    return [quote for use in message.tool_uses for quote in quoted_lines(use.input)]


def _text_of(message: Message) -> str:
    arguments = [flatten(use.input) for use in message.tool_uses]
    results = [result.text for result in message.tool_results]
    return "\n".join([message.text, *arguments, *results])
