"""From candidates to scored offers: score the sources, split the best of them, and score their blocks."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from . import scores
from .blocks import Block, Layout, layouts_of
from .brief import Brief, brief_of
from .candidates import Candidate
from .outline import Stretch
from .scores import Opinions
from .signals import Present, on_topic, source_signals

# Splitting is most of the work, and few blocks of a poor source would be chosen. So only the best calls are split:
# as many as would fill the spare room this many times. Advised words make single blocks count for more.
_REACH, _REACH_WITH_ADVICE = 2, 4

_NEWEST_RUNS = 8  # whose verdicts are offered


class Offer(NamedTuple):
    """Something that a call could keep: a block, or a verdict."""

    score: float
    source_index: int
    stretches: Sequence[Stretch]


class Appraisal(NamedTuple):
    """A candidate, with what it must keep and what it could."""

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
    to_split: set[str] = set()
    with_verdict: set[str] = set()
    if spare > 0:
        reach = _REACH if opinions.advice is None else _REACH_WITH_ADVICE
        to_split = _worth_splitting(candidates, source_scores, spare, reach) | brief.mentions.keys()
        with_verdict = _newest_runs(candidates)
    all_layouts = [layouts_of(each, each.call.id in to_split, each.call.id in with_verdict) for each in candidates]
    topicality = on_topic(candidates, all_layouts, present.topic)

    appraisals = []
    for candidate, layouts, by_source, by_block in zip(candidates, all_layouts, source_scores, topicality):
        offers = _block_offers(candidate, layouts, by_source, by_block, brief, opinions)
        result_index = len(layouts) - 1
        if verdict := layouts[result_index].verdict:
            offers.append(Offer(by_source[result_index] + scores.VERDICT, result_index, verdict))
        appraisals.append(Appraisal(candidate, layouts, offers, max(by_source), brief.names(candidate)))
    return appraisals


def _least_size(candidate: Candidate) -> int:
    """About what the call takes when bare, without the work of finding its required lines."""
    short_result = len(candidate.remains.result) if candidate.has_short_result else 0
    return min(candidate.least_size + short_result, candidate.size)


def _source_scores(candidate: Candidate, present: Present, brief: Brief, opinions: Opinions) -> list[float]:
    """A score for each source. The last is the result's."""
    bonus = opinions.bonus(candidate)
    by_source = [scores.of_source(source_signals(candidate, each, present)) + bonus for each in candidate.sources]
    if candidate.since.is_repeated:
        by_source[-1] += scores.REPEATED
    if candidate.call.id in brief.fetched:
        by_source = [score + scores.NAMED_CALL for score in by_source]
    return by_source


def _worth_splitting(
    candidates: Sequence[Candidate], source_scores: Sequence[Sequence[float]], spare: float, reach: int
) -> set[str]:
    """The ids of the calls whose sources score best, until those would fill `spare` `reach` times."""
    ranked = []
    for candidate, by_source in zip(candidates, source_scores):
        for source, score in zip(candidate.sources, by_source):
            if not (candidate.since.is_outdated or (source.is_result and candidate.has_short_result)):
                ranked.append((score, candidate.call.id, len(source.text)))
    best = set()
    left = reach * spare
    for _, call_id, chars in sorted(ranked, reverse=True):
        if left <= 0:
            break
        best.add(call_id)
        left -= min(chars, spare)
    return best


def _newest_runs(candidates: Sequence[Candidate]) -> set[str]:
    """The ids of the calls whose verdicts are offered. Of equal runs, only the last counts."""
    runs = [each for each in candidates if each.is_log and not (each.has_short_result or each.since.is_repeated)]
    return {candidate.call.id for candidate in runs[-_NEWEST_RUNS:]}


def _block_offers(
    candidate: Candidate,
    layouts: Sequence[Layout],
    source_scores: Sequence[float],
    topicality: Sequence[list[float]],
    brief: Brief,
    opinions: Opinions,
) -> list[Offer]:
    """An offer for each block, whose score is its source's and its own together."""
    advised_words = []
    for word in opinions.words(candidate):
        if any(word in source.text for source in candidate.sources):
            advised_words.append(word)

    offers = []
    for index, layout in enumerate(layouts):
        blocks = layout.blocks
        if not blocks:
            continue
        own_scores = scores.of_blocks(topicality[index])
        if advised_words:
            gains = scores.by_advised_words(advised_words, candidate.sources[index], blocks)
            own_scores = [score + gain for score, gain in zip(own_scores, gains)]
        for named in _blocks_at(brief.places_in(candidate, index), blocks):
            own_scores[named] += scores.NAMED_BLOCK
        for block, score in zip(blocks, own_scores):
            offers.append(Offer(source_scores[index] + score, index, block.stretches))
    return offers


def _blocks_at(places: Sequence[int], blocks: Sequence[Block]) -> set[int]:
    """The index of the block in which each place stands, or else of a block next to it."""
    if not places:
        return set()
    starts = [block.start for block in blocks]
    return {max(bisect_right(starts, place) - 1, 0) for place in places}
