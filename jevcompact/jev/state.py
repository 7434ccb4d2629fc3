"""The history as Jev sees it, and the eight stages that make it fit. It never holds a result's text."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from ..core.model import Entry, ToolCall, Use
from ..core.text import clip, to_json
from ..core.user_text import recent_prompts
from .estimate import round_up, tenths
from .redaction import redact, redact_value

CONTEXT = (
    "An AI agent is working towards `goal`. `history` is its conversation, oldest first. "
    "Tool results are left out and long texts may be shortened."
)

_INPUT_CAPS = {"full": 1000, "inputs<=200": 200, "inputs<=60": 60}
_PROMPT_CHARS = 500
_ABRIDGE_OVER, _HEAD, _TAIL = 590, 400, 150
_COMMA = tenths(",")


class FittedState(NamedTuple):
    state: dict[str, Any]
    tokens: int
    stage: str


class _Call(NamedTuple):
    input: dict[str, Any]
    input_json: str
    shown: dict[str, str]

    def in_one_line(self) -> str:
        pairs = (f"{key}={value if isinstance(value, str) else to_json(value)}" for key, value in self.input.items())
        arguments = clip(" ".join(" ".join(pairs).split(maxsplit=60)[:60]), 60)
        return "{id} {tool} {arguments} → {result}".format(arguments=arguments, **self.shown)


@dataclass(eq=False, repr=False)
class _Line:
    """One entry of the history: what it is made from, and how it is shown at the present stage."""

    text: str
    calls: list[_Call]
    old: bool
    shown: dict[str, Any]


def goal_for(entries: Sequence[Entry], given: str | None) -> str:
    if given:
        return redact(given)
    return "\n".join(clip(redact(prompt), _PROMPT_CHARS) for prompt in recent_prompts(entries))


def fit(
    entries: Iterable[tuple[int, Entry]], calls: Iterable[ToolCall], pinned: Collection[int], goal: str, limit: int
) -> FittedState:
    """The state at the first point where it is within `limit` tokens, or else after the last stage."""
    by_use = {id(call.use): call for call in calls}
    lines = [
        _line(index, entry, by_use, index not in pinned) for index, entry in entries if entry.uses or entry.text.strip()
    ]
    stage, size = next((step for step in _stages(lines, goal) if step[1] <= 10 * limit), ("old calls merged", None))
    state = _state(lines, goal)
    return FittedState(state, round_up(tenths(to_json(state)) if size is None else size), stage)


def _line(index: int, entry: Entry, paired: Mapping[int, ToolCall], old: bool) -> _Line:
    text = redact(entry.text) if entry.text else ""
    calls = [_call(use, paired.get(id(use))) for use in entry.uses]
    shown: dict[str, Any] = {"i": index, "role": entry.role, "text": text}
    if calls:
        shown["tool_calls"] = [call.shown for call in calls]
    return _Line(text, calls, old, shown)


def _call(use: Use, call: ToolCall | None) -> _Call:
    safe = redact_value(use.input)
    result = f"{'error' if call.output.is_error else 'ok'} {len(call.output.text)}ch" if call else "none"
    shown = {"id": call.id if call else "-", "tool": tool_name(use.tool), "input": "", "result": result}
    return _Call(safe, use.input_json if safe == use.input else to_json(safe), shown)


@lru_cache(maxsize=1024)
def tool_name(tool: str) -> str:
    return clip(redact(tool), 64)


def _state(lines: Sequence[_Line], goal: str) -> dict[str, Any]:
    return {"context": CONTEXT, "goal": goal, "history": [line.shown for line in lines if line.shown]}


def _stages(lines: list[_Line], goal: str) -> Iterator[tuple[str, int]]:
    """Shrink `lines` step by step. After each step, yield the stage and the state's size in tenths of a token."""
    calls = [call for line in lines for call in line.calls]
    without_inputs = tenths(to_json(_state(lines, goal))) - tenths(to_json([""] * len(calls)))
    size = 0
    for stage, cap in _INPUT_CAPS.items():
        for call in calls:
            call.shown["input"] = clip(call.input_json, cap)
        size = without_inputs + tenths(to_json([call.shown["input"] for call in calls]))
        yield stage, size

    def show(line: _Line, key: str, value: object) -> int:
        nonlocal size
        size += tenths(to_json(value)) - tenths(to_json(line.shown[key]))
        line.shown[key] = value
        return size

    old = [line for line in lines if line.old]
    for line in old + [line for line in lines if not line.old]:
        if len(line.text) > _ABRIDGE_OVER:
            gap = _omitted(len(line.text) - _HEAD - _TAIL)
            yield "texts abridged", show(line, "text", f"{line.text[:_HEAD]}\n{gap}\n{line.text[-_TAIL:]}")
    for line in old:
        if line.text:
            yield "old messages collapsed", show(line, "text", _omitted(len(line.text)))
    for line in old:
        if line.calls:
            yield "old calls compacted", show(line, "tool_calls", [call.in_one_line() for call in line.calls])
    left = len(lines)
    for line in old:
        if not line.calls:
            left -= 1
            size -= tenths(to_json(line.shown)) + (_COMMA if left else 0)
            line.shown = {}
            yield "old messages left out", size
    _merge(line for line in lines if line.shown)


def _merge(lines: Iterable[_Line]) -> None:
    first = None
    for line in lines:
        if not line.old or line.text:
            first = None
        elif first and first.shown["role"] == line.shown["role"]:
            first.shown["tool_calls"] += line.shown["tool_calls"]
            line.shown = {}
        else:
            first = line


def _omitted(chars: int) -> str:
    return f"[… {chars} chars omitted …]"
