"""What each passage and name is worth, as a share of all that the agent may come to need."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from math import exp, fsum
from operator import mul

from . import weights
from .activity import PAGE, REPORT, RUN
from .drafts import Draft
from .passages import Passage
from .signals import Columns, Signals

UNIT = 10**9  # all names together; their values are whole numbers, so that no sum depends on its order

# Set by replay rather than fitted: they trade one kind of need against another.
QUOTING = 1.6  # all lines that may be quoted, against all names
SHARPNESS = 1.5  # half a block is of no use to an edit, so likely sources get more than their odds
RELEVANCE = 0.15  # the lines outside files that share words with the present work
# These three are multiples of the average worth of a character.
ANY_TEXT, PROSE, VERDICT = 0.05, 0.3, 12.0

_VERDICT = re.compile(
    r"(?:error|exception|panic|fatal)(?:\[\w+\]| \w+\d+)?:|traceback \(|file \".*\", line \d|\bfail(?:ed|ures?)?\b"
    r"|\d (?:tests? )?pass(?:ed|ing)|^(?:ok|pass)\b|(?:code:?|status|<returncode>) ?[1-9]",
    re.MULTILINE,
)
_VERDICTS_KEPT = 2  # from each end of a result


def appraise(signals: Signals) -> dict[bytes, int]:
    """Set every passage's value, and return the names' values."""
    heat = {source: score(weights.SOURCE, signals.of_source(draft, source)) for draft, source in signals.sources}
    odds = {
        source: [
            exp(SHARPNESS * (heat[source] + each)) * (passage.end - passage.start)
            for passage, each in zip(source.passages, scores(weights.PASSAGE, signals.of_passages(source)))
        ]
        for source in heat
    }
    per_odds = UNIT * QUOTING / (fsum(map(fsum, odds.values())) or 1)
    per_char = UNIT / (sum(len(source.text) for source in heat) or 1)
    outside_files = [p for draft, source in signals.sources if not draft.holds_file(source) for p in source.passages]
    per_cue = UNIT * RELEVANCE / (fsum(passage.cue for passage in outside_files) or 1)
    for draft, source in signals.sources:
        is_prose = draft.activity.kind in (PAGE, REPORT) and source is draft.result
        base = per_char * (PROSE if is_prose else ANY_TEXT)
        for passage, each in zip(source.passages, odds[source]):
            passage.quoting = per_odds * each
            passage.value = base * (passage.end - passage.start)
        if source is draft.result:
            for passage in _verdicts(draft):
                passage.value += per_char * VERDICT * (passage.end - passage.start + 100)
    for passage in outside_files:
        passage.value += per_cue * passage.cue

    name_odds = list(map(exp, scores(weights.NAME, signals.of_names(heat))))
    total = fsum(name_odds)
    return {name: int(UNIT * each / total) for name, each in zip(signals.passages_of, name_odds)}


def score(weight_of: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return sum(weight_of[name] * value for name, value in signals.items())


def scores(weight_of: Mapping[str, float], columns: Columns) -> list[float]:
    factors = [weight_of[name] for name in columns]
    return [sum(map(mul, factors, row)) for row in zip(*columns.values())]


def _verdicts(draft: Draft) -> Sequence[Passage]:
    """Where a command's output or an error says how it went: its first and last such lines, and its end."""
    passages = draft.result.passages
    if draft.call.is_error:
        ends = [passages[0], passages[-1]]
    elif draft.activity.kind == RUN:
        ends = []
    else:
        return ()
    found = [passage for passage in passages if _VERDICT.search(passage.text.lower())]
    if not found and not ends:
        return passages[-1:]
    return list(dict.fromkeys([*ends, *found[:_VERDICTS_KEPT], *found[-_VERDICTS_KEPT:]]))
