"""Telling the user's own words from what a host or a tool wrote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from .model import Entry, Output, Use

_GOAL_PROMPTS = 3

_ASKING_TOOL = (  # USER-1
    r"(?:.*_)?(?:ask|prompt|confirm_?with)_?(?:the_?)?(?:user|human|customer|follow_?up)\w*"
    r"|(?:.*__)?\w*clarif(?:y|ication)\w*"
    r"|(?:.*__)?(?:get_?|request_?)?(?:user|human)_?(?:input|feedback|approval|confirmation)"
    r"|ask|(?:ask_?)?questions?|human"
)
_USER_REPLY = re.compile(
    r"\s*(?:(?:<\w+>|Error: )\s*)?"
    r"(?:(?:the )?user (?:has )?(?:answered|approved|rejected|denied|said|chose|doesn't want)"
    r"|your questions? ha(?:s|ve) been answered)",
    re.IGNORECASE,
)
_LONGEST_REPLY = 10_000  # a longer text is a log that happens to start so, unless it repeats an approved plan
_FEEDBACK = "the user said:"
_TYPED_MID_TURN = "<system-reminder>\nThe user sent "

_NOTICE_TAG = (
    r"<(system-reminder|command-(?:name|message|args)|local-command-(?:stdout|stderr|caveat)"
    r"|bash-(?:input|stdout|stderr)|task-notification|subagent_notification|environment_context|turn_aborted|user_instructions)>"
)
_NOTICE_OPENINGS = ("[Request interrupted by user", "# AGENTS.md instructions", "Base directory for this skill:")


def carries_user_text(use: Use, output: Output) -> bool:
    """Whether a result is an answer, an approval or a rejection, or holds a prompt typed mid-turn."""
    text = output.text
    return (
        output.user_text
        or _asks_the_user(use.tool)
        or (_USER_REPLY.match(text) is not None and (len(text) <= _LONGEST_REPLY or "plan" in use.tool.lower()))
        or (output.is_error and _FEEDBACK in text)
        or _TYPED_MID_TURN in text
    )


def recent_prompts(entries: Sequence[Entry], count: int = _GOAL_PROMPTS) -> list[str]:
    """The last things that the user typed, oldest first. The last three are the goal, if the caller gives none."""
    prompts: list[str] = []
    for entry in reversed(entries):
        if entry.role == "user" and not entry.outputs and (prompt := _without_notices(entry.text)):
            prompts.append(prompt)
            if len(prompts) == count:
                break
    return prompts[::-1]


@lru_cache(maxsize=1024)
def _asks_the_user(tool: str) -> bool:
    return re.fullmatch(_ASKING_TOOL, tool, re.IGNORECASE) is not None


def _without_notices(text: str) -> str:
    pieces, position = [], 0
    while tag := re.compile(_NOTICE_TAG).search(text, position):
        pieces.append(text[position : tag.start()])
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        position = len(text) if end < 0 else end + len(closing)
    prompt = "".join([*pieces, text[position:]]).strip()
    return "" if prompt.startswith(_NOTICE_OPENINGS) else prompt
