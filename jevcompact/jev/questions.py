"""What we ask about a call (ASK-1), and how the questions are split into requests (ASK-2 to ASK-4)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..core.errors import HistoryTooLarge
from ..core.model import ToolCall
from ..core.options import check_count
from ..core.text import to_json
from .estimate import estimate_tokens
from .state import tool_name

Questions = dict[str, dict[str, Any]]

MAX_QUESTIONS = 64  # the most that self-hosted servers take
REQUEST_OVERHEAD = 20
_MAX_CALLS = MAX_QUESTIONS // 2


# Each question is one plain condition. Telling Jev that a tool can be run again makes it score every result low.
def _call_question(tool: str, call_id: str) -> dict[str, Any]:
    return {
        "type": "noul",
        "instructions": f"The agent still needs to know that it made {tool} call {call_id}.",
        "criteria": {"true": "Bears on remaining work", "false": "Finished or unrelated"},
    }


def _result_question(tool: str, call_id: str) -> dict[str, Any]:
    return {
        "type": "noul",
        "instructions": f"The agent will use the result of {tool} call {call_id} again.",
        "criteria": {"true": "Needed for remaining work", "false": "Stale or unrelated"},
    }


def _both_questions(tool: str, call_id: str) -> Questions:
    return {f"call_{call_id}": _call_question(tool, call_id), f"result_{call_id}": _result_question(tool, call_id)}


def questions_for(calls: Sequence[ToolCall]) -> Questions:
    """The threshold rule's two questions about each call."""
    questions: Questions = {}
    for call in calls:
        questions.update(_both_questions(tool_name(call.use.tool), call.id))
    return questions


def result_questions_for(calls: Sequence[ToolCall]) -> Questions:
    """The budget rule's one question about each call."""
    return {f"result_{call.id}": _result_question(tool_name(call.tool), call.id) for call in calls}


def question_tokens(call: ToolCall) -> int:
    """What both questions about a call cost (ASK-2)."""
    return _question_tokens(call.use.tool, len(call.id))


@lru_cache(maxsize=1024)
def _question_tokens(tool: str, id_length: int) -> int:
    any_such_id = "t".ljust(id_length, "0")  # ids of one length cost the same
    return estimate_tokens(to_json(_both_questions(tool_name(tool), any_such_id)))


def batch_calls(calls: Sequence[ToolCall], state_tokens: int, max_request_tokens: int) -> list[list[ToolCall]]:
    """Fill requests in order, each with as many calls as fit beside the state, and with at most 32.

    Raises `HistoryTooLarge` if the state leaves no room for one call's questions.

        batches = batch_calls(collect_tool_calls(messages), fit_state(messages).tokens, 30_000)
    """
    check_count("state_tokens", state_tokens, 0)
    check_count("max_request_tokens", max_request_tokens, 1)
    room = max_request_tokens - state_tokens - REQUEST_OVERHEAD
    batches: list[list[ToolCall]] = []
    used = 0
    for call in calls:
        cost = question_tokens(call)
        if cost > room:
            raise HistoryTooLarge(
                f"a state of {state_tokens} tokens leaves no room for questions in a request of {max_request_tokens}"
            )
        if not batches or used + cost > room or len(batches[-1]) == _MAX_CALLS:  # ASK-3, ASK-4
            batches.append([])
            used = 0
        batches[-1].append(call)
        used += cost
    return batches
