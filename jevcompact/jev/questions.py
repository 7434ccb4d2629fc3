"""What we ask about a call, and how the questions are split into requests."""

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

# One plain condition each. Telling Jev that a tool can be run again makes it score every result low.
_WORDING = {
    "call": (
        "The agent still needs to know that it made {} call {}.",
        "Bears on remaining work",
        "Finished or unrelated",
    ),
    "result": ("The agent will use the result of {} call {} again.", "Needed for remaining work", "Stale or unrelated"),
}
BOTH, RESULT_ONLY = ("call", "result"), ("result",)


def questions_for(calls: Sequence[ToolCall], kinds: tuple[str, ...]) -> Questions:
    return {f"{kind}_{call.id}": _question(kind, call.tool, call.id) for call in calls for kind in kinds}


def question_tokens(call: ToolCall) -> int:
    """What both questions about a call cost. Ids of one length cost the same."""
    return _tokens(call.tool, "t".ljust(len(call.id), "0"))


def batch_calls(calls: Sequence[ToolCall], state_tokens: int, max_request_tokens: int) -> list[list[ToolCall]]:
    """Fill requests in order, each with as many calls as fit beside the state."""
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
        if not batches or used + cost > room or len(batches[-1]) * len(BOTH) >= MAX_QUESTIONS:
            batches.append([])
            used = 0
        batches[-1].append(call)
        used += cost
    return batches


def _question(kind: str, tool: str, call_id: str) -> dict[str, Any]:
    condition, true, false = _WORDING[kind]
    instructions = condition.format(tool_name(tool), call_id)
    return {"type": "noul", "instructions": instructions, "criteria": {"true": true, "false": false}}


@lru_cache(maxsize=1024)
def _tokens(tool: str, call_id: str) -> int:
    return estimate_tokens(to_json({f"{kind}_{call_id}": _question(kind, tool, call_id) for kind in BOTH}))
