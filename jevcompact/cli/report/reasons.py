"""Why a call was kept or shortened, in words. A score would not say it: it means something only beside the others."""

from __future__ import annotations

from ...core.result import Reason

REASONS: dict[Reason, str] = {
    "pinned": "It is in the first or the newest messages, which are never changed.",
    "user_text": "It carries the user's words.",
    "provider": "The provider allows no change to it.",
    "protected": "Its tool is one of those that you protected.",
    "instructions": "It loaded a skill or a file of instructions.",
    "task_list": "It is the newest task list.",
    "still_current": "One of the newest results says that this file is unchanged, and so relies on this call.",
    "short": "It is too short to be worth shortening.",
    "under_budget": "The transcript was already small enough.",
    "advised": "The model's advice asked for it.",
    "named": "The user named what it holds.",
    "kept": "It was judged worth its space.",
    "not_advised": "The model's advice did not ask for it.",
    "repeated": "The same call was made again later.",
    "outdated": "Its text is out of date: the file was edited afterwards, or the edit failed.",
    "over_budget": "There was no room for all of it, and other text was judged more likely to be needed.",
    "no_room": "Shortening the calls was not enough to get well under the token limit.",
    "lists_dropped": "It stays to carry the note about dropped calls, or because no result had room for one.",
    "result_dropped": "Jev's answer reached the threshold for the call, but not for its result.",
    "call_dropped": "Jev's answers were under the threshold for both the call and its result.",
    "call_required": "Jev's answers were under the threshold, but the provider needs the call.",
}
