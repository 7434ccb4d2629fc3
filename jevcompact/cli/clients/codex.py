"""Codex's sessions, which it calls threads.

    HOME/sessions/Y/M/D/rollout-TIME-THREAD.jsonl            a thread's first log
    HOME/sessions/Y/M/D/rollout-TIME-THREAD_ROLLOUT.jsonl    the log that takes over at a rewind
    HOME/jevcompact/THREAD/                                  our archive

The log of a rewind or a fork holds only what came after it. Its first row has a `history_base`, which names the
log that holds the rest and says how much of it counts. A copy holds all of its history itself.
"""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import InvalidTranscript, LimitExceeded
from ...core.limits import MAX_SIZE, TOO_BIG
from ...core.model import Entry
from ...formats.base import REMOVED
from ...formats.records import get, kind_of
from .. import files
from ..documents import Document, read_row
from ..json_text import Codec
from ..notice import is_notice, notice_of
from .base import Client, Copy, Row, newest_first, rows_in, without_token_counts

_LOG_NAME = re.compile(r"rollout-(?:[\d-]+T[\d-]{9})?(?P<thread>[^_.]+)(?:_(?P<rewind>[^.]+))?\.jsonl(?:\.zst)?")
_INHERITANCE_FIELDS = ("history_base", "forked_from_ordinal_exclusive")

# What Codex keeps of a thread in databases of its own. We only read those, so a copy cannot have it.
_NOT_COPIED = (
    (
        "goals_*.sqlite",
        "SELECT objective FROM thread_goals WHERE thread_id = ? AND status != 'complete'",
        "its goal {0!r}; clear the goal with `/goal clear`, and set it again in the copy",
    ),
    (
        "queue_*.sqlite",
        "SELECT 1 FROM queued_items WHERE thread_id = ?",
        "its queued messages; send or delete them first",
    ),
)


@dataclass(frozen=True, order=True)
class _Log:
    thread: str
    rewind: str  # empty in a thread's first log; these ids sort by time
    path: Path


class CodexClient(Client):
    def sessions(self) -> dict[str, Path]:
        return {log.thread: log.path for log in sorted(_logs(_home() / "sessions"))}  # the last rewind wins

    def newest_in(self, folder: Path) -> Path | None:
        for log in newest_first(self.sessions().values()):
            meta = _meta(itertools.islice(rows_in(log), 1))
            if meta.get("cwd") != str(folder) or get(meta.get("source"), "subagent"):
                continue
            if meta.get("history_base") or any(map(_is_reply, rows_in(log))):
                return log
        return None

    def archives(self) -> Iterable[Path]:
        return _home().glob("jevcompact/*")

    def whole_history(self, log: Path, document: Document) -> Document:
        if not continues_another_log(document.items):
            return document
        head, rest = _split_head(b"".join(document.pieces(document.items)))
        parts, size, seen = [rest], len(rest), {log}
        meta = _meta(document.items)
        while base := meta.get("history_base"):
            earlier = _find_base(log, get(base, "thread_id"))
            if earlier in seen:
                raise InvalidTranscript(f"{log}: its history leads back to {earlier} in a loop")
            seen.add(earlier)
            meta, inherited = _read_base(earlier, get(base, "end_byte_offset"))
            parts.append(inherited)
            size += len(inherited)
            if size > MAX_SIZE:
                raise LimitExceeded(f"{log}: with the history that it inherits, {TOO_BIG}")
        return files.load_bytes(f"{log} after the history that it inherits", b"".join([head, *reversed(parts)]))

    def plan_copy(self, log: Path, rows: Sequence[Row], new_id: str) -> Copy:
        thread = _meta(rows).get("id")
        if not isinstance(thread, str):
            raise InvalidTranscript(f"{log} has no session_meta row with an id, so Codex cannot resume it")
        live_log = self.sessions().get(thread, log)
        if log.resolve().is_relative_to((_home() / "sessions").resolve()) and not log.samefile(live_log):
            raise InvalidTranscript(f"{log} is from before a rewind, and the session goes on in {live_log}")
        if lost := next(_kept_in_databases(thread), None):
            raise InvalidTranscript(f"a copy of session {thread} would lack {lost}")
        # The client resumes nothing from outside its own folder.
        new_log = _home() / time.strftime(f"sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{new_id}.jsonl")
        return Copy(new_id, new_log, _home() / "jevcompact" / new_id, {}, f"codex resume {new_id}")

    def rows_for_copy(self, rows: Sequence[Row], entries: Sequence[Entry], copy: Copy) -> list[Any]:
        old_ids = _thread_ids(rows)
        ordinals = itertools.count()
        notice_is_due = True
        new_rows: list[Any] = []
        for row, entry in zip(rows, entries):
            if row is REMOVED or _is_notice_item(row.get("payload")):
                new_rows.append(REMOVED)
                continue
            in_its_place = [_row_for_copy(row, old_ids, copy.id)]
            if notice_is_due and entry.role and kind_of(row) == "response_item":
                in_its_place.insert(0, _notice_row(row, copy))
                notice_is_due = False
            if "ordinal" in row:
                in_its_place = [{**each, "ordinal": next(ordinals)} for each in in_its_place]
            new_rows.append(in_its_place)
        return new_rows


