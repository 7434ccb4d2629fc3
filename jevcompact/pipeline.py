"""The one path that both rules and every format take: read, pair and pin, plan, archive, rebuild, count."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .archive.archiver import Archiver
from .archive.lister import without_list
from .archive.store import Archive
from .core.edits import Edits, Plan
from .core.errors import InvalidOption
from .core.model import Entry, ToolCall
from .core.options import BudgetOptions, CompactOptions
from .core.pairing import pair_calls, pinned_indexes, with_protection
from .core.result import CompactResult, Decision, Stats
from .core.tokens import context_tokens, entry_chars, entry_tokens
from .formats.base import Format, Thinking
from .formats.transcript import Rebuilt, Transcript

if TYPE_CHECKING:
    from .budget import Task
    from .jev.asking import JevAsker


@dataclass(frozen=True)
class Outcome:
    result: CompactResult[Any]
    edits: Edits
    rebuilt: Rebuilt


class Compaction:
    """A transcript that has been read, paired and pinned. The type of `options` chooses the rule.

    Each rule is imported when it is first used, so that a vendorer can delete the other.
    """

    def __init__(
        self,
        messages: Sequence[Any],
        options: BudgetOptions | CompactOptions,
        format: str | Format | None = None,
        thinking: Thinking = "auto",
        count_tokens: Callable[[str], int] | None = None,
    ) -> None:
        self.started = time.perf_counter()
        self.options = options
        self.count = context_tokens if count_tokens is None else _checked_counter(count_tokens)
        self.transcript = Transcript(messages, format, thinking)
        self.entries = self.transcript.entries
        self.pinned = pinned_indexes(self.entries, options.preserve_recent_messages)
        self.calls = with_protection(pair_calls(self.entries, self.pinned), options.protect_tools)

    def run(self, asker: JevAsker | None = None, advice: str | None = None, archive: Archive | None = None) -> Outcome:
        archiver = Archiver(archive)
        plan = self._plan(asker, advice, archiver)
        archiver.save(plan.edits.values())
        rebuilt = self.transcript.rebuild(self.calls, plan.edits)
        decisions = [
            _with_ref(decision, call, plan.edits, archiver) for decision, call in zip(plan.decisions, self.calls)
        ]
        result = CompactResult(rebuilt.messages, decisions, self._stats(plan, rebuilt.entries), bool(plan.edits))
        return Outcome(result, plan.edits, rebuilt)

    def advice_prompt(self, archive: Archive | None = None) -> str:
        """`archive` is only read, since the room depends on which of the notes and lists it knows."""
        from . import budget

        return budget.advice_prompt(self._task(Archiver(archive)))

    def tokens_of(self, entry: Entry) -> int:
        """What an entry counts towards the token limit."""
        return entry_tokens(entry, self.count)

    def _plan(self, asker: JevAsker | None, advice: str | None, archiver: Archiver) -> Plan:
        if isinstance(self.options, CompactOptions) and advice is None:
            from . import threshold

            return threshold.plan(self.entries, self.calls, self.pinned, _checked_asker(asker), self.options, archiver)
        from . import budget

        return budget.plan(self._task(archiver), None if asker is None else _checked_asker(asker), advice)

    def _task(self, archiver: Archiver) -> Task:
        from .budget import Task

        if not isinstance(self.options, BudgetOptions):
            raise InvalidOption("applies only to the budget rule", "advice")
        return Task(self.entries, self.calls, self.options, archiver, self._tokens_after)

    def _tokens_after(self, edits: Edits) -> int:
        return self._tokens(self.transcript.rebuild(self.calls, edits).entries)

    def _stats(self, plan: Plan, after: Sequence[Entry]) -> Stats:
        before = self.entries
        chars = sum(map(entry_chars, before))
        changed = [(old, new) for old, new in zip(before, after) if new is not old]
        actions = Counter(decision.action for decision in plan.decisions)
        pinned = sum(call.pinned for call in self.calls)
        return Stats(
            messages_before=_messages(before),
            messages_after=_messages(after),
            chars_before=chars,
            chars_after=chars + sum(entry_chars(new) - entry_chars(old) for old, new in changed),
            tokens_before=sum(self._entry_tokens),
            tokens_after=self._tokens(after),
            calls=len(self.calls),
            kept=actions["keep"] - pinned,
            excerpted=actions["excerpt"],
            results_dropped=actions["drop_result"],
            calls_dropped=actions["drop_call"],
            pinned=pinned,
            images_removed=sum(call.output.images for call in self.calls if call.id in plan.edits),
            thinking_removed=sum(old.thinking_blocks - new.thinking_blocks for old, new in changed),
            **vars(plan.usage),
            fits=plan.fits,
            floor_tokens=plan.floor_tokens,
            ms=round(1000 * (time.perf_counter() - self.started), 2),
        )

    @cached_property
    def _entry_tokens(self) -> list[int]:
        return [self.tokens_of(entry) for entry in self.entries]

    def _tokens(self, entries: Sequence[Entry]) -> int:
        """Entries that no edit touched are counted only once."""
        tokens = 0
        for new, old, known in zip(entries, self.entries, self._entry_tokens):
            tokens += known if new is old else self.tokens_of(new)
        return tokens


def _with_ref(decision: Decision, call: ToolCall, edits: Edits, archiver: Archiver) -> Decision:
    ref = edits[call.id].ref if call.id in edits else archiver.first_ref(without_list(call))
    return replace(decision, ref=ref) if ref else decision


def _messages(entries: Sequence[Entry]) -> int:
    return len({entry.turn for entry in entries if entry.role})


def _checked_asker(asker: JevAsker | None) -> JevAsker:
    if asker is None or not callable(getattr(asker, "ask", None)):
        raise InvalidOption(f"must have an ask(state, questions) method, which {type(asker).__name__} lacks", "asker")
    return asker


def _checked_counter(count_tokens: Callable[[str], int]) -> Callable[[str], int]:
    if not callable(count_tokens):
        raise InvalidOption(f"must be a function, not {type(count_tokens).__name__}", "count_tokens")

    def count(text: str) -> int:
        tokens = count_tokens(text)
        if not isinstance(tokens, int):
            raise InvalidOption(f"must return a whole number, not {type(tokens).__name__}", "count_tokens")
        return tokens

    return count
