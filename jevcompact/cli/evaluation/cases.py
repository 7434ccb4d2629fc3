"""A case: the past of a transcript up to a cut, and what the agent later needed from its old calls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.model import Message, ToolCall
from ...core.options import BudgetOptions
from ...core.sizes import call_size
from ...core.text import flatten
from ...pipeline import Compaction
from .copied import names_in, quotes_in
from .sessions import text_of

_CALLS_BEFORE_FIRST_CUT = 25
_FEWEST_CALLS_AFTER_CUT = 10
_MOST_CALLS_AFTER_CUT = 30
_SMALLEST_CASE = 10_000  # characters in old calls; nobody compacts less


@dataclass(frozen=True)
class Need:
    """A fact that the agent needed after the cut. It survives if every piece of its evidence does."""

    evidence: Sequence[str]
    kind: str = ""
    critical: bool = False


@dataclass(frozen=True)
class Case:
    """A past to compact. `cut_cases` fills in `edits` and `names`; a labels file fills in the fields after them."""

    past: list[Message]
    old: list[ToolCall]  # the calls that are not pinned
    size: int  # of the old calls, of which each method may keep a share
    fixed_text: str  # what no compaction touches: all that was said, and the pinned calls
    edits: Sequence[Sequence[str]] = ()  # for each later edit, the lines that it quoted
    names: frozenset[str] = frozenset()
    needs: Sequence[Need] = ()
    advice: str | None = None  # a model's recorded reply to the advice prompt
    answers: Mapping[str, float] = field(default_factory=dict)  # an asker's recorded answers, by call id


def unlabelled_case(past: list[Message]) -> Case:
    """Sort a past into what a compaction may touch and what it may not."""
    old = []
    fixed = [message.text for message in past]
    for call in Compaction(past, BudgetOptions()).calls:
        if call.pinned:
            fixed.append(call_text(call))
        else:
            old.append(call)
    return Case(past, old, sum(map(call_size, old)), "\n".join(fixed))


def call_text(call: ToolCall) -> str:
    """A call's arguments and result, as one text to search."""
    return f"{flatten(call.input)}\n{call.output.text}"


def cut_cases(session: list[Message]) -> Iterator[Case]:
    """A session's cases, with the later edits and names that only their old calls could supply."""
    for cut in _cuts(session):
        case = unlabelled_case(session[:cut])
        if case.size < _SMALLEST_CASE:
            continue
        future = _next_messages(session[cut:])
        old_text = "\n".join(map(call_text, case.old))
        edits = _later_edits(future, old_text, case.fixed_text)
        names = _later_names(future, old_text, case.fixed_text)
        if edits or names:
            yield replace(case, edits=edits, names=frozenset(names))


def _cuts(messages: Sequence[Message]) -> Iterator[int]:
    """How many messages stand before each cut: twice as many calls as before the last. None parts a call."""
    total = sum(len(message.tool_uses) for message in messages)
    fewest_after = min(_FEWEST_CALLS_AFTER_CUT, total / 3)
    due = min(_CALLS_BEFORE_FIRST_CUT, total / 2)
    uses = results = 0
    for cut, message in enumerate(messages, 1):
        uses += len(message.tool_uses)
        results += len(message.tool_results)
        if uses >= max(due, 1) and uses == results and total - uses >= fewest_after:
            due = 2 * uses
            yield cut


def _next_messages(future: Sequence[Message]) -> Sequence[Message]:
    calls = 0
    for count, message in enumerate(future, 1):
        calls += len(message.tool_uses)
        if calls >= _MOST_CALLS_AFTER_CUT:
            return future[:count]
    return future


def _later_edits(future: Sequence[Message], old_text: str, in_view: str) -> list[list[str]]:
    """For each edit that depended on the old calls, the lines that only they held."""
    edits = []
    for message in future:
        for quote in quotes_in(message):
            needed = [line for line in quote if line not in in_view]
            if needed and all(line in old_text for line in needed):
                edits.append(needed)
        in_view += "\n" + text_of(message)
    return edits


def _later_names(future: Sequence[Message], old_text: str, in_view: str) -> set[str]:
    """The names that the agent wrote while only the old calls held them."""
    only_in_old_calls = names_in(old_text) - names_in(in_view)
    used = set()
    for message in future:
        mentioned = names_in(text_of(message)) & only_in_old_calls
        if message.role == "assistant":
            used |= mentioned
        only_in_old_calls -= mentioned
    return used
