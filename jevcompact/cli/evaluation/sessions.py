"""Transcripts of any format as plain messages, which hold only the text and the calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.errors import InvalidTranscript
from ...core.model import Message, ToolResult, ToolUse
from ...core.pairing import pair_calls
from ...core.text import flatten
from ...formats import find_format
from ...formats.claude_code_chain import MESSAGE_ROWS
from ...formats.records import get_text, kind_of
from ...formats.transcript import Transcript


def as_plain(messages: Sequence[Any], format: str | None = None) -> list[Message]:
    """What the model would be sent of these messages. Each call gets an id of its own."""
    entries = Transcript(messages, format).entries
    uses: dict[int, list[ToolUse]] = {}
    results: dict[int, list[ToolResult]] = {}
    for call in pair_calls(entries, set()):
        if call.result_index < call.call_index:
            continue  # some logs write a result before its use, and no replay would show that as it happened
        uses.setdefault(call.call_index, []).append(ToolUse(call.id, call.tool, call.input))
        results.setdefault(call.result_index, []).append(ToolResult(call.id, call.output.text, call.is_error))

    plain = []
    for index, entry in enumerate(entries):
        if entry.text.strip() or index in uses or index in results:
            role = entry.role if entry.role in ("assistant", "system") else "user"
            plain.append(Message(role, entry.text, uses.get(index, ()), results.get(index, ())))
    return plain


def stretches_of(items: Sequence[Any]) -> list[list[Message]]:
    """The parts of a log between the client's own compactions. A transcript that is no log is one stretch.

    The formats give only the history that is live at a log's end. Here all of it counts, in the order of the file,
    because the agent also worked on turns that were later taken back.
    """
    format = find_format(items)
    if format.name == "claude-code":
        messages, inner_format = _claude_code_messages(items), "anthropic"
    elif format.name == "codex":
        messages, inner_format = _codex_messages(items), "openai-responses"
    else:
        return [as_plain(items)]

    starts = [index for index, row in enumerate(items) if format.starts_afresh(row)]
    stretches = []
    for start, end in zip([0, *starts], [*starts, len(items)]):
        rows = [index for index in range(start, end) if index in messages]
        try:
            stretches.append(as_plain([messages[index] for index in rows], inner_format))
        except InvalidTranscript as error:
            raise type(error)(error.cause, None if error.index is None else rows[error.index]) from None
    return stretches


def _claude_code_messages(rows: Sequence[Any]) -> dict[int, Any]:
    """By the index of their row. Those of a subagent count only in its own log, and a row written twice only once."""
    indexes = [index for index, row in enumerate(rows) if kind_of(row) in MESSAGE_ROWS]
    main_chain = [index for index in indexes if not rows[index].get("isSidechain")]
    messages, seen = {}, set()
    for index in main_chain or indexes:
        row = rows[index]
        identity = get_text(row, "uuid") or index
        if isinstance(row.get("message"), dict) and identity not in seen:
            seen.add(identity)
            messages[index] = {"role": row["type"], "content": row["message"].get("content")}
    return messages


def _codex_messages(rows: Sequence[Any]) -> dict[int, Any]:
    return {index: row.get("payload") for index, row in enumerate(rows) if kind_of(row) == "response_item"}


def text_of(message: Message) -> str:
    """All that a message holds, as one text to search."""
    arguments = [flatten(use.input) for use in message.tool_uses]
    results = [result.text for result in message.tool_results]
    return "\n".join([message.text, *arguments, *results])
