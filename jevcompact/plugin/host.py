"""The messages of a compaction event, one for each content block, and what the host loses in rebuilding one.

A message that we hand back untouched keeps all that the event does not show: thinking, images, and whatever is attached
to it, such as a prompt typed mid-turn. So the conversation as the API gets it decides which edits are safe.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry, Output
from ..formats.anthropic import Anthropic
from ..formats.base import REMOVED
from ..formats.content import THINKING, weigh
from ..formats.plain import Plain
from ..formats.thinking import thinking_for_model
from ..formats.turns import forbid_dropping, keep_turn_order, number_turns_by_reply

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
    """The event's format. `api_messages` is the same conversation in Anthropic's, and `model` will continue it."""

    name = "claude-code-hook"

    def __init__(self, api_messages: Sequence[Any], model: str) -> None:
        anthropic = Anthropic()
        self._sent = [anthropic.read(message) for message in api_messages]
        self._reply_of = {use.id: message for message in self._sent for use in message.uses}
        self._sent_output = {output.id: output for message in self._sent for output in message.outputs}
        # The event shows each of these as a blank message: thinking, and the parts of a server's tool.
        blocks = [block for message in api_messages if message["role"] == "assistant" for block in message["content"]]
        self._unshown = [block for block in blocks if block["type"] not in ("text", "tool_use")]
        # Such a model refuses thinking that follows an edit. The host would then remove all of it, and ask again.
        # We leave that to the host if we do not know the model, since others refuse a conversation that lacks it.
        self._drops_thinking = thinking_for_model(model) == "drop"

    def read(self, item: Any) -> Entry:
        entry = super().read(item)
        for use in entry.uses:
            reply = self._reply_of.get(use.id, Entry())
            use.may_drop = len(entry.uses) == 1 and not reply.other_parts  # a server's tool may wait for this turn
            # The host parts a rebuilt use from its reply: from the thinking, and from parallel uses and their results.
            stands_alone = len(reply.uses) <= 1 and (self._drops_thinking or not reply.thinking_blocks)
            use.may_remove_arguments = use.may_drop and stands_alone
            use.mirrored = False  # the copy of the result is never sent, so it is no reason to rebuild a use
        for output in entry.outputs:
            if "handle" in item and output.id in self._sent_output:  # a rebuilt result has no handle and no images
                output.images = self._sent_output[output.id].images
                output.image_sources = self._sent_output[output.id].image_sources
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        self._weigh_blanks(entries)
        number_turns_by_reply(entries, self._reply_ids(entries))
        keep_turn_order(entries)
        if not self._drops_thinking:
            needed = self._ids_that_open_the_round()
            forbid_dropping(use for entry in entries for use in entry.uses if use.id in needed)

        # Attachments follow all the results of parallel calls, so which one carries them is unknown.
        shown = {output.id: output.text for entry in entries for output in entry.outputs}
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

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:
        """Removes the thinking that the model would refuse: all of it, or else what would end a reply."""
        continued: set[int] = set()  # the replies in which something stays after this point
        turn = -1  # thinking belongs to the reply of the block that follows it
        for index, entry in reversed(list(enumerate(entries))):
            if not entry.thinking_blocks:
                turn = entry.turn
                if entry.role == "assistant" and patched[index] is not REMOVED:
                    continued.add(turn)
            elif self._drops_thinking or turn not in continued:
                patched[index] = REMOVED

    def _weigh_blanks(self, entries: Sequence[Entry]) -> None:
        """Gives each blank message what it stands for."""
        blanks = [entry for entry in entries if entry.role == "assistant" and not entry.text and not entry.uses]
        if len(blanks) != len(self._unshown) and any(block["type"] not in THINKING for block in self._unshown):
            return  # there is no telling which of them are thinking, so they all stay
        unsent = repeat({"type": "thinking"})  # which the host has already left out
        for entry, block in zip(blanks, chain(self._unshown, unsent)):
            weigh(entry, block)

    def _ids_that_open_the_round(self) -> set[str]:
        """Older models think only at the start of a round of calls, and want that back until the next prompt."""
        opener = Entry()
        for previous, message in zip(self._sent, self._sent[1:]):
            if previous.role == "user" and not previous.outputs:
                opener = message
        is_open = bool(self._sent and self._sent[-1].outputs)
        return {use.id for use in opener.uses[-1:] if is_open and opener.thinking_blocks}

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
