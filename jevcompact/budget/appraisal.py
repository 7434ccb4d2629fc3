"""From candidates to scored pieces: describe and score the sources, shortlist, split, describe and score the blocks."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import scores
from .blocks import Layout, layouts_of
from .brief import Brief, brief_of
from .candidates import Candidate
from .outline import Stretch
from .scores import Opinions
from .signals import Present, on_topic, source_signals

# Splitting is most of the work, and few blocks of a poor source would be chosen. So only the best calls are split:
# as many as would fill the spare room this many times. Advised words make single blocks count for more.
REACH, REACH_WITH_ADVICE = 2, 4

_NEWEST_RUNS = 8  # whose verdicts are offered


class Offer(NamedTuple):
    """Something that a call could keep: a block, or a verdict."""

    score: float
    source_index: int
    stretches: Sequence[Stretch]


class Appraisal(NamedTuple):
    candidate: Candidate
    layouts: Sequence[Layout]  # one for each source
    offers: Sequence[Offer] = ()
    score: float = 0.0  # of its best source, before any block is looked at
    is_named: bool = False  # by the user


def bare(candidates: Sequence[Candidate]) -> list[Appraisal]:
    """Appraisals that offer nothing, for when there is no room."""
    return [Appraisal(candidate, layouts_of(candidate)) for candidate in candidates]


def appraise(candidates: Sequence[Candidate], present: Present, opinions: Opinions, room: float) -> list[Appraisal]:
    """Appraisals that offer enough to fill `room` characters."""
    brief = brief_of(present.prompts, candidates)
    source_scores = [_source_scores(candidate, present, brief, opinions) for candidate in candidates]
    spare = room - sum(map(_least_size, candidates))
    shortlist, runs = set(), set()
    if spare > 0:
        reach = REACH if opinions.advice is None else REACH_WITH_ADVICE
        shortlist = _best(candidates, source_scores, spare, reach) | brief.places.keys()
        runs = _newest_runs(candidates)
    layouts = [layouts_of(each, each.call.id in shortlist, each.call.id in runs) for each in candidates]

    appraisals = []
    topicality = on_topic(candidates, layouts, present.topic)
    for candidate, of_call, by_source, by_block in zip(candidates, layouts, source_scores, topicality):
        offers = list(_block_offers(candidate, of_call, by_source, by_block, brief, opinions))
        if of_call[-1].verdict:
            offers.append(Offer(by_source[-1] + scores.VERDICT, len(of_call) - 1, of_call[-1].verdict))
        appraisals.append(Appraisal(candidate, of_call, offers, max(by_source), brief.names(candidate)))
    return appraisals


def _least_size(candidate: Candidate) -> int:
    short_result = len(candidate.remains.result) if candidate.has_short_result else 0
    return min(candidate.least_size + short_result, candidate.size)


def _source_scores(candidate: Candidate, present: Present, brief: Brief, opinions: Opinions) -> list[float]:
    bonus = opinions.bonus(candidate)
    by_source = [scores.of_source(source_signals(candidate, each, present)) + bonus for each in candidate.sources]
    if candidate.since.is_repeated:
        by_source[-1] += scores.REPEATED
    if candidate.call.id in brief.fetched:
        by_source[-1] += scores.NAMED_CALL
    return by_source


def _best(
    candidates: Sequence[Candidate], source_scores: Sequence[Sequence[float]], spare: float, reach: int
) -> set[str]:
    """The ids of the calls that are worth splitting."""
    ranked = []
    for candidate, by_source in zip(candidates, source_scores):
        for source, score in zip(candidate.sources, by_source):
            if not (candidate.since.is_outdated or (source.is_result and candidate.has_short_result)):
                ranked.append((score, candidate.call.id, len(source.text)))
    best, left = set(), reach * spare
    for _, call_id, chars in sorted(ranked, reverse=True):
        if left <= 0:
            break
        best.add(call_id)
        left -= min(chars, spare)
    return best


def _newest_runs(candidates: Sequence[Candidate]) -> set[str]:
    """A later run of the same command has the last word."""
    runs = [each for each in candidates if each.is_log and not (each.has_short_result or each.since.is_repeated)]
    return {candidate.call.id for candidate in runs[-_NEWEST_RUNS:]}


def _block_offers(
    candidate: Candidate,
    layouts: Sequence[Layout],
    source_scores: Sequence[float],
    topicality: Sequence[list[float]],
    brief: Brief,
    opinions: Opinions,
) -> Iterator[Offer]:
    words = [word for word in opinions.words(candidate) if any(word in each.text for each in candidate.sources)]
    for at, (source, layout) in enumerate(zip(candidate.sources, layouts)):
        blocks = layout.blocks
        if not blocks:
            continue
        own = scores.of_blocks(topicality[at])
        if words:
            own = [score + gain for score, gain in zip(own, scores.by_advised_words(words, source, blocks))]
        places = [position for index, position in brief.places.get(candidate.call.id, ()) if index == at]
        for named in {max(bisect_right(blocks, (position + 1,)) - 1, 0) for position in places}:
            own[named] += scores.NAMED_BLOCK
        for block, score in zip(blocks, own):
            yield Offer(source_scores[at] + score, at, block.stretches)
