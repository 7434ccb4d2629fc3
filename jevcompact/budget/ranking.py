"""The order in which candidates get room. Nothing here is fitted: a point is worth being e times newer."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from math import log

from .candidates import Candidate

_BY_KIND = {"view": 1.0, "edit": 1.5, "report": 1.0}
_IN_USE = 0.5  # the agent came back to the call's file
_NAMED = 2
_REFETCHED = 2.5
_SUPERSEDED = -2
_PER_SIZE = -0.3  # for each unit of the logarithm of a call's size
_PER_CHANCE = 2  # the same for the chance that advice gives it
_LEFT_OUT = 0.25  # the chance of a call that advice leaves out
_JEV = 1.7  # between the calls that Jev ranks first and last


def score_of(candidate: Candidate, jev_rank: float) -> float:
    since, opinion = candidate.since, candidate.opinion
    if opinion is None:
        score = _PER_CHANCE * log(_LEFT_OUT) - log(since.calls + 3)
    else:  # the model has allowed for age, so its own order takes the place of that
        score = _PER_CHANCE * log(opinion.chance) - log(opinion.place + 3)
    score += _PER_SIZE * log(candidate.size) + _BY_KIND.get(candidate.activity.kind, 0) + _JEV * jev_rank
    if since.is_in_use:
        score += _IN_USE
    if candidate.is_named:
        score += _NAMED
    if candidate.is_refetched:
        score += _REFETCHED
    if since.is_repeated or since.is_outdated:
        score += _SUPERSEDED
    return score


def ranks_of(answers: Mapping[str, float]) -> dict[str, float]:
    """From -0.5 to 0.5. Only the order of Jev's answers counts, since their level differs from session to session."""
    ordered = sorted(answers.values())
    ranks = {}
    for call_id, answer in answers.items():
        middle = (bisect_left(ordered, answer) + bisect_right(ordered, answer)) / 2  # of the equal answers
        ranks[call_id] = middle / len(ordered) - 0.5
    return ranks
