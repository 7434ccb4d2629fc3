"""How much a character of each block is worth.

A score is the block's rank by its signals, from 0 to 1, so that it means the same in every transcript. The user's
brief, a model's advice and Jev's answers are then added to it in the same unit.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import log, log1p
from operator import mul
from typing import NamedTuple

from . import weights
from .advice import Advice
from .blocks import Layout
from .brief import Place
from .candidates import Candidate
from .signals import BlockSignals, Description, SourceSignals

Scores = list[list[float]]  # for each block of each source of one call

# A fact is seldom in one block alone, and a long run is easier to read than scraps. So each block's own signals are
# pulled this far towards their mean over its source.
PULL = 0.5

BRIEF = 1.0  # added to the rank, so that it is above every other
VERDICT = 0.85  # the least for how a run went, which is short and often cannot be had again

CHANCE = 1.2  # for each unit of the logarithm of an advised chance
LEFT_OUT = 0.5  # the chance of a call that the advice does not name
ADVISED_SIZE = -0.2  # for each unit of the logarithm of its size: a chance is that of the whole call
ONLY_A_PART = -1.0  # for a call whose advice has words, which say that the rest matters less
ADVISED_WORD, AFTER_ADVISED_WORD = 1.0, 0.25

JEV = 0.3  # between the calls that Jev ranks first and last: the most at which an AUC of 0.7 does no harm


class Appraisal(NamedTuple):
    """A candidate with all that no size depends on. The lists line up with its sources."""

    candidate: Candidate
    layouts: Sequence[Layout]
    descriptions: Sequence[Description]
    scores: Scores
    is_named: bool  # by the user


def offline(
    candidates: Sequence[Candidate],
    layouts: Sequence[Sequence[Layout]],
    descriptions: Sequence[Sequence[Description]],
    named: Collection[Place],
) -> list[Appraisal]:
    scores = _ranks(descriptions)
    # A later run of the same command has the last word.
    for call in {candidate.activity.text: call for call, candidate in enumerate(candidates)}.values():
        if layouts[call][-1].has_verdict:
            scores[call][-1][-1] = max(scores[call][-1][-1], VERDICT)
    for call, source, block in named:
        scores[call][source][block] += BRIEF
    named_calls = {call for call, _, _ in named}
    is_named = [call in named_calls for call in range(len(candidates))]
    return list(map(Appraisal, candidates, layouts, descriptions, scores, is_named))


def with_advice(appraisals: Sequence[Appraisal], advice: Advice) -> list[Appraisal]:
    advised = []
    for appraisal in appraisals:
        chance, words = advice.get(appraisal.candidate.call.id, (LEFT_OUT, []))
        chars = sum(len(source.text) for source in appraisal.candidate.sources)
        scores = _raised(appraisal.scores, CHANCE * log(chance) + ADVISED_SIZE * log1p(chars))
        advised.append(appraisal._replace(scores=_with_words(appraisal, scores, words)))
    return advised


def with_answers(appraisals: Sequence[Appraisal], answers: Mapping[str, float]) -> list[Appraisal]:
    """Only the order of Jev's answers counts, because their level differs from one session and model to the next."""
    ordered = sorted(answers.values())
    weighed = []
    for appraisal in appraisals:
        answer = answers.get(appraisal.candidate.call.id)
        change = 0 if answer is None else JEV * (_rank(answer, ordered) - 0.5)
        weighed.append(appraisal._replace(scores=_raised(appraisal.scores, change)))
    return weighed


def of_call(appraisal: Appraisal) -> float:
    """The mean score of a call's blocks."""
    scores = [score for of_source in appraisal.scores for score in of_source]
    return round(sum(scores) / max(len(scores), 1), 4)


def _ranks(descriptions: Sequence[Sequence[Description]]) -> list[Scores]:
    sums = [list(map(_weighted_sums, of_call)) for of_call in descriptions]
    ordered = sorted(each for of_call in sums for of_source in of_call for each in of_source)
    ranks = []
    for of_call in sums:
        ranks.append([[_rank(each, ordered) for each in of_source] for of_source in of_call])
    return ranks


def _weighted_sums(description: Description) -> list[float]:
    if not description.blocks:
        return []
    block_weights = list(map(weights.BLOCK.__getitem__, BlockSignals._fields))
    own = [sum(map(mul, block_weights, block)) for block in description.blocks]
    shared = sum(map(mul, map(weights.SOURCE.__getitem__, SourceSignals._fields), description.source))
    shared += PULL * sum(own) / len(own)
    return [shared + (1 - PULL) * each for each in own]


def _with_words(appraisal: Appraisal, scores: Scores, words: Sequence[str]) -> Scores:
    """Favour the blocks that hold an advised word, the more the fewer do, and the block after each."""
    hits: dict[tuple[int, int], float] = {}
    for word in words:
        holders = list(_blocks_with(word, appraisal))
        for holder in holders:
            hits[holder] = hits.get(holder, 0) + 3 / len(holders)
    scores = _raised(scores, ONLY_A_PART if hits else 0)
    for (at, number), amount in hits.items():
        scores[at][number] += ADVISED_WORD * log1p(amount)
        if number + 1 < len(scores[at]):
            scores[at][number + 1] += AFTER_ADVISED_WORD * log1p(amount)
    return scores


def _blocks_with(word: str, appraisal: Appraisal) -> Iterator[tuple[int, int]]:
    """The indexes of each source and block that holds a word."""
    for at, (source, layout) in enumerate(zip(appraisal.candidate.sources, appraisal.layouts)):
        for number, block in enumerate(layout.blocks):
            if source.text.find(word, block.start, block.end) >= 0:
                yield at, number


def _rank(value: float, ordered: Sequence[float]) -> float:
    return (bisect_left(ordered, value) + bisect_right(ordered, value)) / (2 * len(ordered))


def _raised(scores: Scores, change: float) -> Scores:
    return [[score + change for score in of_source] for of_source in scores]
