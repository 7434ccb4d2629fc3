"""The entry points of the budget rule, which needs no network. Those of the threshold rule are in `jev_api`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from .archive.store import Archive
from .core.model import ToolCall
from .core.options import BudgetOptions
from .core.result import CompactResult, MessageT
from .formats.base import Format, Thinking
from .pipeline import Compaction

if TYPE_CHECKING:
    from .jev.asking import JevAsker


def compact_to_budget(
    messages: Sequence[MessageT],
    *,
    keep: float | None = BudgetOptions.keep,
    token_limit: int | None = BudgetOptions.token_limit,
    advice: str | None = None,
    archive: Archive | None = None,
    asker: JevAsker | None = None,
    goal: str | None = BudgetOptions.goal,
    preserve_recent_messages: int = BudgetOptions.preserve_recent_messages,
    protect_tools: Collection[str] = BudgetOptions.protect_tools,
    count_tokens: Callable[[str], int] | None = None,
    format: str | Format | None = None,
    thinking: Thinking = "auto",
) -> CompactResult[MessageT]:
    """Shrink the old tool calls: each stays whole, keeps the passages that advice points at, or is listed.

    What the user and the assistant said stays word for word. `messages` is not changed, and nothing is sent anywhere
    unless you pass an `asker`. In an agent loop, use a `Compactor` instead.

    Args:
        messages: A conversation in any supported format, as dicts or as an SDK's objects.
        keep: The most that the old calls keep of their characters. It is 0.3 unless there is a `token_limit`.
        token_limit: Up to this many tokens, nothing changes. Over it, the transcript shrinks to about half of that.
        advice: The reply of the agent's own model to `advice_prompt`.
        archive: Where to save what is removed, so that `recall` can give it back: a dict or a `FolderArchive`.
        asker: Lets Jev weigh the calls too, such as a `JevClient`.
        goal: What the work is for, beside the last three prompts. Calls that hold a name from it are favoured.
        preserve_recent_messages: How many of the newest messages are never touched. The first never is.
        protect_tools: Names or shell-style patterns of tools whose calls stay whole.
        count_tokens: A function from a text to its tokens, in place of the built-in estimate.
        format: A format's name or a `Format`. By default it is told from the messages.
        thinking: What becomes of signed thinking that follows an edit: "drop", "keep", or by the model, "auto".

    Returns:
        The new `messages` in the same format, a decision for each call, and `stats`. `stats.fits` is false if
        `token_limit` is out of reach.

    Raises:
        InvalidTranscript: A message is malformed, or its format is not supported.
        InvalidOption: An option has the wrong type or is out of range.
        InvalidAdvice: `advice` holds no JSON object about calls.
        ArchiveError: The archive could not be written, and so nothing was removed.
        JevError: The asker failed.

    >>> from jevcompact import Message, ToolResult, ToolUse
    >>> messages = [
    ...     Message("user", "What is in the log?"),
    ...     Message("assistant", tool_uses=[ToolUse("a", "read_file", {"path": "app.txt"})]),
    ...     Message("user", tool_results=[ToolResult("a", "All is well.\\n" * 100)]),
    ... ]
    >>> result = compact_to_budget(messages, keep=0.1, preserve_recent_messages=0)
    >>> result.messages[2].tool_results[0].text
    '[jevcompact: 1300 chars removed to save space]'
    """
    options = BudgetOptions(keep, token_limit, goal, preserve_recent_messages, protect_tools)
    return Compaction(messages, options, format, thinking, count_tokens).run(asker, advice, archive).result


def advice_prompt(
    messages: Sequence[Any],
    *,
    keep: float | None = BudgetOptions.keep,
    token_limit: int | None = BudgetOptions.token_limit,
    archive: Archive | None = None,
    goal: str | None = BudgetOptions.goal,
    preserve_recent_messages: int = BudgetOptions.preserve_recent_messages,
    protect_tools: Collection[str] = BudgetOptions.protect_tools,
    count_tokens: Callable[[str], int] | None = None,
    format: str | Format | None = None,
    thinking: Thinking = "auto",
) -> str:
    """The question that asks the agent's own model which passages of the old calls it still needs.

    Send it as a user message after `messages`, with any client. Pass the reply's text to `compact_to_budget` as
    `advice`, with the same messages and options, and add neither to the conversation:

        prompt = advice_prompt(messages)
        reply = ask_my_model([*messages, {"role": "user", "content": prompt}]) if prompt else None
        result = compact_to_budget(messages, advice=reply)

    Args:
        messages: As for `compact_to_budget`, like all the options. They decide which calls the prompt lists, and the
            room that it states. `archive` is only read.

    Returns:
        The prompt, or an empty string if no call is at stake and there is nothing to ask.

    Raises:
        InvalidTranscript: A message is malformed, or its format is not supported.
        InvalidOption: An option has the wrong type or is out of range.
    """
    options = BudgetOptions(keep, token_limit, goal, preserve_recent_messages, protect_tools)
    return Compaction(messages, options, format, thinking, count_tokens).advice_prompt(archive)


def collect_tool_calls(
    messages: Sequence[Any], preserve_recent_messages: int = BudgetOptions.preserve_recent_messages
) -> list[ToolCall]:
    """Each use that has a result, in order, with whether it is pinned. Raises `InvalidTranscript`.

    >>> collect_tool_calls([{"role": "user", "content": "Hello."}])
    []
    """
    return Compaction(messages, BudgetOptions(preserve_recent_messages=preserve_recent_messages)).calls
