"""Jev's opinion of each call, asked in windows so that a transcript can be of any length."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..core.edits import Usage
from ..core.model import Entry, ToolCall
from ..core.pairing import pinned_indexes
from ..core.text import clip
from .asking import JevAsker, Request, ask_all
from .questions import MAX_QUESTIONS, RESULT_ONLY, questions_for
from .redaction import redact
from .state import fit, goal_for

_FRAME_TOKENS, _TOKENS_PER_CALL = 4000, 150
_NEWEST_MESSAGES, _NEWEST_CALLS = 6, 12
_FRAME_CHARS = 4000
_WIDEST_SWING = 1.6  # the best-ranked call's value is multiplied by this, and the worst's divided


def ask_about(
    asked: Sequence[ToolCall], entries: Sequence[Entry], calls: Sequence[ToolCall], goal: str | None, asker: JevAsker
) -> tuple[dict[str, float], Usage]:
    """Jev's answer for each call of `asked`, by call id."""
    frame = pinned_indexes(entries, _NEWEST_MESSAGES)
    # Every window repeats these, so they are cut to size only once.
    framing = {i: replace(entries[i], text=clip(redact(entries[i].text), _FRAME_CHARS)) for i in frame}
    framing_calls = [call for call in calls if call.held and call.call_index in frame][-_NEWEST_CALLS:]
    goal = clip(goal_for(entries, goal), _FRAME_CHARS)

    def request(window: Sequence[ToolCall], limit: int) -> Request:
        # Only the calls in question are shown: unrelated material makes Jev less accurate.
        uses = defaultdict(list)
        for call in (*window, *framing_calls):
            uses[call.call_index].append(call.use)
        indexes = sorted(frame.union(range(window[0].call_index, window[-1].call_index + 1)))
        part = [(i, replace(framing.get(i, entries[i]), uses=uses[i])) for i in indexes]
        limit = min(limit, _FRAME_TOKENS + _TOKENS_PER_CALL * len(window))
        state = fit(part, [*window, *framing_calls], frame, goal, limit)
        return Request(state, questions_for(window, RESULT_ONLY))

    count = -(-len(asked) // MAX_QUESTIONS)
    windows = [asked[len(asked) * at // count : len(asked) * (at + 1) // count] for at in range(count)]
    largest = _FRAME_TOKENS + _TOKENS_PER_CALL * MAX_QUESTIONS
    answers, usage = ask_all(asker, lambda limit: [request(window, limit) for window in windows], largest)
    return {call.id: answers[f"result_{call.id}"] for call in asked}, usage


def weights_by_rank(answers: dict[str, float]) -> dict[str, float]:
    """Only the order of the answers counts, because their level differs from one session and model to the next."""
    ranked = sorted(answers.values())
    return {
        call_id: _WIDEST_SWING ** ((bisect_left(ranked, answer) + bisect_right(ranked, answer)) / len(ranked) - 1)
        for call_id, answer in answers.items()
    }
