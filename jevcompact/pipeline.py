"""The one path that both rules and every format take: read, pair and pin, plan, rebuild, count."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import threshold
from .core.edits import Edit, Plan
from .core.errors import InvalidOption
from .core.model import Entry
from .core.options import BudgetOptions, CompactOptions
from .core.pairing import pair_calls, pinned_indexes
from .core.result import CompactResult, Stats
from .core.tokens import context_tokens, entry_chars, entry_tokens
from .formats.base import Format
from .formats.transcript import Rebuilt, Transcript
from .jev.asking import JevAsker


class Outcome(NamedTuple):
    result: CompactResult
    edits: dict[str, Edit]
    rebuilt: Rebuilt


class Compaction:
    """A transcript that has been read, paired and pinned. The type of `options` chooses the rule."""

    def __init__(
        self,
        messages: Sequence[Any],
        options: BudgetOptions | CompactOptions,
        format: str | Format | None = None,
        thinking: str = "drop",
        count_tokens: Callable[[str], int] | None = None,
    ) -> None:
        self.started = time.perf_counter()
        self.options = options
        self.count = context_tokens if count_tokens is None else _checked_counter(count_tokens)
        self.transcript = Transcript(messages, format, thinking)
        self.entries = self.transcript.entries
        self.pinned = pinned_indexes(self.entries, options.preserve_recent_messages)
        self.calls = pair_calls(self.entries, self.pinned)
        self._entry_tokens: list[int] = []

    def run(self, asker: JevAsker | None) -> Outcome:
        if isinstance(self.options, BudgetOptions):
            from . import budget  # its patterns take milliseconds to compile

            asker = None if asker is None else _checked_asker(asker)
            plan = budget.plan(self.entries, self.calls, asker, self.options, self._tokens_after)
        else:
            plan = threshold.plan(self.entries, self.calls, self.pinned, _checked_asker(asker), self.options)
        rebuilt = self.transcript.rebuild(self.calls, plan.edits)
        result = CompactResult(rebuilt.messages, plan.decisions, self._stats(plan, rebuilt.entries))
        return Outcome(result, plan.edits, rebuilt)

    def _tokens_after(self, edits: dict[str, Edit]) -> int:
        return self._tokens(self.transcript.rebuild(self.calls, edits).entries)

    def _stats(self, plan: Plan, after: Sequence[Entry]) -> Stats:
        before = self.entries
        chars = sum(map(entry_chars, before))
        changed = [(old, new) for old, new in zip(before, after) if new is not old]
        actions = Counter(each.action for each in plan.decisions)
        pinned = sum(call.pinned for call in self.calls)
        return Stats(
            messages_before=_messages(before),
            messages_after=_messages(after),
            chars_before=chars,
            chars_after=chars + sum(entry_chars(new) - entry_chars(old) for old, new in changed),
            tokens_before=self._tokens(before),
            tokens_after=self._tokens(after),
            calls=len(self.calls),
            kept=actions["keep"] - pinned,
            excerpted=actions["excerpt"],
            results_dropped=actions["drop_result"],
            calls_dropped=actions["drop_call"],
            pinned=pinned,
            images_removed=sum(call.output.images for call in self.calls if call.id in plan.edits),
            thinking_removed=sum(old.thinking_blocks - new.thinking_blocks for old, new in changed),
            **plan.usage._asdict(),
            fits=plan.fits,
            floor_tokens=plan.floor_tokens,
            ms=round(1000 * (time.perf_counter() - self.started), 2),
        )

    def _tokens(self, entries: Sequence[Entry]) -> int:
        """Entries that no edit touched are counted only once."""
        self._entry_tokens = self._entry_tokens or [entry_tokens(entry, self.count) for entry in self.entries]
        return sum(
            known if new is old else entry_tokens(new, self.count)
            for new, old, known in zip(entries, self.entries, self._entry_tokens)
        )


def _messages(entries: Sequence[Entry]) -> int:
    return len({entry.turn for entry in entries if entry.role})


def _checked_asker(asker: JevAsker | None) -> JevAsker:
    if asker is None or not callable(getattr(asker, "ask", None)):
        raise InvalidOption(f"asker must have an ask(state, questions) method, which {type(asker).__name__} lacks")
    return asker


def _checked_counter(count_tokens: Callable[[str], int]) -> Callable[[str], int]:
    if not callable(count_tokens):
        raise InvalidOption(f"count_tokens must be a function, not {type(count_tokens).__name__}")

    def count(text: str) -> int:
        tokens = count_tokens(text)
        if not isinstance(tokens, int):
            raise InvalidOption(f"count_tokens must return a whole number, not {type(tokens).__name__}")
        return tokens

    return count
