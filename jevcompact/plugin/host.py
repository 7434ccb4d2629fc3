"""The messages of a compaction event, one for each content block, and what the host loses in rebuilding one.

A message that we hand back untouched keeps all that the event does not show: thinking, images, and whatever is attached
to it, such as a prompt typed mid-turn. So the conversation as the API gets it decides which edits are safe.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry, Output
from ..formats.anthropic import Anthropic
from ..formats.base import REMOVED
from ..formats.plain import Plain
from ..formats.turns import number_turns_by_reply

# The host's routine reminders, which are stale with the result that they follow. Any other attachment is kept.
_ROUTINE = re.compile(
    r"<system-reminder>\s*(?:The (?:task tools haven't|TodoWrite tool hasn't) been used|The user hasn't heard from you"
    r"|<new-diagnostics>|<total_tokens>|Token usage: |USD budget: |[^\n]+ output style is active"
    r"|(?:Pre|Post)ToolUse\S* hook (?:success|additional context): )"
    r"(?:(?!<system-reminder>).)*?</system-reminder>",
    re.DOTALL,
)

# What a rebuilt message may hold. The host's other fields are copies of the original result.
_USE_FIELDS = ("tool_use_id", "tool", "input")
_RESULT_FIELDS = ("tool_use_id", "text", "isError")


class HostMessages(Plain):
    """The event's format. `api_messages` is the same conversation in Anthropic's."""

    name = "claude-code-hook"

    def __init__(self, api_messages: Sequence[Any]) -> None:
        anthropic = Anthropic()
        self._sent = [anthropic.read(message) for message in api_messages]
        self._reply_of: dict[str, Entry] = {}  # by the id of a use in the reply
        self._images_of: dict[str, int] = {}
        for message in self._sent:
            for use in message.uses:
                self._reply_of[use.id] = message
            for output in message.outputs:
                self._images_of[output.id] = output.images

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        for use in entry.uses:
            reply = self._reply_of.get(use.id, Entry())
            # The host discards thinking that has neither its own call nor text beside it.
            holds_thinking = reply.thinking_blocks > 0 and not reply.text.strip()
            use.may_drop = not holds_thinking and len(entry.uses) == 1
            # The host parts a rebuilt use from the parallel uses beside it, and their results are then lost.
            use.may_remove_arguments = use.may_drop and len(reply.uses) <= 1
            use.mirrored = False  # the copy of the result is never sent, so it is no reason to rebuild a use
        for output in entry.outputs:
            output.images = self._images_of.get(output.id, 0)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        number_turns_by_reply(entries, self._reply_ids(entries))
        outputs = [output for entry in entries for output in entry.outputs]
        shown = {output.id: output.text for output in outputs}

        # Attachments follow all the results of parallel calls, so which one carries them is unknown.
        editable: set[str] = set()
        for message in self._sent:
            if _has_no_attachment(message, shown):
                editable.update(output.id for output in message.outputs)
        for entry in entries:
            for output in entry.outputs:
                output.may_edit = output.id in editable and len(entry.outputs) == 1

    def patch(self, item: Any, patch: Patch) -> Any:
        message = super().patch(item, patch)
        if message is REMOVED:
            return REMOVED
        return {
            "role": message["role"],
            "text": message["text"],
            "toolUses": [_only(_USE_FIELDS, use) for use in message.get("toolUses") or ()],
            "toolResults": [_only(_RESULT_FIELDS, result) for result in message.get("toolResults") or ()],
        }

    def _reply_ids(self, entries: Sequence[Entry]) -> Iterator[int]:
        """For each of the assistant's blocks, the index at which its reply starts."""
        start = 0
        start_of: dict[Entry, int] = {}
        for index, entry in enumerate(entries):
            if entry.role != "assistant":
                start = index + 1
            elif entry.uses and entry.uses[0].id in self._reply_of:
                # The host runs a reply's calls early, so results can stand between its uses.
                start = start_of.setdefault(self._reply_of[entry.uses[0].id], start)
            yield start


def _only(names: Sequence[str], part: Mapping[str, Any]) -> dict[str, Any]:
    return {name: part[name] for name in names if name in part}


def _has_no_attachment(message: Entry, shown: Mapping[str, str]) -> bool:
    """Whether an API message holds only the results that the event shows, with their images and routine reminders."""
    if message.opaque_tokens or not _is_routine(message.text):
        return False
    return all(output.id in shown and _adds_nothing(output, shown[output.id]) for output in message.outputs)


def _adds_nothing(sent: Output, shown: str) -> bool:
    """Whether a result, as it is sent, is the text that the event shows and at most some routine reminders."""
    text, shown = sent.text.strip(), shown.strip()
    if not text.startswith(shown):  # the event may join a result's parts in another way
        text, shown = text.replace("\n", ""), shown.replace("\n", "")
    return sent.may_edit and text.startswith(shown) and _is_routine(text[len(shown) :])


def _is_routine(text: str) -> bool:
    return not _ROUTINE.sub("", text).strip()
