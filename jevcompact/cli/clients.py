"""Where Claude Code and Codex keep their sessions, and what each needs of a copy before it will resume it."""

from __future__ import annotations

import errno
import json
import os
import re
import shlex
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InvalidOption
from ..formats.records import get, kind_of

Row = dict[str, Any]


class ClaudeCodeClient:
    def home(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")

    def sessions(self) -> Iterable[Path]:
        return self.home().glob("projects/*/*.jsonl")

    def newest_in(self, folder: Path) -> Iterator[Path]:
        project = self.home() / "projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))
        return (path for path in _newest_first(project.glob("*.jsonl")) if not path.name.startswith("agent-"))

    def session_id(self, rows: Sequence[Row]) -> Any:
        return _last(rows, "sessionId")

    def path_for_copy(self, original: Path, new_id: str) -> Path:
        return original.with_name(f"{new_id}.jsonl")

    def row_for_copy(self, row: Row, old_id: Any, new_id: str) -> Row:
        if "sessionId" in row:
            row = {**row, "sessionId": new_id}
        if get(row.get("message"), "usage"):  # the old figure would start a summary at once
            row = {**row, "message": {**row["message"], "usage": _zeroed(row["message"]["usage"])}}
        return row

    def resume_command(self, copy: Path, new_id: str) -> str:
        # The client looks an id up only among the present folder's sessions.
        here = copy in self.newest_in(Path.cwd())
        return f"claude --resume {new_id if here else shlex.quote(str(copy))}"


class CodexClient:
    def home(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")

    def sessions(self) -> Iterable[Path]:
        return self.home().glob("sessions/*/*/*/rollout-*.jsonl")

    def newest_in(self, folder: Path) -> Iterator[Path]:
        for path in _newest_first(self.sessions()):
            with path.open("rb") as file:
                try:
                    meta = get(json.loads(file.readline()), "payload")
                except ValueError:
                    continue
            if get(meta, "cwd") == str(folder) and not get(get(meta, "source"), "subagent"):
                yield path

    def session_id(self, rows: Sequence[Row]) -> Any:
        return next((get(row.get("payload"), "id") for row in rows if kind_of(row) == "session_meta"), None)

    def path_for_copy(self, original: Path, new_id: str) -> Path:
        # The client resumes nothing from outside its own folder.
        return self.home() / time.strftime(f"sessions/%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S-{new_id}.jsonl")

    def row_for_copy(self, row: Row, old_id: Any, new_id: str) -> Row:
        payload = row.get("payload")
        if not isinstance(payload, dict) or kind_of(row) == "response_item":
            return row
        changes = {key: new_id for key, value in payload.items() if old_id and value == old_id and key.endswith("id")}
        for key in ("info", "usage"):  # the old figures would start a summary at once
            if isinstance(payload.get(key), dict):
                changes[key] = _zeroed(payload[key])
        return {**row, "payload": {**payload, **changes}} if changes else row

    def resume_command(self, copy: Path, new_id: str) -> str:
        return f"codex resume {new_id}"


CLIENTS: dict[str, ClaudeCodeClient | CodexClient] = {"claude-code": ClaudeCodeClient(), "codex": CodexClient()}


def find_session(wanted: str | None) -> Path:
    """The file itself, the session whose id starts so, or the newest session of the present folder."""
    if wanted is None:
        found = _newest_first(filter(None, (next(client.newest_in(Path.cwd()), None) for client in CLIENTS.values())))
        if not found:
            raise FileNotFoundError(errno.ENOENT, "no Claude Code or Codex session was found for it", str(Path.cwd()))
        return found[0]
    if os.path.isfile(wanted):
        return Path(wanted).absolute()
    found = [path for client in CLIENTS.values() for path in client.sessions() if path.stem[-36:].startswith(wanted)]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "no such file or session", wanted)
    if len(found) > 1:
        raise InvalidOption(
            f"{len(found)} sessions have an id that starts with {wanted!r}; give more of it, or the file"
        )
    return found[0]


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)


def _last(rows: Sequence[Row], key: str) -> Any:
    return next((row[key] for row in reversed(rows) if key in row), None)


def _zeroed(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _zeroed(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_zeroed(item) for item in value]
    return 0 if key.endswith("tokens") and isinstance(value, int) else value
