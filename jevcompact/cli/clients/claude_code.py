"""Claude Code's sessions.

HOME/projects/PROJECT/ID.jsonl    the log
HOME/projects/PROJECT/ID/         subagents' logs, saved output, and our archive in jevcompact/
HOME/tasks/ID/                    the task list; other folders, such as file-history/, are laid out alike
"""

from __future__ import annotations

import os
import re
import struct
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...core.model import Entry
from ...formats.base import REMOVED
from ...formats.records import get, get_text, kind_of
from ...formats.thinking import thinking_for_model
from ...formats.transcript import Transcript
from .. import shell
from ..notice import is_notice, notice_of
from .base import Client, Copy, Row, newest_first, rows_in, without_token_counts

_ARCHIVE = "jevcompact"  # the plugin's too
_LONGEST_PROJECT_NAME = 200
_PLAIN_NAME = re.compile(r"[\w-]+")
_FIELDS_OF_EVERY_ROW = ("isSidechain", "userType", "cwd", "sessionId", "version", "gitBranch", "timestamp")


class ClaudeCodeClient(Client):
    def sessions(self) -> dict[str, Path]:
        oldest_first = reversed(newest_first(_home().glob("projects/*/*.jsonl")))
        return {log.stem: log for log in oldest_first}  # a session that moved may have left an older log behind

    def newest_in(self, folder: Path) -> Path | None:
        for log in newest_first(_project_folder(folder).glob("*.jsonl")):
            if not log.name.startswith("agent-") and any(map(_is_reply, rows_in(log))):
                return log
        return None

    def archives(self) -> Iterable[Path]:
        return _home().glob(f"projects/*/*/{_ARCHIVE}")

    def plan_copy(self, log: Path, rows: Sequence[Row], new_id: str) -> Copy:
        project = log.parent
        if not _is_project_folder(project) and not shell.can_quote(str(project)):
            project = _project_folder(Path.cwd())
        new_log = project / f"{new_id}.jsonl"
        session = new_id if _is_project_folder(project) else shell.quote(str(new_log))

        folders = {}
        if old_id := _session_id(log, rows):
            for folder in _home().glob(f"*/{old_id}"):
                folders[folder] = folder.with_name(new_id)
            folders[log.with_name(old_id)] = project / new_id
        folders = {old: new for old, new in folders.items() if old.is_dir()}
        return Copy(new_id, new_log, project / new_id / _ARCHIVE, folders, f"claude --resume {session}")

    def without_stale_thinking(self, rows: Sequence[Row], original: Transcript) -> list[Any]:
        new_rows = list(rows)
        for index, entry in enumerate(original.entries):
            model = get_text(get(rows[index], "message"), "model")
            if entry.thinking_blocks and thinking_for_model(model) == "drop":
                new_rows[index] = original.format.without_thinking(rows[index])
        original.format.repair(original.items, original.entries, new_rows)  # only the original shows all the forks
        return new_rows

    def rows_for_copy(self, rows: Sequence[Row], entries: Sequence[Entry], copy: Copy) -> list[Any]:
        new_rows: list[Any] = [row if row is REMOVED else _row_for_copy(row, copy) for row in rows]
        live = [index for index, entry in enumerate(entries) if entry.role and get(rows[index], "message")]
        if not any(_is_notice_row(rows[index]) for index in live):
            # Rows from before a summary can be live, but the client gives them new parents.
            first = next((index for index in live if rows[index].get("isCompactSummary")), live[0])
            _put_notice_before(new_rows, first, copy)
        return new_rows


def _home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def _is_project_folder(folder: Path) -> bool:
    """The client finds a session in any of these by its id, wherever it is started."""
    return folder.parent.resolve() == (_home() / "projects").resolve()


def _project_folder(folder: Path) -> Path:
    """Where the client keeps the sessions that were held in `folder`."""
    chosen_name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    if os.environ.get("CLAUDE_CONFIG_DIR") and _PLAIN_NAME.fullmatch(chosen_name):
        return _home() / "projects" / chosen_name
    # The client is JavaScript, to which an emoji is two characters.
    code_units = [unit for (unit,) in struct.iter_unpack("<H", str(folder).encode("utf-16-le", "surrogatepass"))]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, code_units)))
    if len(name) > _LONGEST_PROJECT_NAME:
        name = f"{name[:_LONGEST_PROJECT_NAME]}-{_short_hash(code_units)}"
    return _home() / "projects" / name


def _short_hash(code_units: Iterable[int]) -> str:
    """Java's 32-bit string hash, without its sign, in base 36."""
    number = 0
    for unit in code_units:
        number = (31 * number + unit) % 2**32
    number = min(number, 2**32 - number)
    digits = ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits


def _is_reply(row: Row) -> bool:
    """The client also leaves logs that hold only a title, or a command such as /exit and a made-up reply."""
    return kind_of(row) == "assistant" and get(row.get("message"), "model") != "<synthetic>"


def _session_id(log: Path, rows: Sequence[Row]) -> str | None:
    """The id under which the client keeps the session's other files."""
    if _is_project_folder(log.parent):
        found: object = log.stem
    else:
        found = next((row["sessionId"] for row in reversed(rows) if "sessionId" in row), None)
    if isinstance(found, str) and _PLAIN_NAME.fullmatch(found):  # it becomes part of a path
        return found
    return None


def _row_for_copy(row: Row, copy: Copy) -> Row:
    if "sessionId" in row:
        row = {**row, "sessionId": copy.id}
    message = row.get("message")
    if not isinstance(message, dict):
        return row
    if message.get("usage"):
        return {**row, "message": {**message, "usage": without_token_counts(message["usage"])}}
    if _is_notice_row(row):
        return {**row, "message": {**message, "content": notice_of(copy.archive)}}
    return row


def _is_notice_row(row: Row) -> bool:
    return bool(row.get("isMeta")) and is_notice(get(row.get("message"), "content"))


def _put_notice_before(rows: list[Any], first: int, copy: Copy) -> None:
    """The notice is a meta row: the client sends it to the model, and does not show it as a prompt."""
    row = rows[first]
    notice = {
        "parentUuid": row.get("parentUuid"),
        "type": "user",
        "message": {"role": "user", "content": notice_of(copy.archive)},
        "isMeta": True,
        "uuid": str(uuid.uuid4()),
        **{field: row[field] for field in _FIELDS_OF_EVERY_ROW if field in row},
    }
    rows[first] = [notice, {**row, "parentUuid": notice["uuid"]}]
    for index in range(first + 1, len(rows)):
        if "uuid" in row and get(rows[index], "uuid") == row["uuid"]:  # the client sometimes writes a row twice
            rows[index] = {**rows[index], "parentUuid": notice["uuid"]}
