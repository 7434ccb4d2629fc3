"""Claude Code session logs: a tree of rows, of which some wrap one block of an Anthropic message."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry
from .anthropic import Anthropic, anchor, anchor_turn_order, blocks_of, has_server_call, strands_thinking
from .base import REMOVED, Format
from .content import read_content, weigh
from .records import get, kind_of, need

_MESSAGE = Anthropic()
_UNSENT_ATTACHMENTS = ("hook_", "prompt_snapshot")
_LINKS = ("parentUuid", "logicalParentUuid", "leafUuid", "sourceToolAssistantUUID")


class ClaudeCode(Format):
    name = "claude-code"

    def claims(self, item: Any) -> bool:
        if not isinstance(item, dict):
            return False
        wraps_message = kind_of(item) in ("user", "assistant") and isinstance(item.get("message"), dict)
        return wraps_message or not item.keys().isdisjoint(("parentUuid", "sessionId", "leafUuid"))

    def read(self, item: Any) -> Entry:
        kind = kind_of(item)
        if kind in ("user", "assistant") and isinstance(get(item, "message"), dict):
            entry = _MESSAGE.read({"role": kind, **need(item, "message", dict)})
            if get(item, "isMeta") or get(item, "isCompactSummary"):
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
        live = _live_rows(items, entries)
        turns: dict[Any, int] = {}
        turn = 0
        for index, row in enumerate(items):
            if index not in live:
                entries[index] = Entry()
            elif entries[index].role == "assistant":
                # Results can stand between the rows of one message.
                turn = turns.setdefault(_message_id(row) or index, 2 * len(turns) + 1)
                entries[index].turn = turn
            else:
                entries[index].turn = turn + turn % 2
        anchor_turn_order(entries)
        _anchor_calls_that_must_stay(items, entries)
        _mark_prompts_typed_mid_turn(items, entries)

    def patch(self, item: Any, patch: Patch) -> Any:
        message = _MESSAGE.patch(item["message"], patch)
        return REMOVED if message is REMOVED else {**item, "message": message}

    def repair(self, items: Sequence[Any], entries: Sequence[Entry], patched: list[Any]) -> None:
        changed = {_text(row, "uuid"): new for row, new in zip(items, patched) if new is not row}
        changed.pop(None, None)
        parents = _parents(items, entries)
        parents.update(_detours(parents, items, entries, patched))
        heirs: dict[str | None, str | None] = {u: parents[u] for u, new in changed.items() if new is REMOVED}
        for index, row in enumerate(items):
            if patched[index] is row and (twin := changed.get(_text(row, "uuid"))) is not None:
                # A row written twice must not bring back what its twin lost.
                patched[index] = twin if twin is REMOVED else {**row, "message": twin["message"]}
            if heirs and patched[index] is not REMOVED:
                links = {key: _survivor(heirs, row[key]) for key in _LINKS if _text(row, key) in heirs}
                if links:
                    patched[index] = {**patched[index], **links}


def _text(row: Any, key: str) -> str | None:
    value = get(row, key)
    return value if isinstance(value, str) else None


def _message_id(row: Any) -> str | None:
    return _text(get(row, "message"), "id")


def _is_boundary(row: Any) -> bool:
    return _text(row, "subtype") == "compact_boundary"


def _is_typed_mid_turn(row: Any) -> bool:
    return kind_of(get(row, "attachment")) == "queued_command"


def _parents(rows: Sequence[Any], entries: Sequence[Entry]) -> dict[str | None, str | None]:
    """After a plugin's compaction, a result still names its call from before the boundary.

    The client forgives that only in a result: from any other row, it would load the old history again.
    """
    boundary = max((index for index, row in enumerate(rows) if _is_boundary(row)), default=0)
    stale = {_text(row, "uuid") for row in rows[:boundary]} - {_text(row, "uuid") for row in rows[boundary:]}
    parents: dict[str | None, str | None] = {}
    previous = None
    for row, entry in zip(rows, entries):
        uuid, parent = _text(row, "uuid"), _text(row, "parentUuid")
        if entry.role or uuid not in parents:
            parents[uuid] = previous if entry.outputs and parent in stale else parent
        previous = uuid if entry.role else previous
    return parents


def _detours(
    parents: dict[str | None, str | None], rows: Sequence[Any], entries: Sequence[Entry], patched: Sequence[Any]
) -> dict[str | None, str | None]:
    """The chain runs through one of several parallel calls. If that one goes, it must run through one that stays."""
    turns: dict[str | None, int] = {}
    first_kept: dict[int, str | None] = {}
    for row, entry, new in zip(rows, entries, patched):
        if entry.role == "assistant":
            uuid = _text(row, "uuid")
            turns[uuid] = entry.turn
            if new is not REMOVED:
                first_kept.setdefault(entry.turn, uuid)
    leads_to: dict[str | None, str | None] = {}
    for turn, kept in first_kept.items():
        uuid = parents[kept]
        while uuid and uuid not in leads_to and turns.get(uuid, turn) == turn:
            leads_to[uuid], uuid = kept, parents.get(uuid)
    forks = leads_to.keys() & turns.keys()
    detours = {uuid: leads_to[parent] for uuid, parent in parents.items() if parent in forks}
    return {uuid: kept for uuid, kept in detours.items() if leads_to.get(uuid) != kept}  # or the chain would loop


def _survivor(heirs: dict[str | None, str | None], uuid: str | None) -> str | None:
    """The nearest ancestor that was not removed."""
    path = set()
    while uuid in heirs and uuid not in path:
        path.add(uuid)
        uuid = heirs[uuid]
    uuid = None if uuid in path else uuid
    heirs.update(dict.fromkeys(path, uuid))  # so that no run of removed rows is walked twice
    return uuid


def _live_rows(rows: Sequence[Any], entries: Sequence[Entry]) -> set[int]:
    """The rows that the client would send: after the last boundary, on the branch that ends the file."""
    # A subagent's own log is one long sidechain.
    main = any(entry.role and not get(row, "isSidechain") for row, entry in zip(rows, entries))
    by_uuid: dict[Any, int] = {}
    for index, row in enumerate(rows):
        if main and get(row, "isSidechain"):
            continue
        if _is_boundary(row):
            by_uuid.clear()
        if _text(row, "uuid") or entries[index].role:
            by_uuid.setdefault(_text(row, "uuid") or index, index)
    order = list(by_uuid.values())
    previous = dict(zip(order[1:], order))

    live: set[int] = set()
    at = next((index for index in reversed(order) if kind_of(rows[index]) in ("user", "assistant")), None)
    while at is not None and at not in live:
        live.add(at)
        if rows[at].get("parentUuid", "") is None:
            break
        # File order stands in for a parent that was torn, or lies before the boundary.
        parent = by_uuid.get(_text(rows[at], "parentUuid"))
        at = previous.get(at) if parent is None else parent
        while at in live:
            at = previous.get(at)

    # The chain misses parallel calls, their results, and what hangs on those.
    messages = {_message_id(rows[index]) for index in live} - {None}
    live.update(index for index in order if _message_id(rows[index]) in messages)
    call_ids = {use.id for index in live for use in entries[index].uses}
    for index in order:
        attached = kind_of(rows[index]) == "attachment" and by_uuid.get(_text(rows[index], "parentUuid")) in live
        if attached or any(output.id in call_ids for output in entries[index].outputs):
            live.add(index)
    return live


def _anchor_calls_that_must_stay(rows: Sequence[Any], entries: Sequence[Entry]) -> None:
    """The client joins the rows of one reply, so the rule applies to their blocks together."""
    replies: dict[int, list[int]] = {}
    for index, entry in enumerate(entries):
        if entry.role == "assistant":
            replies.setdefault(entry.turn, []).append(index)
    for indexes in replies.values():
        blocks = [block for at in indexes for block in blocks_of(get(rows[at], "message"))]
        if has_server_call(blocks) or strands_thinking(blocks):
            anchor([use for at in indexes for use in entries[at].uses])


def _mark_prompts_typed_mid_turn(rows: Sequence[Any], entries: Sequence[Entry]) -> None:
    """The client sends such a prompt inside the result that it hangs on, directly or through other rows."""
    hosts: dict[str | None, Entry] = {}
    for row, entry in zip(rows, entries):
        host = entry if kind_of(row) in ("user", "assistant") else hosts.get(_text(row, "parentUuid"))
        if host is None:
            continue
        hosts.setdefault(_text(row, "uuid") or "", host)
        if _is_typed_mid_turn(row):
            for output in host.outputs:
                output.user_text = True
