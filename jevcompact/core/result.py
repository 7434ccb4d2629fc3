"""What a compaction returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Any, Generic, TypeVar

from .model import Action, Message, Reason

JSON_VERSION = 1

MessageT = TypeVar("MessageT")


@dataclass(frozen=True)
class Decision:
    """What became of one call.

    id: `t1`, `t2` and so on, in the order of the calls. Advice and Jev's questions use these.
    call_index, result_index: Where its halves are among the messages that were given.
    keep_call, keep_result: Jev's answers, if it was asked.
    score: The call's rank under the budget rule, comparable only within one result.
    ref: What to give `recall` for the original, also if an earlier compaction archived it.
    """

    id: str
    tool_use_id: str
    tool: str
    action: Action
    reason: Reason
    call_index: int
    result_index: int
    keep_call: float | None = None
    keep_result: float | None = None
    score: float | None = None
    ref: str | None = None


@dataclass(frozen=True)
class Stats:
    """Counts of one compaction. Tokens are those of the agent's context, except `state_tokens`, which are Jev's."""

    messages_before: int
    messages_after: int
    chars_before: int
    chars_after: int
    tokens_before: int
    tokens_after: int
    calls: int
    kept: int
    excerpted: int
    results_dropped: int
    calls_dropped: int
    pinned: int
    images_removed: int
    thinking_removed: int
    state_tokens: int
    state_stage: str
    requests: int
    fits: bool
    floor_tokens: int | None
    ms: float


@dataclass(frozen=True, repr=False)
class CompactResult(Generic[MessageT]):
    """The new messages, in the form that was given, and a decision for each paired call.

    `changed` is false if `messages` holds the very objects that were given, so that there is nothing to store.
    """

    messages: list[MessageT]
    decisions: list[Decision]
    stats: Stats
    changed: bool = False

    def __repr__(self) -> str:
        stats = self.stats
        tokens = f"{stats.tokens_before:,} -> {stats.tokens_after:,} tokens"
        return f"<CompactResult: {len(self.messages)} messages, {stats.calls} calls, {tokens}, fits={stats.fits}>"

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data. `Message`s take the plain format; SDK objects become their own dicts."""
        return {
            "version": JSON_VERSION,
            "messages": [_as_data(message) for message in self.messages],
            "decisions": [dict(vars(decision)) for decision in self.decisions],
            "stats": asdict(self.stats),
            "changed": self.changed,
        }


def reduction_ratio(result: CompactResult[Any]) -> float:
    """The share of the transcript's characters that was removed."""
    before, after = result.stats.chars_before, result.stats.chars_after
    return (before - after) / before if before else 0.0


def _as_data(value: Any) -> Any:
    if isinstance(value, Message):
        data = {"role": value.role, "text": value.text, "toolUses": [_as_plain(use) for use in value.tool_uses]}
        results = [_as_plain(result) for result in value.tool_results]
        return {**data, "toolResults": results} if results else data
    if isinstance(value, dict):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [_as_data(item) for item in value]
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if is_dataclass(value):
        return {field.name: _as_data(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, bytes):
        import base64

        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else value


def _as_plain(part: Any) -> dict[str, Any]:
    data = {key: value for key, value in vars(part).items() if value is not None and key != "is_error"}
    return {**data, "isError": True} if part.is_error else data
