"""What each passage and name is worth, as a share of all that the agent may come to need."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import repeat
from math import exp, fsum
from operator import mul

from . import weights
from .passages import Source
from .signals import Columns, Signals
from .verdicts import verdicts

UNIT = 10**9  # all names together; their values are whole numbers, so that no sum depends on its order

# Set by replay rather than fitted: they trade one kind of need against another.
QUOTING = 4.6  # all lines that may be quoted, against all names
SHARPNESS = 1.25  # half a block is of no use to an edit, so likely sources get more than their odds
RELEVANCE = 0.3  # the lines outside files that share words with the present work
# These three are multiples of the average worth of a character.
ANY_TEXT, PROSE, VERDICT = 0.05, 0.15, 16.0

_SUPERSEDED = 0.2


def appraise(signals: Signals) -> dict[bytes, int]:
    """Set every passage's value, and return the names' values."""
    source_signals = {source: signals.of_source(draft, source) for draft, source in signals.sources}
    _value_quoting(signals, source_signals)
    _value_reading(signals)
    homes = {source: _score(weights.NAME_SOURCE, each) for source, each in source_signals.items()}
    own_scores = _scores(weights.NAME, signals.of_names())
    odds = [exp(own + homes[places[-1].source]) for own, places in zip(own_scores, signals.passages_of.values())]
    total = fsum(odds)
    return {name: int(UNIT * each / total) for name, each in zip(signals.passages_of, odds)}


def _value_quoting(signals: Signals, source_signals: Mapping[Source, Mapping[str, float]]) -> None:
    odds = {}
    for source, each in source_signals.items():
        heat = exp(SHARPNESS * _score(weights.PASSAGE_SOURCE, each))
        odds[source] = [heat * exp(own) for own in _scores(weights.PASSAGE, signals.of_passages(source))]
    chance = 1 / (1 + exp(-_score(weights.SESSION, signals.of_session)))
    per_odds = UNIT * QUOTING * chance / (fsum(map(fsum, odds.values())) or 1)
    for source, values in odds.items():
        for passage, value in zip(source.passages, values):
            passage.quoting = per_odds * value


def _value_reading(signals: Signals) -> None:
    """What an agent reads but does not copy leaves no trace to fit on: prose, records on its topic, and verdicts."""
    chars = sum(len(source.text) for _, source in signals.sources) or 1
    results = [source for draft, source in signals.sources if source is draft.result and not draft.holds_file(source)]
    share = sum(len(source.text) for source in results) / chars
    per_cue = UNIT * RELEVANCE * share**2 / (fsum(p.cue for source in results for p in source.passages) or 1)
    newest_runs = {draft.activity.text: source for draft, source in signals.sources if source is draft.result}
    for draft, source in signals.sources:
        per_char = (PROSE if draft.holds_prose(source) else ANY_TEXT) * UNIT / chars
        for passage in source.passages:
            passage.value = per_char * (passage.end - passage.start)
        is_current = newest_runs.get(draft.activity.text) is source  # a later run of the same command has the last word
        for passage, weight in verdicts(draft).items() if source is draft.result else ():
            weight *= 1 if is_current else _SUPERSEDED
            passage.value += weight * VERDICT * (passage.end - passage.start + 100) * UNIT / chars
    for source in results:
        for passage in source.passages:
            passage.value += per_cue * passage.cue


def _score(weight_of: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return sum([weight * signals[name] for name, weight in weight_of.items()])


def _scores(weight_of: Mapping[str, float], columns: Columns) -> Iterable[float]:
    weighted = [map(mul, repeat(weight), columns[name]) for name, weight in weight_of.items()]
    return map(sum, zip(*weighted))
