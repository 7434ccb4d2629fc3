"""The messages of a compaction event, one for each content block, and what the host loses in rebuilding one.

A message that we hand back untouched keeps all that the event does not show: thinking, images, and whatever is attached
to it, such as a prompt typed mid-turn. So the conversation as the API gets it decides which edits are safe.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry, Output
from ..formats.anthropic import Anthropic
from ..formats.base import REMOVED
from ..formats.plain import Plain

# The host's routine reminders, which are stale with the result that they follow. Any other attachment is kept.
_ROUTINE = re.compile(
    r"<system-reminder>\s*(?:The (?:task tools haven't|TodoWrite tool hasn't) been used|The user hasn't heard from you"
    r"|<new-diagnostics>|<total_tokens>|Token usage: |USD budget: |[^\n]+ output style is active"
    r"|(?:Pre|Post)ToolUse\S* hook (?:success|additional context): )"
    r"(?:(?!<system-reminder>).)*?</system-reminder>",
    re.DOTALL,
)
_FIELDS = {"toolUses": ("tool_use_id", "tool", "input"), "toolResults": ("tool_use_id", "text", "isError")}


class HostMessages(Plain):
    name = "claude-code-hook"

    def __init__(self, api_messages: Sequence[Any], protect_tools: Collection[str] = ()) -> None:
        self._protect_tools = protect_tools
        sent = list(map(Anthropic().read, api_messages))
        self._caller = {use.id: message for message in sent for use in message.uses}
        self._answer = {output.id: message for message in sent for output in message.outputs}
        self._images = {output.id: output.images for message in sent for output in message.outputs}

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        for use in entry.uses:
            use.mirrored = False  # the copy is never sent, and a rebuilt call would leave its siblings
            use.may_edit = use.tool not in self._protect_tools
            caller = self._caller.get(use.id, Entry())
            # The host discards thinking that has neither its own call nor text beside it.
            use.may_drop = (not caller.thinking_blocks or bool(caller.text.strip())) and len(entry.uses) == 1
            use.may_remove_arguments = use.may_drop and len(caller.uses) <= 1
        for output in entry.outputs:
            output.images = self._images.get(output.id, 0)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        self._number_turns(entries)
        shown = {output.id: output.text for entry in entries for output in entry.outputs}
        answers = {id(message): message for message in self._answer.values()}.values()
        # Attachments follow all the results of parallel calls, so which one carries them is unknown.
        editable = {output.id for message in answers if _is_bare(message, shown) for output in message.outputs}
        for entry in entries:
            for output in entry.outputs:
                output.may_edit = output.id in editable and len(entry.outputs) == 1

    def patch(self, item: Any, patch: Patch) -> Any:
        message = super().patch(item, patch)
        if message is REMOVED:
            return REMOVED
        parts = {
            key: [{name: part[name] for name in names if name in part} for part in message.get(key) or ()]
            for key, names in _FIELDS.items()
        }
        return {"role": message["role"], "text": message["text"], **parts}

    def _number_turns(self, entries: Sequence[Entry]) -> None:
        """Replies have odd numbers. Results can stand between the calls of one reply, which began them early."""
        turn, replies = 0, dict[int, int]()
        for entry in entries:
            turn += (entry.role == "assistant") != turn % 2
            if entry.uses and (caller := self._caller.get(entry.uses[0].id)):
                turn = replies.setdefault(id(caller), turn)
            entry.turn = turn


def _is_bare(message: Entry, shown: dict[str, str]) -> bool:
    """Whether an API message holds only the results that the event shows, with their images and routine reminders."""
    return (
        not message.opaque_tokens
        and _is_routine(message.text)
        and all(output.id in shown and _adds_nothing(output, shown[output.id]) for output in message.outputs)
    )


def _adds_nothing(sent: Output, shown: str) -> bool:
    text, shown = sent.text.strip(), shown.strip()
    if not text.startswith(shown):  # the event may join a result's parts in another way
        text, shown = "".join(text.split("\n")), "".join(shown.split("\n"))
    return sent.may_edit and text.startswith(shown) and _is_routine(text[len(shown) :])


def _is_routine(text: str) -> bool:
    return not _ROUTINE.sub("", text).strip()
