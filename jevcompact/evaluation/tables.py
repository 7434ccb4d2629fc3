"""Trying every method at every setting on every case, and averaging the scores into rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Union

from ..core.errors import HistoryTooLarge
from ..core.options import BudgetOptions, CompactOptions
from ..core.text import to_json
from ..jev.asking import JevAsker
from ..jev.questions import Questions
from .cases import Case
from .methods import CONTROLS, Kept, by_rule, recorded_asker
from .scores import Scores, average, need_scores, replay_scores

Setting = Union[BudgetOptions, CompactOptions]

OFFLINE = "budget rule"
WITH_JEV = "budget rule with Jev"
WITH_ANSWERS = "budget rule with answers"
WITH_ADVICE = "budget rule with advice"
THRESHOLD = "threshold rule"


class Row(NamedTuple):
    """A method's mean scores. Rows with the same `setting` stand for the same cases, so they can be compared."""

    setting: str
    method: str
    cases: int
    scores: Scores


def replay_table(cases: Iterable[Case], settings: Sequence[Setting], jev: JevAsker | None = None) -> list[Row]:
    """Score replayed cases. The controls get the size that our rule came to."""
    tally = _Tally()
    for case, setting, methods in _trials(cases, settings, jev):
        size = next(iter(methods.values())).size
        for method, kept in {**methods, **_by_controls(case, size)}.items():
            tally.add(_name_of(setting), method, [replay_scores(case, kept)])
    return tally.rows()


def needs_table(cases: Iterable[Case], settings: Sequence[Setting], jev: JevAsker | None = None) -> list[Row]:
    """Score labelled cases. Every method gets the size that `keep` asks for, or that the threshold rule came to.

    The cases that have recordings also get rows of their own, in which the recordings stand beside the other methods.
    """
    tally = _Tally()
    for case, setting, methods in _trials(cases, settings, jev):
        size = int(setting.keep * case.size) if isinstance(setting, BudgetOptions) else methods[THRESHOLD].size
        methods.update(_by_controls(case, size))
        groups = {_name_of(setting): methods}
        if recorded := _by_recordings(case, setting):
            recordings = " and ".join(method.split()[-1] for method in recorded)
            groups[f"{_name_of(setting)}, with recorded {recordings}"] = {**recorded, **methods}
        for name, group in groups.items():
            for method, kept in group.items():
                tally.add(name, method, need_scores(case, kept, size))
    return tally.rows()


def _trials(
    cases: Iterable[Case], settings: Sequence[Setting], jev: JevAsker | None
) -> Iterator[tuple[Case, Setting, dict[str, Kept]]]:
    """Each case at each setting, with what our rules keep of it."""
    for case in cases:
        asker = None if jev is None else _AskOnce(jev)
        for setting in settings:
            try:
                methods = _by_our_rules(case, setting, asker)
            except HistoryTooLarge:
                continue  # each row says for how many cases it stands
            yield case, setting, methods


def _by_our_rules(case: Case, setting: Setting, jev: JevAsker | None) -> dict[str, Kept]:
    if isinstance(setting, CompactOptions):
        return {THRESHOLD: by_rule(case, setting, jev)}
    methods = {OFFLINE: by_rule(case, setting)}
    if jev is not None:
        methods[WITH_JEV] = by_rule(case, setting, jev)
    return methods


def _by_recordings(case: Case, setting: Setting) -> dict[str, Kept]:
    methods = {}
    if isinstance(setting, BudgetOptions):
        if case.advice is not None:
            methods[WITH_ADVICE] = by_rule(case, setting, advice=case.advice)
        if case.answers:
            methods[WITH_ANSWERS] = by_rule(case, setting, recorded_asker(case.answers))
    return methods


def _by_controls(case: Case, size: int) -> dict[str, Kept]:
    return {name: control(case, size) for name, control in CONTROLS.items()}


def _name_of(setting: Setting) -> str:
    if isinstance(setting, BudgetOptions):
        return f"keep {setting.keep:g}"
    return f"threshold {setting.keep_threshold:g}"


class _Tally:
    """The scores so far, by setting and method, with one list for each case."""

    def __init__(self) -> None:
        self._scores: dict[tuple[str, str], list[list[Scores]]] = {}

    def add(self, setting: str, method: str, scores: list[Scores]) -> None:
        self._scores.setdefault((setting, method), []).append(scores)

    def rows(self) -> list[Row]:
        rows = []
        for (setting, method), cases in self._scores.items():
            means = average(scores for case in cases for scores in case)
            rows.append(Row(setting, method, len(cases), means))
        return sorted(rows, key=lambda row: row.setting)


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
