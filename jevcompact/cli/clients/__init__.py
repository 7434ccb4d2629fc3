"""The clients whose sessions can be copied, and finding a session among theirs."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import InvalidOption
from .base import Client, newest_first
from .claude_code import ClaudeCodeClient
from .codex import CodexClient

CLIENTS: dict[str, Client] = {"claude-code": ClaudeCodeClient(), "codex": CodexClient()}  # by their logs' format


def find_session(wanted: str | None) -> Path:
    """The file itself, the session whose id starts so, or the newest session of the present folder."""
    if not wanted:
        return _newest_session(Path.cwd())
    if os.path.isfile(wanted):
        return Path(wanted).absolute()
    found = []
    for client in CLIENTS.values():
        found += [log for session_id, log in client.sessions().items() if session_id.startswith(wanted)]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "no such file or session", wanted)
    if len(found) > 1:
        raise InvalidOption(
            f"{len(found)} sessions have an id that starts with {wanted!r}; give more of it, or the file"
        )
    return found[0]


def session_archives() -> Iterator[Path]:
    """The archive folders that `session` and the plugin have made among the clients' sessions."""
    for client in CLIENTS.values():
        yield from client.archives()


def _newest_session(folder: Path) -> Path:
    candidates = [client.newest_in(folder) for client in CLIENTS.values()]
    found = newest_first(log for log in candidates if log)
    if not found:
        raise FileNotFoundError(errno.ENOENT, "no Claude Code or Codex session was found for it", str(folder))
    return found[0]
