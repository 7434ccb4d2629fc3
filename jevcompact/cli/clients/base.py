"""What `session` needs to know of a client, and the parts that both clients share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.model import Entry
from ...formats.transcript import Transcript
from ..documents import Document, read_row
from ..json_text import Codec

Row = dict[str, Any]


@dataclass(frozen=True)
class Copy:
    """Where the copy of a session goes."""

    id: str
    log: Path
    archive: Path
    folders: dict[Path, Path]  # what the client keeps beside the original's log, and where the copy needs it
    resume_command: str


class Client(ABC):
    """Where a client keeps its sessions, and what it needs of a copy before it will resume it."""

    @abstractmethod
    def sessions(self) -> dict[str, Path]:
        """The log that the client would resume, by session id."""

    @abstractmethod
    def newest_in(self, folder: Path) -> Path | None:
        """The log of the newest conversation that was held in `folder`."""

    @abstractmethod
    def archives(self) -> Iterable[Path]:
        """The archive folders of the client's sessions."""

    def whole_history(self, log: Path, document: Document) -> Document:
        """All that the client would resume from `log`, whose own rows are `document`."""
        return document

    @abstractmethod
    def plan_copy(self, log: Path, rows: Sequence[Row], new_id: str) -> Copy:
        """Where the copy goes. Raises `InvalidTranscript` if it would not resume as the original does."""

    def without_stale_thinking(self, rows: Sequence[Row], original: Transcript) -> list[Any]:
        """The notice comes before all thinking, so a model that signs what precedes its thinking would refuse any."""
        return list(rows)

    @abstractmethod
    def rows_for_copy(self, rows: Sequence[Row], entries: Sequence[Entry], copy: Copy) -> list[Any]:
        """The compacted rows with the new id, no token counts and the notice, one for one.

        A row is live if its entry has a role. A row may be `REMOVED`, and may become a list of rows.
        """


def newest_first(logs: Iterable[Path]) -> list[Path]:
    existing = [log for log in logs if log.is_file()]
    return sorted(existing, key=lambda log: log.stat().st_mtime, reverse=True)


def rows_in(log: Path) -> Iterator[Row]:
    """The rows of a log, read only as far as they are asked for."""
    codec = Codec()
    with log.open("rb") as file:
        for line in file:
            row = read_row(line, codec)
            if row is not None:
                yield row


def without_token_counts(value: Any, key: str = "") -> Any:
    """A usage record with every count at zero. The original's figure would start a summary at once."""
    if isinstance(value, dict):
        return {name: without_token_counts(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [without_token_counts(item) for item in value]
    if key.endswith("tokens") and isinstance(value, int):
        return 0
    return value
