"""What became of many conversations, added up."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ..core.result import Stats
from .terminal import Exit

# The fields of `Stats` that can be added up.
_COUNTS = (
    "chars_before",
    "chars_after",
    "tokens_before",
    "tokens_after",
    "calls",
    "pinned",
    "kept",
    "excerpted",
    "results_dropped",
    "calls_dropped",
    "images_removed",
    "thinking_removed",
    "requests",
)


@dataclass(frozen=True)
class Failure:
    """An input that could not be compacted, or is still over the token limit. `message` gives the place and cause."""

    file: str
    line: int | None
    code: Exit
    message: str


@dataclass
class Tally:
    conversations: int = 0
    counts: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(_COUNTS, 0)))
    fates: Counter[str] = field(default_factory=Counter)
    tools: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)

    def count(self, stats: Stats) -> None:
        self.conversations += 1
        self.counts.update({name: getattr(stats, name) for name in _COUNTS})

    def add(self, other: Tally) -> None:
        self.conversations += other.conversations
        self.counts.update(other.counts)
        self.fates.update(other.fates)
        self.tools |= other.tools
        self.failures += other.failures
