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
from .signals import BlockSignals, SourceSignals

# A fact is seldom in one block alone, and a long run is easier to read than scraps. So each block's own signals are
# pulled this far towards their mean over its source.
PULL = 0.5
SMOOTH = 1

NAMED_CALL, NAMED_BLOCK = 3.0, 6.0  # a block must also make up for the size of the source that it is lost in
VERDICT = 5.0  # for how a run went, which is short and often cannot be had again

CHANCE = 3.0  # for each unit of the logarithm of an advised chance
ADVISED_SIZE = -0.3  # for each unit of the logarithm of a call's size, since its chance is that of all of it
ONLY_A_PART = -3.0  # for the rest of a call whose advice has words
ADVISED_WORD, AFTER_ADVISED_WORD = 2.5, 0.6
_LEFT_OUT = Opinion(chance=0.5, words=[])

JEV = 1.0  # between the calls that Jev ranks first and last: the most at which an AUC of 0.7 does no harm


class Opinions(NamedTuple):
    """What models think of the calls."""

    advice: Advice | None = None
    jev_ranks: Mapping[str, float] = {}  # by call id, from -0.5 to 0.5

    def bonus(self, candidate: Candidate) -> float:
        bonus = JEV * self.jev_ranks.get(candidate.call.id, 0)
        if self.advice is not None:
            chance = self.advice.get(candidate.call.id, _LEFT_OUT).chance
            bonus += CHANCE * log(chance) + ADVISED_SIZE * log(candidate.size)
        return bonus

    def words(self, candidate: Candidate) -> Sequence[str]:
        return (self.advice or {}).get(candidate.call.id, _LEFT_OUT).words


def ranks_of(answers: Mapping[str, float]) -> dict[str, float]:
    """Only the order of Jev's answers counts, because their level differs from one session and model to the next."""
    ordered = sorted(answers.values())
    return {
        call_id: (bisect_left(ordered, answer) + bisect_right(ordered, answer)) / (2 * len(ordered)) - 0.5
        for call_id, answer in answers.items()
    }


def of_source(signals: SourceSignals) -> float:
    return fsum(map(mul, weights.SOURCE, signals))


def of_blocks(signals: Sequence[BlockSignals]) -> list[float]:
    """What each block of one source adds to the source's score."""
    own = [sum(map(mul, weights.BLOCK, block)) for block in signals]
    mean = sum(own) / max(len(own), 1)
    smooth = [(before + 2 * score + after) / 4 for before, score, after in zip(own[:1] + own, own, own[1:] + own[-1:])]
    return [PULL * mean + (1 - PULL) * score for score in (smooth if SMOOTH else own)]


def by_advised_words(words: Sequence[str], source: Source, blocks: Sequence[Block]) -> list[float]:
    """What each block gains by an advised word, the more the fewer blocks hold it. The next block gains a little."""
    shares = [0.0] * len(blocks)
    for word in words:
        holders = [at for at, block in enumerate(blocks) if source.text.find(word, block.start, block.end) >= 0]
        for at in holders:
            shares[at] += 3 / len(holders)
    hits = list(map(log1p, shares))
    return [ONLY_A_PART + ADVISED_WORD * own + AFTER_ADVISED_WORD * before for own, before in zip(hits, [0.0, *hits])]
