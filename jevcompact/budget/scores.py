"""How much a character of each source, and then of each block, is worth. Only the order of scores matters.

The fitted weights give scores a spread of about 1. The constants here are in that unit, and were set by replay.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from math import fsum, log, log1p
from operator import mul
from typing import NamedTuple

from . import weights
from .advice import Advice, Opinion
from .blocks import Block
from .candidates import Candidate, Source
from .signals import SourceSignals

NAMED_CALL, NAMED_BLOCK = 3.0, 6.0  # a block must also make up for the size of the source that it is lost in
REPEATED = -1.0  # for a result that a later, equal call has fetched again
VERDICT = 5.0  # for how a run went, which is short and often cannot be had again

CHANCE = 3.0  # for each unit of the logarithm of an advised chance
ADVISED_SIZE = -0.3  # for each unit of the logarithm of a call's size, since its chance is that of all of it
ONLY_A_PART = -3.0  # for the rest of a call whose advice has words
ADVISED_WORD, AFTER_ADVISED_WORD = 2.5, 0.6  # for a block that holds advised words, and for the next
_WORD_POINTS = 3  # which the blocks that hold an advised word share
_LEFT_OUT = Opinion(chance=0.5, words=[])

JEV = 1.7  # between the calls that Jev ranks first and last: the most at which an AUC of 0.7 does no harm


class Opinions(NamedTuple):
    """What models think of the calls."""

    advice: Advice | None = None
    jev_ranks: Mapping[str, float] = {}  # by call id, from -0.5 to 0.5

    def bonus(self, candidate: Candidate) -> float:
        """What the opinions add to the score of each of the call's sources."""
        bonus = JEV * self.jev_ranks.get(candidate.call.id, 0)
        if self.advice is not None:
            chance = self.advice.get(candidate.call.id, _LEFT_OUT).chance
            bonus += CHANCE * log(chance) + ADVISED_SIZE * log(candidate.size)
        return bonus

    def words(self, candidate: Candidate) -> Sequence[str]:
        if self.advice is None:
            return []
        return self.advice.get(candidate.call.id, _LEFT_OUT).words


def ranks_of(answers: Mapping[str, float]) -> dict[str, float]:
    """Only the order of Jev's answers counts, because their level differs from one session and model to the next."""
    ordered = sorted(answers.values())
    ranks = {}
    for call_id, answer in answers.items():
        middle = (bisect_left(ordered, answer) + bisect_right(ordered, answer)) / 2  # of the equal answers
        ranks[call_id] = middle / len(ordered) - 0.5
    return ranks


def of_source(signals: SourceSignals) -> float:
    """The weighted sum of a source's signals."""
    return fsum(map(mul, weights.SOURCE, signals))


def of_blocks(on_topic: list[float]) -> list[float]:
    """What each block of one source adds to the source's score."""
    return [weights.ON_TOPIC * value for value in smoothed(on_topic)]


def smoothed(values: list[float]) -> list[float]:
    """Each value blended with its neighbours, and then with the mean of all.

    A fact is seldom in one block alone, and a long stretch is easier to read than scraps.
    """
    mean = sum(values) / len(values)
    padded = [values[0], *values, values[-1]]  # at either end, a value is its own neighbour
    neighbourhoods = zip(padded, values, padded[2:])
    return [mean / 2 + (before + 2 * own + after) / 8 for before, own, after in neighbourhoods]


def by_advised_words(words: Sequence[str], source: Source, blocks: Sequence[Block]) -> list[float]:
    """What each block gains by an advised word, the more the fewer blocks hold it. The next block gains a little."""
    points = [0.0] * len(blocks)
    for word in words:
        holders = [index for index, block in enumerate(blocks) if source.text.find(word, block.start, block.end) >= 0]
        for index in holders:
            points[index] += _WORD_POINTS / len(holders)
    gains = []
    previous = 0.0
    for own in map(log1p, points):
        gains.append(ONLY_A_PART + ADVISED_WORD * own + AFTER_ADVISED_WORD * previous)
        previous = own
    return gains
