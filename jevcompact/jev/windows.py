"""Jev's opinion of each call for the budget rule, asked in windows so that a transcript can be of any length.

A window shows the calls in question, the talk between them, and a *frame*: the goal, and the first and newest
messages. Other calls are left out, because unrelated material makes Jev less accurate.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ..core.edits import Usage
from ..core.model import Entry, ToolCall
from ..core.pairing import pinned_indexes
from ..core.text import clip
from .asking import Inquiry, JevAsker, ask_all
from .fitting import fit
from .questions import MAX_QUESTIONS, result_questions_for
from .redaction import redact
from .state import History, ShownMessage, goal_for, show_call

_FRAME_TOKENS = 4000
_TOKENS_PER_CALL = 150
_TEXT_CHARS = 4000

# Every window repeats the frame, so it has a fixed size however many parts the pinned messages have.
_NEWEST_MESSAGES = 6
_FRAME_TEXTS_AT_EACH_END = 12
_FRAME_CALLS = 12


def ask_about(
    asked: Sequence[ToolCall], entries: Sequence[Entry], calls: Sequence[ToolCall], goal: str | None, asker: JevAsker
) -> tuple[dict[str, float], Usage]:
    """Jev's answer for each call of `asked`, by call id."""
    if not asked:
        return {}, Usage()
    pinned = pinned_indexes(entries, _NEWEST_MESSAGES)
    spoken = [index for index in sorted(pinned) if entries[index].text.strip()]
    frame_indexes = spoken[:_FRAME_TEXTS_AT_EACH_END] + spoken[-_FRAME_TEXTS_AT_EACH_END:]
    held = [call for call in calls if call.held and call.call_index in pinned]
    frame_calls = [(call.call_index, show_call(call.use, call)) for call in held[-_FRAME_CALLS:]]
    goal = clip(goal_for(entries, goal), _TEXT_CHARS)

    @cache  # a message can be in many windows
    def text_at(index: int) -> str:
        return clip(redact(entries[index].text), _TEXT_CHARS)

    inquiries = []
    for window in _windows(asked):
        calls_at = defaultdict(list)
        for call in window:
            calls_at[call.call_index].append(show_call(call.use, call))
        for index, shown in frame_calls:
            calls_at[index].append(shown)
        messages = []
        for index in sorted({*frame_indexes, *calls_at, *range(window[0].call_index, window[-1].call_index)}):
            if calls_at[index] or text_at(index).strip():
                is_old = index not in pinned
                messages.append(ShownMessage(index, entries[index].role, text_at(index), calls_at[index], is_old))
        history = History(goal, messages)
        fitted = fit(history, _FRAME_TOKENS + _TOKENS_PER_CALL * len(window))
        inquiries.append(Inquiry(history, fitted, [result_questions_for(window)]))

    answers, usage = ask_all(asker, inquiries)
    return {call.id: answers[f"result_{call.id}"] for call in asked}, usage


def _windows(asked: Sequence[ToolCall]) -> list[Sequence[ToolCall]]:
    """As few runs of neighbouring calls as can be, of even size."""
    in_order = sorted(asked, key=lambda call: call.call_index)
    count = math.ceil(len(asked) / MAX_QUESTIONS)
    bounds = [len(asked) * number // count for number in range(count + 1)]
    return [in_order[start:end] for start, end in zip(bounds, bounds[1:])]
