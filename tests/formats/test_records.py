"""Objects in place of dicts. The real SDKs' objects are tested in `tests/providers`."""

import copy
import json
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Optional

import pytest

from .helpers import LONG, drop, squeeze, truncate, user
from .stories import Call, Step, plain_story
from .writers import WRITERS

_DATA_FIELDS = ("input", "args", "additional_kwargs")  # SDKs leave these as dicts


def as_objects(value):
    if isinstance(value, dict):
        return SimpleNamespace(
            **{key: each if key in _DATA_FIELDS else as_objects(each) for key, each in value.items()}
        )
    return [as_objects(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["anthropic", "openai-chat", "openai-responses", "langchain-flat"])
@pytest.mark.parametrize("rule", [drop, truncate, squeeze])
def test_objects_are_edited_like_dicts_and_stay_objects(name, rule):
    write = Step(calls=[Call(9, "c9", "Write", {"file_path": "a.py", "content": LONG}, "ok")])
    dicts = WRITERS[name].write([*plain_story(3), write])
    objects = as_objects(dicts)
    snapshot = copy.deepcopy(objects)
    assert rule(objects).messages == as_objects(rule(dicts).messages) != snapshot
    assert objects == snapshot


def test_a_frozen_object_loses_a_field_by_setting_it_to_none():
    @dataclass(frozen=True)
    class Reply:
        role: str
        content: str
        tool_calls: Optional[list]

    call = {"id": "a", "function": {"name": "read", "arguments": json.dumps({})}}
    messages = [user(), Reply("assistant", "Looking.", [call]), {"role": "tool", "tool_call_id": "a", "content": LONG}]
    assert drop([*messages, user()]).messages == [user(), Reply("assistant", "Looking.", None), user()]
