"""What a compaction returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from .model import Message

JSON_VERSION = 1


@dataclass(frozen=True)
class Decision:
    """What became of one call. `keep_call` and `keep_result` are Jev's answers; `score` is the budget rule's own."""

    id: str
    tool_use_id: str
    tool: str
    action: str
    reason: str
    call_index: int
    result_index: int
    keep_call: float | None = None
    keep_result: float | None = None
    score: float | None = None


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


@dataclass(frozen=True)
class CompactResult:
    """The new messages, in the form that was given, and a decision for each paired call."""

    messages: list[Any]
    decisions: list[Decision]
    stats: Stats

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data. `Message`s take the plain format; SDK objects become their own dicts."""
        return {
            "version": JSON_VERSION,
            "messages": [_as_data(message) for message in self.messages],
            "decisions": [dict(vars(decision)) for decision in self.decisions],
            "stats": asdict(self.stats),
        }


def reduction_ratio(result: CompactResult) -> float:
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
    if isinstance(value, (list, tuple)):
        return [_as_data(item) for item in value]
    return value.model_dump(mode="json", by_alias=True, exclude_none=True) if hasattr(value, "model_dump") else value


def _as_plain(part: Any) -> dict[str, Any]:
    data = {key: value for key, value in vars(part).items() if value is not None and key != "is_error"}
    return {**data, "isError": True} if part.is_error else data
