"""Trying every method at every setting on every case, and averaging the scores into tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from ...core.errors import HistoryTooLarge
from ...core.options import BudgetOptions, CompactOptions
from ...core.text import to_json
from ...jev.asking import JevAsker
from ...jev.questions import Questions
from .cases import Case
from .copied import names_in
from .methods import CONTROLS, Kept, by_rule, recorded_asker

Setting = Union[float, CompactOptions]  # a share for the budget rule to keep, or the threshold rule's options
Scores = dict[str, float]  # a share from 0 to 1 for each column that applies

KIND = "kind:"  # starts the name of a column that covers one kind of need
THRESHOLD = "threshold rule"


@dataclass
class Table:
    """The methods' scores at one setting. All stand for the same cases, so they can be compared."""

    cases: int = 0
    scores: dict[str, list[Scores]] = field(default_factory=dict)

    def add(self, case: Case, methods: Mapping[str, Kept], size: int) -> None:
        self.cases += 1
        for method, kept in methods.items():
            scores = need_scores(case, kept, size) if case.needs else [_copying_scores(case, kept)]
            self.scores.setdefault(method, []).extend(scores)

    def rows(self) -> dict[str, Scores]:
        return {method: _average(scores) for method, scores in self.scores.items()}


def score(cases: Iterable[Case], settings: Sequence[Setting], jev: JevAsker | None = None) -> dict[str, Table]:
    """A table for each setting, and another for the cases that have recordings.

    The controls get the size that our rule came to. Only in a labelled case do all get the size that `keep` asks for.
    """
    tables: dict[str, Table] = defaultdict(Table)
    for case in cases:
        asker = None if jev is None else _AskOnce(jev)
        for setting in settings:
            try:
                methods = _by_our_rules(case, setting, asker)
            except HistoryTooLarge:
                continue  # each table says for how many cases it stands
            size = next(iter(methods.values())).size
            if case.needs and not isinstance(setting, CompactOptions):
                size = int(setting * case.size)
            for method, control in CONTROLS.items():
                methods[method] = control(case, size)

            tables[_name_of(setting)].add(case, methods, size)
            if recorded := _by_recordings(case, setting):
                recordings = " and ".join(method.split()[-1] for method in recorded)
                tables[f"{_name_of(setting)}, with recorded {recordings}"].add(case, {**recorded, **methods}, size)
    return dict(sorted(tables.items()))


def _by_our_rules(case: Case, setting: Setting, jev: JevAsker | None) -> dict[str, Kept]:
    if isinstance(setting, CompactOptions):
        return {THRESHOLD: by_rule(case, setting, jev)}
    methods = {"budget rule": by_rule(case, BudgetOptions(setting))}
    if jev is not None:
        methods["budget rule with Jev"] = by_rule(case, BudgetOptions(setting), jev)
    return methods


def _by_recordings(case: Case, setting: Setting) -> dict[str, Kept]:
    if isinstance(setting, CompactOptions):
        return {}
    methods = {}
    if case.advice is not None:
        methods["budget rule with advice"] = by_rule(case, BudgetOptions(setting), advice=case.advice)
    if case.answers:
        methods["budget rule with answers"] = by_rule(case, BudgetOptions(setting), recorded_asker(case.answers))
    return methods


def _name_of(setting: Setting) -> str:
    if isinstance(setting, CompactOptions):
        return f"threshold {setting.keep_threshold:g}"
    return f"keep {setting:g}"


def _copying_scores(case: Case, kept: Kept) -> Scores:
    """The shares of a case's later edits and names that survive. A column is absent if the case has none."""
    text = "\n".join(kept.texts)
    scores = {}
    if case.edits:
        scores["edits"] = sum(all(line in text for line in lines) for lines in case.edits) / len(case.edits)
    if case.names:
        scores["names"] = len(case.names & names_in(text)) / len(case.names)
    scores["calls"] = len(kept.texts) / len(case.old)
    scores["size"] = kept.size / case.size
    return scores


def need_scores(case: Case, kept: Kept, size: int) -> list[Scores]:
    """Scores for each need of a labelled case. A method that kept more than `size` loses credit in proportion."""
    text = "\n".join([case.fixed_text, *kept.texts])
    full_credit = size / kept.size if kept.size > size else 1.0
    all_scores = []
    for need in case.needs:
        survives = all(piece in text for piece in need.evidence)
        credit = full_credit if survives else 0.0
        scores = {"needs": credit, "size": kept.size / case.size}
        if need.critical:
            scores["critical"] = credit
        if need.kind:
            scores[KIND + need.kind] = credit
        all_scores.append(scores)
    return all_scores


def _average(all_scores: Iterable[Scores]) -> Scores:
    """The mean of each column, over the scores that have it."""
    columns: dict[str, list[float]] = {}
    for scores in all_scores:
        for column, share in scores.items():
            columns.setdefault(column, []).append(share)
    return {column: round(sum(shares) / len(shares), 3) for column, shares in columns.items()}


class _AskOnce:
    """A case's questions are the same at every setting, so they are paid for once."""

    def __init__(self, asker: JevAsker) -> None:
        self._asker = asker
        self._replies: dict[str, Mapping[str, Any]] = {}

    def ask(self, state: dict[str, Any], questions: Questions) -> Mapping[str, Any]:
        request = to_json([state, questions])
        if request not in self._replies:
            self._replies[request] = self._asker.ask(state, questions)
        return self._replies[request]
