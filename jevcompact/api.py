"""The entry points. Each reads the messages, lets a rule plan, and writes the plan back in the same format."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from . import budget, threshold
from .core.edits import Edit, Plan
from .core.errors import InvalidOption
from .core.model import Entry, ToolCall
from .core.options import BudgetOptions, CompactOptions, check_count
from .core.pairing import pair_calls, pinned_indexes
from .core.result import CompactResult, Decision, Stats
from .core.tokens import context_tokens, entry_chars, entry_tokens
from .formats.base import Format
from .formats.transcript import Transcript
from .jev.asking import JevAsker
from .jev.client import JevClient
from .jev.state import FittedState

if TYPE_CHECKING:
    import requests


def compact_to_budget(
    messages: Sequence[Any],
    *,
    keep: float = 0.3,
    token_limit: int | None = None,
    asker: JevAsker | None = None,
    goal: str | None = None,
    preserve_recent_messages: int = 6,
    protect_tools: Collection[str] = (),
    count_tokens: Callable[[str], int] | None = None,
    format: str | Format | None = None,
    thinking: str = "drop",
) -> CompactResult:
    """Shrink the old tool calls to `keep` of their size, keeping the lines most likely to be used again.

    With `token_limit`, nothing changes until the transcript is over it. Nothing is sent without an `asker`.
    """
    options = BudgetOptions(keep, token_limit, goal, preserve_recent_messages, protect_tools)
    if asker is not None:
        _check_asker(asker)
    run = _Run(messages, preserve_recent_messages, format, thinking, count_tokens)
    return run.finish(budget.plan(run.entries, run.calls, asker, options, run.tokens_after))


def compact(
    messages: Sequence[Any],
    asker: JevAsker,
    options: CompactOptions | None = None,
    *,
    format: str | Format | None = None,
    thinking: str = "drop",
) -> CompactResult:
    """Apply the threshold rule: keep, truncate or drop each old call by the asker's answers."""
    options = _checked(options)
    _check_asker(asker)
    run = _Run(messages, options.preserve_recent_messages, format, thinking)
    return run.finish(threshold.plan(run.entries, run.calls, run.pinned, asker, options))


def compact_messages(
    messages: Sequence[Any],
    *,
    api_key: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    session: requests.Session | None = None,
    timeout: float = 10.0,
    goal: str | None = None,
    keep_threshold: float = 0.5,
    preserve_recent_messages: int = 6,
    max_state_tokens: int = 25_000,
    max_request_tokens: int = 30_000,
    truncate_head_chars: int = 300,
    format: str | Format | None = None,
    thinking: str = "drop",
) -> CompactResult:
    """`compact` with a `JevClient`."""
    options = CompactOptions(
        goal, keep_threshold, preserve_recent_messages, max_state_tokens, max_request_tokens, truncate_head_chars
    )
    with JevClient(api_key, model, base_url, session, timeout) as client:
        return compact(messages, client, options, format=format, thinking=thinking)


def collect_tool_calls(messages: Sequence[Any], preserve_recent_messages: int = 6) -> list[ToolCall]:
    """Each use that has a result, in order, with whether it is pinned."""
    check_count("preserve_recent_messages", preserve_recent_messages, 0)
    return _Run(messages, preserve_recent_messages).calls


def fit_state(messages: Sequence[Any], options: CompactOptions | None = None) -> FittedState:
    """The state that the threshold rule would send, with its size and its fitting stage."""
    options = _checked(options)
    run = _Run(messages, options.preserve_recent_messages)
    return threshold.fitted_state(run.entries, run.calls, run.pinned, options)


