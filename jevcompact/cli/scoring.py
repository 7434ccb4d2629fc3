"""What a compaction of a replayed case keeps of what the agent used later, and two simple methods to compare with."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..budget.drafts import CALL_CHARS, call_size
from ..budget.terms import names_in
from ..core.options import BudgetOptions, CompactOptions
from ..core.text import flatten
from ..jev.asking import JevAsker
from ..pipeline import Compaction
from .replay import Case, call_text

_PLACEHOLDER_CHARS = 10

Scores = dict[str, float]


class Kept(NamedTuple):
    """What is left of the old calls: a text for each that survives, and their size."""

    texts: list[str]
    size: int


def old_size(case: Case) -> int:
    return sum(map(call_size, case.old))


def by_rule(case: Case, options: BudgetOptions | CompactOptions, asker: JevAsker | None = None) -> Kept:
    after = Compaction(Compaction(case.past, options).run(asker).result.messages, options).calls
    old_ids = {call.tool_use_id for call in case.old}
    left = [call for call in after if call.tool_use_id in old_ids]
    return Kept(list(map(call_text, left)), sum(map(call_size, left)))


def drop_oldest(case: Case, size: int) -> Kept:
    """The newest whole calls that fit."""
    texts, room = [], size
    for call in reversed(case.old):
        if call_size(call) <= room:
            room -= call_size(call)
            texts.append(call_text(call))
    return Kept(texts, size - room)


def mask_oldest(case: Case, size: int) -> Kept:
    """As many calls as fit, and of their results the newest that fit."""
    calls, room = [], size
    for call in reversed(case.old):
        if (cost := CALL_CHARS + len(call.use.input_json) + _PLACEHOLDER_CHARS) <= room:
            room -= cost
            calls.append(call)
    texts = []
    for call in calls:
        fits = call.result_chars - _PLACEHOLDER_CHARS <= room
        room -= call.result_chars - _PLACEHOLDER_CHARS if fits else 0
        texts.append(call_text(call) if fits else flatten(call.input))
    return Kept(texts, size - room)


def survival(case: Case, kept: Kept) -> Scores:
    """Shares. `names` and `edits` are absent where the case has none."""
    text = "\n".join(kept.texts)
    scores = {"size": kept.size / old_size(case), "calls": len(kept.texts) / len(case.old)}
    if case.names:
        scores["names"] = len(case.names & names_in(text)) / len(case.names)
    if case.edits:
        scores["edits"] = sum(all(line in text for line in lines) for lines in case.edits) / len(case.edits)
    return scores


def average(cases: Iterable[Scores]) -> Scores:
    columns: dict[str, list[float]] = {}
    for scores in cases:
        for column, share in scores.items():
            columns.setdefault(column, []).append(share)
    return {column: round(sum(shares) / len(shares), 3) for column, shares in columns.items()}
