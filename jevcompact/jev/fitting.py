"""The eight stages that make a history fit into a state of a given size (ROOM-2, FIT-1 to FIT-8).

Each stage works on the outcome of the one before, and fitting ends at the first step after which the state is small
enough. The state is measured in tenths of a token. Tenths add up exactly, so a step measures only what it changes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.text import clip, to_json
from .estimate import round_up, tenths
from .state import MAX_INPUT_CHARS, FittedState, History, ShownCall, ShownMessage

CONTEXT = (
    "An AI agent is working towards `goal`. `history` is its conversation, oldest first. "
    "Tool results are left out and long texts may be shortened."
)

_ABRIDGE_OVER = 590
_HEAD_CHARS = 400
_TAIL_CHARS = 150
_ONE_LINE_CHARS = 60
_STEPS_AT_ONCE = 16  # changes only the speed

_Item = dict[str, Any]  # one element of the state's `history`


@dataclass(frozen=True)
class _Stage:
    """A stage with a step for each message that it applies to. The step replaces one field of the message's item."""

    name: str
    applies_to: Callable[[ShownMessage], bool]
    field: str
    new_value: Callable[[ShownMessage], object]


def _abridged_text(message: ShownMessage) -> str:
    text = message.text
    return f"{text[:_HEAD_CHARS]}\n{_omitted(len(text) - _HEAD_CHARS - _TAIL_CHARS)}\n{text[-_TAIL_CHARS:]}"


def _collapsed_text(message: ShownMessage) -> str:
    return _omitted(len(message.text))


def _compacted_calls(message: ShownMessage) -> list[str]:
    return [f"{call.id} {call.tool} {_in_one_line(call)} → {call.result}" for call in message.calls]


_INPUT_CAPS = {
    "full": MAX_INPUT_CHARS,  # FIT-1
    "inputs<=200": 200,  # FIT-2
    "inputs<=60": 60,  # FIT-3
}
_MESSAGE_STAGES = (
    _Stage("texts abridged", lambda m: len(m.text) > _ABRIDGE_OVER, "text", _abridged_text),  # FIT-4
    _Stage("old messages collapsed", lambda m: m.is_old and bool(m.text), "text", _collapsed_text),  # FIT-5
    _Stage("old calls compacted", lambda m: m.is_old and bool(m.calls), "tool_calls", _compacted_calls),  # FIT-6
)
_LEFT_OUT = "old messages left out"  # FIT-7
_MERGED = "old calls merged"  # FIT-8


def fit(history: History, target: int) -> FittedState:
    """The state after the first step that brings it within `target` tokens, or else after the last (ROOM-3)."""
    room = 10 * target
    items = {message.index: _item(message) for message in history.messages}

    def fitted(stage: str, used: int) -> FittedState:
        return FittedState(_state(history.goal, list(items.values())), round_up(used), stage)

    # FIT-1 to FIT-3: one step each, which cuts every input.
    inputs = [call.input_json for message in history.messages for call in message.calls]
    elements = [element for item in items.values() for element in item.get("tool_calls", ())]
    used_without_inputs = _tenths_of(_state(history.goal, list(items.values())))
    for name, cap in _INPUT_CAPS.items():
        if used_without_inputs > room and cap > min(_INPUT_CAPS.values()):
            continue  # no cap would do
        inputs = [clip(text, cap) for text in inputs]
        used = used_without_inputs + _escaped_tenths(inputs)
        for element, text in zip(elements, inputs):
            element["input"] = text
        if used <= room:
            return fitted(name, used)

    # FIT-4 to FIT-6: a step for each message, the old ones first.
    old_first = sorted(history.messages, key=lambda message: not message.is_old)
    for stage in _MESSAGE_STAGES:
        messages = list(filter(stage.applies_to, old_first))
        for start in range(0, len(messages), _STEPS_AT_ONCE):
            group = messages[start : start + _STEPS_AT_ONCE]
            steps = [(items[message.index], stage.new_value(message)) for message in group]
            used = _take_steps(steps, stage.field, used, room)
            if used <= room:
                return fitted(stage.name, used)

    for message in history.messages:
        if message.is_old and not message.calls:
            used -= _tenths_of(items.pop(message.index))
            if items:
                used -= tenths(",")
            if used <= room:
                return fitted(_LEFT_OUT, used)

    remaining = [message for message in history.messages if message.index in items]
    state = _state(history.goal, _merged(remaining, list(items.values())))
    return FittedState(state, round_up(_tenths_of(state)), _MERGED)


def _take_steps(steps: list[tuple[_Item, object]], field: str, used: int, room: int) -> int:
    """Give each item's field its new value, until the state fits. Returns the tenths that it then uses."""
    used_without_fields = used - _tenths_of([item[field] for item, _ in steps])
    if used_without_fields > room:  # none of these steps would do, so they are measured at once
        for item, new_value in steps:
            item[field] = new_value
        return used_without_fields + _tenths_of([new_value for _, new_value in steps])

    for item, new_value in steps:
        used += _tenths_of(new_value) - _tenths_of(item[field])
        item[field] = new_value
        if used <= room:
            break
    return used


def _state(goal: str, items: list[_Item]) -> dict[str, Any]:
    """STATE-1."""
    return {"context": CONTEXT, "goal": goal, "history": items}


def _item(message: ShownMessage) -> _Item:
    """STATE-2 and STATE-3, with the inputs still empty."""
    item: _Item = {"i": message.index, "role": message.role, "text": message.text}
    if message.calls:
        item["tool_calls"] = [
            {"id": call.id, "tool": call.tool, "input": "", "result": call.result} for call in message.calls
        ]
    return item


def _tenths_of(value: object) -> int:
    """STATE-6, before it is rounded."""
    return tenths(to_json(value))


def _escaped_tenths(inputs: list[str]) -> int:
    """What `inputs` add inside JSON strings. They are JSON already, so only quotes and backslashes need escaping."""
    text = " ".join(inputs)
    return tenths(text) + tenths("\\") * (text.count('"') + text.count("\\"))


def _omitted(chars: int) -> str:
    return f"[… {chars} chars omitted …]"


def _in_one_line(call: ShownCall) -> str:
    pairs = []
    for name, value in call.input.items():
        pairs.append(f"{name}={value if isinstance(value, str) else to_json(value)}")
    words = " ".join(pairs).split(maxsplit=_ONE_LINE_CHARS)[:_ONE_LINE_CHARS]  # enough to fill the line
    return clip(" ".join(words), _ONE_LINE_CHARS)


def _merged(messages: Sequence[ShownMessage], items: Sequence[_Item]) -> list[_Item]:
    """Each run of old messages that have one role and no text becomes its first, with the calls of them all."""
    merged: list[_Item] = []
    role_of_run = None
    for message, item in zip(messages, items):
        can_merge = message.is_old and not message.text
        if can_merge and message.role == role_of_run:
            merged[-1]["tool_calls"] += item["tool_calls"]
        else:
            merged.append(item)
            role_of_run = message.role if can_merge else None
    return merged