def apply_decisions(
    messages: Sequence[Any], decisions: Sequence[Decision], options: CompactOptions | None = None, *, thinking: str = "drop"
) -> list[Any]:
    """The messages after the threshold rule's actions. Pinned and other held calls stay, whatever is asked."""
    options = _checked(options)
    run = _Run(messages, options.preserve_recent_messages, thinking=thinking)
    by_id = {call.id: call for call in run.calls}
    for each in decisions:
        if each.id not in by_id or by_id[each.id].tool_use_id != each.tool_use_id:
            raise InvalidOption(f"decision {each.id} names no call of these messages")
        if each.action not in ("keep", "drop_result", "drop_call"):
            raise InvalidOption(f"decision {each.id} must be keep, drop_result or drop_call, not {each.action!r}")
    decisions = list({each.id: each for each in decisions if not by_id[each.id].held}.values())
    calls = [by_id[each.id] for each in decisions]
    decisions = threshold.within_provider_rules(run.entries, calls, decisions)
    return run.transcript.rebuild(calls, threshold.edits_for(calls, decisions, options.truncate_head_chars)).messages


class _Run:
    """The steps that both rules share."""

    def __init__(
        self,
        messages: Sequence[Any],
        preserve_recent_messages: int,
        format: str | Format | None = None,
        thinking: str = "drop",
        count_tokens: Callable[[str], int] | None = None,
    ) -> None:
        self.started = time.perf_counter()
        self.count = context_tokens if count_tokens is None else _checked_counter(count_tokens)
        self.transcript = Transcript(messages, format, thinking)
        self.entries = self.transcript.entries
        self.pinned = pinned_indexes(self.entries, preserve_recent_messages)
        self.calls = pair_calls(self.entries, self.pinned)
        self._entry_tokens: list[int] = []

    def tokens_after(self, edits: dict[str, Edit]) -> int:
        return self._tokens(self.transcript.rebuild(self.calls, edits).entries)

    def finish(self, plan: Plan) -> CompactResult:
        rebuilt = self.transcript.rebuild(self.calls, plan.edits)
        before, after = self.entries, rebuilt.entries
        actions = Counter(each.action for each in plan.decisions)
        pinned = sum(call.pinned for call in self.calls)
        stats = Stats(
            messages_before=_messages(before),
            messages_after=_messages(after),
            chars_before=sum(map(entry_chars, before)),
            chars_after=sum(map(entry_chars, after)),
            tokens_before=self._tokens(before),
            tokens_after=self._tokens(after),
            calls=len(self.calls),
            kept=actions["keep"] - pinned,
            excerpted=actions["excerpt"],
            results_dropped=actions["drop_result"],
            calls_dropped=actions["drop_call"],
            pinned=pinned,
            images_removed=sum(call.output.images for call in self.calls if call.id in plan.edits),
            thinking_removed=sum(old.thinking_blocks - new.thinking_blocks for old, new in zip(before, after)),
            **plan.usage._asdict(),
            fits=plan.fits,
            floor_tokens=plan.floor_tokens,
            ms=round(1000 * (time.perf_counter() - self.started), 2),
        )
        return CompactResult(rebuilt.messages, plan.decisions, stats)

    def _tokens(self, entries: Sequence[Entry]) -> int:
        """Entries that no edit touched are counted only once."""
        self._entry_tokens = self._entry_tokens or [entry_tokens(entry, self.count) for entry in self.entries]
        return sum(
            known if new is old else entry_tokens(new, self.count)
            for new, old, known in zip(entries, self.entries, self._entry_tokens)
        )


def _messages(entries: Sequence[Entry]) -> int:
    return len({entry.turn for entry in entries if entry.role})


def _checked(options: CompactOptions | None) -> CompactOptions:
    if options is not None and not isinstance(options, CompactOptions):
        raise InvalidOption(f"options must be a CompactOptions, not {type(options).__name__}")
    return options or CompactOptions()


def _check_asker(asker: object) -> None:
    if not callable(getattr(asker, "ask", None)):
        raise InvalidOption(f"asker must have an ask(state, questions) method, which {type(asker).__name__} lacks")


def _checked_counter(count_tokens: Callable[[str], int]) -> Callable[[str], int]:
    if not callable(count_tokens):
        raise InvalidOption(f"count_tokens must be a function, not {type(count_tokens).__name__}")

    def count(text: str) -> int:
        tokens = count_tokens(text)
        if not isinstance(tokens, int):
            raise InvalidOption(f"count_tokens must return a whole number, not {type(tokens).__name__}")
        return tokens

    return count
