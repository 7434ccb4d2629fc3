"""What Jev may be told of a transcript. All of it is redacted here, and it never holds a result's text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..core.model import Entry, ToolCall, Use
from ..core.text import clip, to_json
from ..core.user_text import recent_prompts
from .redaction import redact, redact_arguments

MAX_INPUT_CHARS = 1000  # the most of a call's input that any state shows (FIT-1)
_PROMPT_CHARS = 500
_TOOL_NAME_CHARS = 64


@dataclass
class ShownCall:
    """A use, and the size of its result."""

    id: str
    tool: str
    input: dict[str, Any]  # its far end can be missing
    input_json: str
    result: str


@dataclass
class ShownMessage:
    index: int
    role: str
    text: str
    calls: Sequence[ShownCall]
    is_old: bool  # not pinned


@dataclass(frozen=True)
class History:
    """The goal and the messages, before they are fitted into a state."""

    goal: str
    messages: Sequence[ShownMessage]


@dataclass(frozen=True)
class FittedState:
    """A state for Jev, its estimated size, and the name of the stage at which it fitted."""

    state: dict[str, Any]
    tokens: int
    stage: str


def whole_history(
    entries: Sequence[Entry], calls: Iterable[ToolCall], pinned: Collection[int], goal: str | None
) -> History:
    """Each message that has a use or some text (STATE-2)."""
    call_of = {id(call.use): call for call in calls}
    messages = []
    for index, entry in enumerate(entries):
        if entry.uses or entry.text.strip():
            text = redact(entry.text) if entry.text else ""
            shown = [show_call(use, call_of.get(id(use))) for use in entry.uses]
            messages.append(ShownMessage(index, entry.role, text, shown, index not in pinned))
    return History(goal_for(entries, goal), messages)


def goal_for(entries: Sequence[Entry], given: str | None) -> str:
    """The caller's goal (GOAL-1), or else the newest prompts (GOAL-2)."""
    if given:
        return redact(given)
    return "\n".join(clip(redact(prompt), _PROMPT_CHARS) for prompt in recent_prompts(entries))


def show_call(use: Use, call: ToolCall | None) -> ShownCall:
    """`call` is the one that `use` belongs to, if any (STATE-3, STATE-4)."""
    arguments = redact_arguments(use.input, MAX_INPUT_CHARS)
    input_json = use.input_json if arguments == use.input else to_json(arguments)
    if call is None:
        return ShownCall("-", tool_name(use.tool), arguments, input_json, "none")
    outcome = "error" if call.output.is_error else "ok"
    return ShownCall(call.id, tool_name(use.tool), arguments, input_json, f"{outcome} {len(call.output.text)}ch")


@lru_cache(maxsize=1024)
def tool_name(tool: str) -> str:
    """STATE-5."""
    return clip(redact(tool), _TOOL_NAME_CHARS)