def continues_another_log(rows: Sequence[Any]) -> bool:
    """Whether the rows are those of a fork or a rewind, whose earlier history is in another file."""
    return bool(_meta(rows[:1]).get("history_base"))


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def _logs(folder: Path, pattern: str = "**/rollout-*") -> Iterator[_Log]:
    for path in folder.glob(pattern):
        if name := _LOG_NAME.fullmatch(path.name):
            yield _Log(name["thread"], name["rewind"] or "", path)


def _meta(rows: Iterable[Any]) -> dict[str, Any]:
    """What the log's first `session_meta` row says of its thread."""
    for row in rows:
        if kind_of(row) == "session_meta" and isinstance(meta := get(row, "payload"), dict):
            return meta
    return {}


def _is_reply(row: Row) -> bool:
    return kind_of(row) == "response_item" and get(row.get("payload"), "role") in (None, "assistant")


def _split_head(data: bytes) -> tuple[bytes, bytes]:
    """A log's first line, which is its `session_meta`, and the others."""
    head, newline, rest = data.lstrip().partition(b"\n")
    return head + newline, rest


def _find_base(log: Path, log_id: object) -> Path:
    """The log with that id. A `history_base` calls it a thread id, but after a rewind it is the rewind's."""
    candidates = itertools.chain(
        _logs(log.parent, "rollout-*"), _logs(_home() / "sessions"), _logs(_home() / "archived_sessions")
    )
    for candidate in candidates:
        if (candidate.rewind or candidate.thread) == log_id:
            return candidate.path
    raise FileNotFoundError(errno.ENOENT, f"its earlier history is in the log of {log_id}, which is missing", str(log))


def _read_base(log: Path, size: object) -> tuple[dict[str, Any], bytes]:
    """The `session_meta` of an earlier log, and the other rows in its first `size` bytes."""
    with files.naming(str(log)):
        data = files.read(str(log))
    if isinstance(size, int) and data[size - 1 : size] == b"\n":
        head, rest = _split_head(data[:size])
        if meta := _meta([read_row(head, Codec())]):
            return meta, rest
    raise InvalidTranscript(f"{log} holds the session's earlier history, but has been cut, changed or compressed")


def _kept_in_databases(thread: str) -> Iterator[str]:
    """What a copy of the thread would lack, in words for the user."""
    import sqlite3  # slow to import, and Claude Code's sessions do not need it

    folder = Path(os.environ.get("CODEX_SQLITE_HOME") or _home()).absolute()
    for pattern, query, description in _NOT_COPIED:
        for path in folder.glob(pattern):
            try:
                with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                    found = database.execute(query, [thread]).fetchone()
            except sqlite3.Error as error:
                if "no such table" in str(error):  # another version of Codex
                    continue
                raise OSError(errno.EIO, f"cannot tell what it holds of the session: {error}", str(path)) from None
            if found:
                yield description.format(*found)


def _thread_ids(rows: Sequence[Row]) -> set[str]:
    """The ids that the thread has had: its own, and those of the threads that it was forked from."""
    ids = [_meta(rows).get("id")]
    for row in rows:
        if kind_of(get(row, "payload")) == "item_completed":
            ids.append(get(row["payload"], "thread_id"))
    return {each for each in ids if isinstance(each, str)}


def _row_for_copy(row: Row, old_ids: set[str], new_id: str) -> Row:
    if not isinstance(row.get("payload"), dict) or kind_of(row) == "response_item":
        return row
    payload = {}
    for key, value in row["payload"].items():
        if key in ("id", "session_id", "thread_id") and isinstance(value, str) and value in old_ids:
            payload[key] = new_id
        elif key in ("info", "usage"):
            payload[key] = without_token_counts(value)
        elif key not in _INHERITANCE_FIELDS:
            payload[key] = value
    return {**row, "payload": payload}


def _is_notice_item(item: object) -> bool:
    content = get(item, "content")
    if get(item, "role") != "developer" or not isinstance(content, list) or len(content) != 1:
        return False
    return is_notice(get(content[0], "text"))


def _notice_row(neighbour: Row, copy: Copy) -> Row:
    """The notice is a developer message: the client sends it to the model, and does not show it as a prompt."""
    text = {"type": "input_text", "text": notice_of(copy.archive)}
    item = {"type": "message", "role": "developer", "content": [text]}
    return {"timestamp": neighbour.get("timestamp"), "type": "response_item", "payload": item}
