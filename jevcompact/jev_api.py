"""The entry points of the threshold rule, which asks Jev."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from . import threshold
from .archive.archiver import Archiver
from .archive.store import Archive
from .core.errors import InvalidOption
from .core.options import CompactOptions
from .core.result import CompactResult, Decision, MessageT
from .formats.base import Format, Thinking
from .jev.asking import JevAsker
from .jev.client import DEFAULT_TIMEOUT, JevClient
from .jev.state import FittedState, whole_history
from .pipeline import Compaction

if TYPE_CHECKING:
    import requests


def compact(
    messages: Sequence[MessageT],
    asker: JevAsker,
    options: CompactOptions | None = None,
    *,
    archive: Archive | None = None,
    format: str | Format | None = None,
    thinking: Thinking = "auto",
) -> CompactResult[MessageT]:
    """Apply the threshold rule of `fast-jev-compaction`: keep, truncate or drop each old call by the asker's answers.

    Args:
        messages: A conversation in any supported format. It is not changed.
        asker: What answers the questions, such as a `JevClient`. It is never sent a result's text.
        options: The threshold and the sizes.
        archive: As for `compact_to_budget`, like `format` and `thinking`.

    Returns:
        The new `messages` in the same format, a decision for each call, and `stats`.

    Raises:
        InvalidTranscript: A message is malformed, or its format is not supported.
        InvalidOption: An option has the wrong type or is out of range.
        HistoryTooLarge: The history does not fit one request. `compact_to_budget` takes any length.
        ArchiveError: The archive could not be written, and so nothing was removed.
        JevError: The asker failed.

    >>> from jevcompact import Message, ScriptedAsker, ToolResult, ToolUse
    >>> messages = [
    ...     Message("user", "Tidy up."),
    ...     Message("assistant", tool_uses=[ToolUse("a", "bash", {"command": "ls"})]),
    ...     Message("user", tool_results=[ToolResult("a", "notes.txt")]),
    ... ]
    >>> result = compact(messages, ScriptedAsker(default=0.1), CompactOptions(preserve_recent_messages=0))
    >>> result.decisions[0].action
    'drop_call'
    """
    return Compaction(messages, _checked(options), format, thinking).run(asker, archive=archive).result


def compact_messages(
    messages: Sequence[MessageT],
    *,
    api_key: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    session: requests.Session | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    goal: str | None = CompactOptions.goal,
    keep_threshold: float = CompactOptions.keep_threshold,
    preserve_recent_messages: int = CompactOptions.preserve_recent_messages,
    max_state_tokens: int = CompactOptions.max_state_tokens,
    max_request_tokens: int = CompactOptions.max_request_tokens,
    truncate_head_chars: int = CompactOptions.truncate_head_chars,
    protect_tools: Collection[str] = CompactOptions.protect_tools,
    archive: Archive | None = None,
    format: str | Format | None = None,
    thinking: Thinking = "auto",
) -> CompactResult[MessageT]:
    """`compact` with a `JevClient` of its own: the original's entry point.

    Jev's users report that the original's threshold of 0.5 keeps almost nothing, because Jev scores most results
    under 0.3. Unless you must match the original, use `compact_to_budget`, which can ask Jev too.

        result = compact_messages(messages, keep_threshold=0.2)  # with the key in TYPESAFE_API_KEY

    Args:
        messages: A conversation in any supported format. It is not changed.
        api_key: As for `JevClient`, like `model`, `base_url`, `session` and `timeout`.
        goal: As for `CompactOptions`, like the options that follow it, up to `protect_tools`.
        archive: As for `compact_to_budget`, like `format` and `thinking`.

    Returns:
        The new `messages` in the same format, a decision for each call, and `stats`.

    Raises:
        JevCompactError: The same kinds as `compact`.
    """
    options = CompactOptions(
        goal=goal,
        keep_threshold=keep_threshold,
        preserve_recent_messages=preserve_recent_messages,
        max_state_tokens=max_state_tokens,
        max_request_tokens=max_request_tokens,
        truncate_head_chars=truncate_head_chars,
        protect_tools=protect_tools,
    )
    with JevClient(api_key, model, base_url, session, timeout) as client:
        return compact(messages, client, options, archive=archive, format=format, thinking=thinking)


def fit_state(messages: Sequence[Any], options: CompactOptions | None = None) -> FittedState:
    """The state that the threshold rule would send, with its size and its fitting stage. Raises `HistoryTooLarge`.

    >>> fit_state([{"role": "user", "content": "Hello."}]).stage
    'full'
    """
    options = _checked(options)
    run = Compaction(messages, options)
    history = whole_history(run.entries, run.calls, run.pinned, options.goal)
    return threshold.fitted_state(history, run.calls, options)


def apply_decisions(
    messages: Sequence[MessageT],
    decisions: Sequence[Decision],
    options: CompactOptions | None = None,
    *,
    thinking: Thinking = "auto",
) -> list[MessageT]:
    """The messages after the threshold rule's actions. Pinned and other held calls stay, whatever is asked.

    Raises `InvalidOption` for a decision that names no call of these messages.

        decisions = [decide_call(call, 0.9, 0.1) for call in collect_tool_calls(messages)]
        shorter = apply_decisions(messages, decisions)
    """
    options = _checked(options)
    run = Compaction(messages, options, thinking=thinking)
    by_id = {call.id: call for call in run.calls}
    for each in decisions:
        if not isinstance(each, Decision):
            raise InvalidOption(f"must be Decision objects, not {type(each).__name__}", "decisions")
        if each.id not in by_id or by_id[each.id].tool_use_id != each.tool_use_id:
            raise InvalidOption(f"decision {each.id} names no call of these messages")
        if each.action not in ("keep", "drop_result", "drop_call"):
            raise InvalidOption(f"decision {each.id} must be keep, drop_result or drop_call, not {each.action!r}")
    decisions = list({each.id: each for each in decisions if not by_id[each.id].held}.values())
    calls = [by_id[each.id] for each in decisions]
    _, edits = threshold.carry_out(run.entries, calls, decisions, options.truncate_head_chars, Archiver(None))
    return run.transcript.rebuild(calls, edits).messages


def _checked(options: CompactOptions | None) -> CompactOptions:
    if options is not None and not isinstance(options, CompactOptions):
        raise InvalidOption(f"must be a CompactOptions, not {type(options).__name__}", "options")
    return options or CompactOptions()
