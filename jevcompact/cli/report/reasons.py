"""Why a call was kept, shortened or removed, in words."""

from __future__ import annotations

from ...core.model import Reason
from ...core.result import Decision

REASONS: dict[Reason, str] = {
    "pinned": "It is in the first or the newest messages, which are never changed.",
    "user_text": "It carries the user's words.",
    "provider": "The provider allows no change to it.",
    "protected": "Its tool is one of those that you protected.",
    "instructions": "It loaded a skill or a file of instructions.",
    "task_list": "It is the newest task list.",
    "still_current": "One of the newest results says that this file is unchanged, and so relies on this call.",
    "under_budget": "The transcript was already small enough.",
    "advised": "The model's advice asked for it.",
    "named": "The user named what it holds.",
    "refetched": "The agent has already had to fetch it twice.",
    "kept": "There was room for it.",
    "shows_work": "Its result had no room, but without the call the assistant would seem to have made none here.",
    "call_required": "Its result could go, but the provider needs the call.",
    "lists_dropped": "One call has to stay for the list.",
    "no_room": "The room went to calls that are more likely to be needed.",
    "repeated": "The same call was made again later.",
    "outdated": "Its text is out of date: the file was changed afterwards, or the edit failed.",
    "result_dropped": "Jev's answer reached the threshold for the call, but not for its result.",
    "call_dropped": "Jev's answers were under the threshold for both the call and its result.",
}

_FOR_PASSAGES: dict[Reason, str] = {
    "advised": "The model chose these passages. The opening and closing lines come with them.",
    "named": "These passages hold something that the user named. The opening and closing lines come with them.",
}


def reason_for(decision: Decision, fate: str) -> str:
    if fate == "earlier":
        return "This run left its text as it was."
    if fate == "whole" and decision.reason == "lists_dropped":  # only the list came or went
        return REASONS["kept"]
    if fate == "shortened" and decision.reason in _FOR_PASSAGES:
        return _FOR_PASSAGES[decision.reason]
    if decision.reason == "kept" and decision.keep_call is not None:  # under the threshold rule
        return "Jev's answers decided."
    return REASONS[decision.reason]
