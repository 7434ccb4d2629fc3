"""Claude Code session logs: a tree of rows, of which some wrap one block of an Anthropic message.

Each row names its parent. The client resumes by walking that *chain* back from the last message, as far as the newest
*boundary*, which is the row that a compaction leaves. claude_code_chain.py follows and mends the chain.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

from ..core.edits import Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry
from .anthropic import Anthropic
from .base import REMOVED, Format
from .claude_code_chain import MESSAGE_ROWS, blocks_of, is_boundary, live_rows, mend_links, reply_id
from .content import is_server_call, read_content, weigh
from .records import get, get_text, kind_of
from .turns import forbid_dropping, keep_turn_order, number_turns_by_reply

_MESSAGE = Anthropic()
_PLACE_OF_A_ROW = ("parentUuid", "uuid", "sessionId", "isSidechain", "timestamp", "cwd", "version")
_UNSENT_ATTACHMENTS = ("hook_", "prompt_snapshot")


class ClaudeCode(Format):
    name = "claude-code"

    def claims(self, item: Any) -> bool:
        if not isinstance(item, dict):
            return False
        if kind_of(item) in MESSAGE_ROWS:
            return isinstance(item.get("message"), dict)
        return "parentUuid" in item or "leafUuid" in item or ("sessionId" in item and "type" in item)

    def starts_afresh(self, item: Any) -> bool:
        return is_boundary(item) and not item.get("isSidechain")

    def live(self, items: Sequence[Any]) -> Container[int]:
        start = self.last_fresh_start(items)
        for index in range(start, len(items)):
            if not isinstance(items[index], dict):
                raise InvalidTranscript(f"must be an object, not {type(items[index]).__name__}", index)
        return live_rows(items, start)

    def read(self, item: Any) -> Entry:
        kind, message = kind_of(item), get(item, "message")
        if kind in MESSAGE_ROWS and isinstance(message, dict):
            entry = _MESSAGE.read(message if "role" in message else {**message, "role": kind})
            entry.thinking_wanted = None  # the client sees to stale thinking itself
            if item.get("isMeta") or item.get("isCompactSummary"):
                entry.text, entry.aside = "", entry.text  # the host wrote it, so it is no prompt
            return entry
        attachment = get(item, "attachment")
        if _is_typed_mid_turn(item):
            return read_content("user", get(attachment, "prompt"), "attachment.prompt")
        if kind == "attachment" and not kind_of(attachment).startswith(_UNSENT_ATTACHMENTS):
            entry = Entry("user")
            weigh(entry, attachment)
            return entry
        return Entry()

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        sent = [index for index, entry in enumerate(entries) if entry.role]
        sent_entries = [entries[index] for index in sent]
        number_turns_by_reply(sent_entries, (reply_id(items[index]) or index for index in sent))
        keep_turn_order(sent_entries)
        _keep_calls_beside_server_tools([items[index] for index in sent], sent_entries)
        if any(_is_typed_mid_turn(items[index]) for index in sent):
            _mark_prompts_typed_mid_turn(items[sent[0] :], entries[sent[0] :])

    def patch(self, item: Any, patch: Patch) -> Any:
        message = _MESSAGE.patch(item["message"], patch)
        return REMOVED if message is REMOVED else {**item, "message": message}

    def user_message(self, text: str, like: Any) -> Any:
        """The row takes the place of `like` in the chain."""
        place = {key: like[key] for key in _PLACE_OF_A_ROW if key in like}
        return {**place, "type": "user", "message": _MESSAGE.user_message(text, like)}

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        message = _MESSAGE.without_thinking(item["message"], get(original, "message"))
        if message is item["message"]:
            return item
        return REMOVED if message is REMOVED else {**item, "message": message}

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:
        start = self.last_fresh_start(items)
        patched[start:] = mend_links(items[start:], entries[start:], patched[start:])


def _is_typed_mid_turn(row: Any) -> bool:
    return kind_of(get(row, "attachment")) == "queued_command"


def _keep_calls_beside_server_tools(rows: Sequence[Any], entries: Sequence[Entry]) -> None:
    """The client joins the rows of one reply, so Anthropic's rule applies to their blocks together."""
    turns = set()
    for row, entry in zip(rows, entries):
        if entry.other_parts and any(map(is_server_call, blocks_of(row))):
            turns.add(entry.turn)
    forbid_dropping(use for entry in entries if entry.turn in turns for use in entry.uses)


def _mark_prompts_typed_mid_turn(rows: Sequence[Any], entries: Sequence[Entry]) -> None:
    """The client sends such a prompt inside the result that it hangs on, directly or through other rows."""
    hosts: dict[str, Entry] = {}
    for row, entry in zip(rows, entries):
        host = entry if kind_of(row) in MESSAGE_ROWS else hosts.get(get_text(row, "parentUuid"))
        if host is None:
            continue
        if uuid := get_text(row, "uuid"):
            hosts.setdefault(uuid, host)
        if _is_typed_mid_turn(row):
            for output in host.outputs:
                output.user_text = True
