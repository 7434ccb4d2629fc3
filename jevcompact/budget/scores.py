"""How much a character of each block is worth: by its signals, and then by a model's opinion."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from math import exp

from . import weights
from .advice import Advice
from .selection import Appraisal
from .signals import Description, Signals

# A fact is seldom in one block alone, and a long run is easier to read than scraps. So a block's score is pulled
# most of the way to its source's mean.
PULL = 0.7
LEFT_OUT_CHANCE, CHANCE_POWER, ADVISED_WORD = 0.5, 2.0, 6.0
WIDEST_SWING = 3.0  # Jev's best-ranked call is multiplied by this, and its worst divided


def offline(description: Description) -> list[list[float]]:
    scores = []
    for source, blocks in zip(description.sources, description.blocks):
        own = [_weighted(weights.BLOCK, block) for block in blocks]
        shared = _weighted(weights.SOURCE, source) + PULL * sum(own) / max(len(own), 1)
        scores.append([exp(shared + (1 - PULL) * each) for each in own])
    return scores


def with_advice(appraisals: Sequence[Appraisal], advice: Advice) -> list[Appraisal]:
    advised = []
    for appraisal in appraisals:
        chance, words = advice.get(appraisal.candidate.call.id, (LEFT_OUT_CHANCE, []))
        scores = _multiplied(appraisal.scores, chance**CHANCE_POWER)
        for source, layout, of_source in zip(appraisal.candidate.sources, appraisal.layouts, scores):
            for at, block in enumerate(layout.blocks if words else ()):
                if any(source.text.find(word, block.start, block.end) >= 0 for word in words):
                    of_source[at] *= ADVISED_WORD
        advised.append(appraisal._replace(scores=scores))
    return advised


def with_answers(appraisals: Sequence[Appraisal], answers: Mapping[str, float]) -> list[Appraisal]:
    """Only the order of Jev's answers counts, because their level differs from one session and model to the next."""
    ranked = sorted(answers.values())
    weighed = []
    for appraisal in appraisals:
        answer = answers.get(appraisal.candidate.call.id)
        if answer is not None:
            rank = (bisect_left(ranked, answer) + bisect_right(ranked, answer)) / len(ranked) - 1  # from -1 to 1
            appraisal = appraisal._replace(scores=_multiplied(appraisal.scores, WIDEST_SWING**rank))
        weighed.append(appraisal)
    return weighed


def of_call(appraisal: Appraisal) -> float:
    """The mean score of a call's blocks, to four significant digits."""
    scores = [score for of_source in appraisal.scores for score in of_source]
    return float(f"{sum(scores) / max(len(scores), 1):.4g}")


def _weighted(weight_of: Mapping[str, float], signals: Signals) -> float:
    return sum([weight * signals[name] for name, weight in weight_of.items()])


def _multiplied(scores: list[list[float]], factor: float) -> list[list[float]]:
    return [[score * factor for score in of_source] for of_source in scores]
