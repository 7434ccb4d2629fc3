"""Looking for a case's labels in what a method kept."""

from __future__ import annotations

from collections.abc import Iterable

from .cases import Case
from .methods import Kept
from .names import names_in
from .quotes import LineFinder

Scores = dict[str, float]  # a share from 0 to 1 for each column that applies

KIND = "kind:"  # starts the name of a column that covers one kind of need


def replay_scores(case: Case, kept: Kept) -> Scores:
    """The shares of a replayed case that survive. `edits` and `names` are absent if the case has none."""
    text = "\n".join(kept.texts)
    scores = {}
    if case.edits:
        found = LineFinder(case.edits).found_in(text)
        scores["edits"] = sum(found.issuperset(lines) for lines in case.edits) / len(case.edits)
    if case.names:
        scores["names"] = len(case.names & names_in(text)) / len(case.names)
    scores["calls"] = len(kept.texts) / len(case.old)
    scores["size"] = kept.size / case.size
    return scores


def need_scores(case: Case, kept: Kept, size: int) -> list[Scores]:
    """Scores for each need of a labelled case. A method that kept more than `size` loses credit in proportion."""
    text = "\n".join([case.fixed_text, *kept.texts])
    full_credit = size / kept.size if kept.size > size else 1.0
    share_kept = kept.size / case.size
    all_scores = []
    for need in case.needs:
        survives = all(piece in text for piece in need.evidence)
        credit = full_credit if survives else 0.0
        scores = {"needs": credit, "size": share_kept}
        if need.critical:
            scores["critical"] = credit
        if need.kind:
            scores[KIND + need.kind] = credit
        all_scores.append(scores)
    return all_scores


def average(all_scores: Iterable[Scores]) -> Scores:
    """The mean of each column, over the scores that have it."""
    columns: dict[str, list[float]] = {}
    for scores in all_scores:
        for column, share in scores.items():
            columns.setdefault(column, []).append(share)
    return {column: round(sum(shares) / len(shares), 3) for column, shares in columns.items()}
