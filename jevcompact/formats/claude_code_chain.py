"""The chain of parent links in a Claude Code log: which rows it makes live, and how to mend it when rows go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.model import Entry
from .base import REMOVED
from .records import get, get_list, get_text, kind_of

MESSAGE_ROWS = ("user", "assistant")

_LINKS = ("parentUuid", "logicalParentUuid", "leafUuid", "sourceToolAssistantUUID")

# Each row's uuid, and its parent's. The empty string stands for none.
_Parents = dict[str, str]


def is_boundary(row: Any) -> bool:
    return isinstance(row, dict) and row.get("subtype") == "compact_boundary"


def reply_id(row: Any) -> str:
    """The id that the rows of one reply share."""
    return get_text(get(row, "message"), "id")


def blocks_of(row: Any) -> Sequence[Any]:
    return get_list(get(row, "message"), "content")


def live_rows(rows: Sequence[Any], start: int) -> set[int]:
    """The rows from `start` on that the client would send: the chain that ends the file, and what belongs with it."""
    by_uuid = _index_rows(rows, start)
    live = _walk_chain(rows, by_uuid)

    # The chain misses parallel calls, their results, and the attachments that hang on those.
    missed = [index for index in by_uuid.values() if index not in live and rows[index].get("type") != "progress"]
    if not missed:
        return live
    replies = {reply_id(rows[index]) for index in live if rows[index].get("type") == "assistant"} - {""}
    live.update(index for index in missed if reply_id(rows[index]) in replies)
    call_ids: set[str] = set()
    for index in live:
        if rows[index].get("type") == "assistant":
            call_ids.update(_ids_in(rows[index], "tool_use", "id"))
    for index in missed:
        row = rows[index]
        attached = row.get("type") == "attachment" and by_uuid.get(get_text(row, "parentUuid")) in live
        if attached or not call_ids.isdisjoint(_ids_in(row, "tool_result", "tool_use_id")):
            live.add(index)
    return live


def _index_rows(rows: Sequence[Any], start: int) -> dict[str | int, int]:
    """The index of each row that may be on the chain, in file order, by its uuid or else by that index."""
    # A subagent's own log is one long sidechain. In any other log, sidechains are not sent.
    has_main_chain = any(get(row, "type") in MESSAGE_ROWS and not get(row, "isSidechain") for row in rows)
    by_uuid: dict[str | int, int] = {}
    for index in range(start, len(rows)):
        row = rows[index]
        if has_main_chain and row.get("isSidechain"):
            continue
        if row.get("subtype") == "compact_boundary":
            by_uuid.clear()
        uuid = row.get("uuid")
        if uuid and isinstance(uuid, str):
            by_uuid.setdefault(uuid, index)
        elif row.get("type") in (*MESSAGE_ROWS, "attachment"):
            by_uuid[index] = index
    return by_uuid


def _walk_chain(rows: Sequence[Any], by_uuid: dict[str | int, int]) -> set[int]:
    order = list(by_uuid.values())
    previous = dict(zip(order[1:], order))
    chain: set[int] = set()
    at = next((index for index in reversed(order) if rows[index].get("type") in MESSAGE_ROWS), None)
    while at is not None:
        chain.add(at)
        parent = rows[at].get("parentUuid", "")
        if parent is None:
            break
        # File order stands in for a parent that was torn, or lies before the boundary, or closes a loop.
        at = by_uuid[parent] if isinstance(parent, str) and parent in by_uuid else previous.get(at)
        while at in chain:
            at = previous.get(at)
    return chain


def _ids_in(row: Any, kind: str, key: str) -> list[str]:
    return [get_text(block, key) for block in blocks_of(row) if kind_of(block) == kind]


def mend_links(rows: Sequence[Any], entries: Sequence[Entry], patched: Sequence[Any]) -> list[Any]:
    """`patched`, with each link to a removed row leading to the nearest row that stays."""
    uuids = [get_text(row, "uuid") for row in rows]
    changed = {uuid: new for uuid, row, new in zip(uuids, rows, patched) if uuid and new is not row}
    removed = [uuid for uuid, new in changed.items() if new is REMOVED]
    heirs: _Parents = {}
    if removed:
        parents = _parents(uuids, rows, entries)
        parents.update(_detours(parents, uuids, entries, patched))
        heirs = {uuid: parents[uuid] for uuid in removed}

    mended = []
    for uuid, row, new in zip(uuids, rows, patched):
        if new is row and uuid in changed:  # a row written twice must not bring back what its twin lost
            twin = changed[uuid]
            new = REMOVED if twin is REMOVED else {**row, "message": twin["message"]}
        if heirs and new is not REMOVED:
            for key in _LINKS:
                target = row.get(key)
                if isinstance(target, str) and target in heirs:
                    new = {**new, key: _survivor(heirs, target) or None}
        mended.append(new)
    return mended


def _parents(uuids: Sequence[str], rows: Sequence[Any], entries: Sequence[Entry]) -> _Parents:
    """After a plugin's compaction, a result still names its call from before the boundary.

    The client forgives that only in a result: from any other row, it would load the old history again. So such a result
    is taken to follow the message before it.
    """
    boundary = max((index for index, row in enumerate(rows) if is_boundary(row)), default=None)
    since_boundary = set(uuids[boundary:])
    parents: _Parents = {}
    previous = ""
    for uuid, row, entry in zip(uuids, rows, entries):
        parent = get_text(row, "parentUuid")
        if entry.outputs and parent and boundary is not None and parent not in since_boundary:
            parent = previous
        if entry.role or uuid not in parents:
            parents[uuid] = parent
        if entry.role:
            previous = uuid
    return parents


def _detours(parents: _Parents, uuids: Sequence[str], entries: Sequence[Entry], patched: Sequence[Any]) -> _Parents:
    """The chain runs through one of several parallel calls. If that one goes, it must run through one that stays."""
    turn_of: dict[str, int] = {}
    first_kept: dict[int, str] = {}
    for uuid, entry, new in zip(uuids, entries, patched):
        if entry.role == "assistant":
            turn_of[uuid] = entry.turn
            if new is not REMOVED:
                first_kept.setdefault(entry.turn, uuid)

    # For each ancestor of a reply's first kept row, back to the reply before: that kept row.
    leads_to: _Parents = {}
    for turn, kept in first_kept.items():
        ancestor = parents[kept]
        while ancestor and ancestor not in leads_to and turn_of.get(ancestor, turn) == turn:
            leads_to[ancestor] = kept
            ancestor = parents.get(ancestor, "")

    detours: _Parents = {}
    for uuid, parent in parents.items():
        forks_off = parent in leads_to and parent in turn_of
        if forks_off and leads_to.get(uuid) != leads_to[parent]:  # an ancestor's detour would make a loop
            detours[uuid] = leads_to[parent]
    return detours


def _survivor(heirs: _Parents, uuid: str) -> str:
    """The nearest ancestor that was not removed."""
    path = set()
    while uuid in heirs and uuid not in path:
        path.add(uuid)
        uuid = heirs[uuid]
    survivor = "" if uuid in path else uuid
    heirs.update(dict.fromkeys(path, survivor))  # so that no run of removed rows is walked twice
    return survivor
