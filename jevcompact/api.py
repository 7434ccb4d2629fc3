"""The entry points."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from . import threshold
from .core.errors import InvalidOption
from .core.model import ToolCall
from .core.options import BudgetOptions, CompactOptions
from .core.result import CompactResult, Decision
from .formats.base import Format
from .jev.asking import JevAsker
from .jev.client import JevClient
from .jev.state import FittedState
from .pipeline import Compaction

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
    return Compaction(messages, options, format, thinking, count_tokens).run(asker).result


def compact(
    messages: Sequence[Any],
    asker: JevAsker,
    options: CompactOptions | None = None,
    *,
    format: str | Format | None = None,
    thinking: str = "drop",
) -> CompactResult:
    """Apply the threshold rule: keep, truncate or drop each old call by the asker's answers."""
    return Compaction(messages, _checked(options), format, thinking).run(asker).result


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
    return Compaction(messages, CompactOptions(preserve_recent_messages=preserve_recent_messages)).calls


def fit_state(messages: Sequence[Any], options: CompactOptions | None = None) -> FittedState:
    """The state that the threshold rule would send, with its size and its fitting stage."""
    options = _checked(options)
    run = Compaction(messages, options)
    return threshold.fitted_state(run.entries, run.calls, run.pinned, options)


def apply_decisions(
    messages: Sequence[Any],
    decisions: Sequence[Decision],
    options: CompactOptions | None = None,
    *,
    thinking: str = "drop",
) -> list[Any]:
    """The messages after the threshold rule's actions. Pinned and other held calls stay, whatever is asked."""
    options = _checked(options)
    run = Compaction(messages, options, thinking=thinking)
    by_id = {call.id: call for call in run.calls}
    for each in decisions:
        if not isinstance(each, Decision):
            raise InvalidOption(f"decisions must be Decision objects, not {type(each).__name__}")
        if each.id not in by_id or by_id[each.id].tool_use_id != each.tool_use_id:
            raise InvalidOption(f"decision {each.id} names no call of these messages")
        if each.action not in ("keep", "drop_result", "drop_call"):
            raise InvalidOption(f"decision {each.id} must be keep, drop_result or drop_call, not {each.action!r}")
    decisions = list({each.id: each for each in decisions if not by_id[each.id].held}.values())
    calls = [by_id[each.id] for each in decisions]
    decisions = threshold.within_provider_rules(run.entries, calls, decisions)
    return run.transcript.rebuild(calls, threshold.edits_for(calls, decisions, options.truncate_head_chars)).messages


def _checked(options: CompactOptions | None) -> CompactOptions:
    if options is not None and not isinstance(options, CompactOptions):
        raise InvalidOption(f"options must be a CompactOptions, not {type(options).__name__}")
    return options or CompactOptions()
