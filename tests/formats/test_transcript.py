"""Recognising a format, and refusing what is none."""

import json
from collections import UserList, deque
from functools import reduce
from itertools import cycle

import pytest

from jevcompact import (
    Entry,
    Format,
    InvalidOption,
    InvalidTranscript,
    JevCompactError,
    LimitExceeded,
    Message,
    Output,
    Use,
    compact_to_budget,
)
from jevcompact.formats import find_format

from .helpers import assistant, drop, squeeze, text, tool_result, tool_use, user
from .stories import Call, Step, listing, plain_story
from .writers import WRITERS


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_recognised_by_shape(name):
    assert find_format(WRITERS[name].write(plain_story(1))).name == WRITERS[name].format


def test_plain_messages_with_no_calls_and_more_fields_are_recognised():
    assert compact_to_budget([{"role": "user", "text": "Hello.", "id": 1}]).stats.chars_before == len("Hello.")


def test_no_messages_are_no_error():
    assert compact_to_budget([]).messages == []


@pytest.mark.parametrize(
    ("keywords", "complaint"),
    [
        ({"format": "yaml"}, "format must be one of"),
        ({"format": "openai-chat"}, "format is openai-chat, but the messages are anthropic"),
        ({"thinking": True}, "thinking must be 'auto', 'drop' or 'keep'"),
    ],
)
def test_a_bad_option(keywords, complaint):
    with pytest.raises(InvalidOption, match=complaint) as raised:
        compact_to_budget([user(), assistant(tool_use())], **keywords)
    assert [raised.value.option] == list(keywords)


@pytest.mark.parametrize("messages", [None, "[]", {"messages": []}, iter([])], ids=lambda each: type(each).__name__)
def test_messages_must_be_a_list(messages):
    with pytest.raises(InvalidTranscript, match="messages must be a list"):
        compact_to_budget(messages)


@pytest.mark.parametrize("sequence", [tuple, deque, UserList])
def test_any_sequence_will_do(sequence):
    messages = WRITERS["anthropic"].write(plain_story())
    assert compact_to_budget(sequence(messages)).messages == compact_to_budget(messages).messages != messages


def plain(**fields):
    return {"role": "user", "text": "", "toolUses": [], **fields}


def chat(*calls):
    return {"role": "assistant", "tool_calls": list(calls)}


@pytest.mark.parametrize(
    ("name", "message", "complaint"),
    [
        ("plain", None, "must be an object, not null"),
        ("plain", plain(role="robot"), "role must be user, assistant or system, not 'robot'"),
        ("plain", plain(text=None), "text is missing"),
        ("plain", plain(toolUses={}), "toolUses must be a list, not dict"),
        ("plain", plain(toolUses=[1]), "toolUses[0] must be an object, not int"),
        ("plain", plain(toolResults=[{"tool_use_id": "a", "text": 1}]), "toolResults[0].text must be a string"),
        ("dataclasses", Message("user", b"bytes"), "text must be a string, not bytes"),
        ("anthropic", {"role": "user"}, "content is missing"),
        ("anthropic", user(1), "content must be a string or a list, not int"),
        ("anthropic", user([text(None)]), "content[0].text is missing"),
        ("anthropic", assistant(text(), tool_use(input="{}")), "content[1].input must be an object, not str"),
        ("anthropic", assistant(tool_use(input={"a": {1}})), "content[0].input is not JSON data"),
        ("anthropic", user([tool_result(is_error="no")]), "content[0].is_error must be true or false, not str"),
        ("anthropic", user([tool_result(content=[1])]), "content[0].content[0] must be an object, not int"),
        ("openai-chat", {"content": "Hello."}, "role is missing"),
        ("openai-chat", {"role": "tool", "tool_call_id": 1}, "tool_call_id must be a string, not int"),
        ("openai-chat", chat({"id": 1}), "tool_calls[0].id must be a string, not int"),
        ("openai-chat", chat({"id": "a", "function": {}}), "tool_calls[0].function.name is missing"),
        ("openai-responses", {"type": "function_call", "name": "read"}, "call_id is missing"),
        ("openai-responses", {"type": "function_call_output", "call_id": "a", "output": 1}, "output must be a string"),
        ("langchain-flat", {"type": "remove", "id": "m1"}, "type must be human, ai, system or tool, not 'remove'"),
        ("langchain-flat", {"type": "tool", "content": ""}, "tool_call_id is missing"),
        ("langchain-flat", {"type": "ai", "tool_calls": [{"args": 1}]}, "tool_calls[0].args must be a string"),
        ("bedrock", user([{"toolResult": {"toolUseId": "a"}}]), "content[0].toolResult.content is missing"),
        ("google-genai", {"parts": [{"functionCall": {"args": {}}}]}, "parts[0].functionCall.name is missing"),
        ("pydantic-ai", {"kind": "reply", "parts": []}, "kind must be one of request, response, not 'reply'"),
        ("anthropic", {**user(), "role": "USER"}, "role must be one of user, assistant, system"),
        ("google-genai", {"role": "assistant", "parts": []}, "role must be one of model, user"),
        ("ollama", {**user(), "role": " user "}, "role must be one of user, assistant, system"),
        ("ollama", {**chat({}), "role": "bot"}, "role must be one of user, assistant, system"),
        ("claude-code", 1, "must be an object, not int"),
        ("claude-code", {"type": "user", "message": {}}, "content is missing"),
        ("codex", {"type": "response_item", "payload": []}, "payload must be an object, not list"),
    ],
)
def test_a_bad_message_is_named_by_index_and_field(name, message, complaint):
    messages = WRITERS[name].write(plain_story(1))
    with pytest.raises(InvalidTranscript) as raised:
        compact_to_budget([*messages, message])
    assert str(raised.value).startswith(f"message {len(messages)}: {complaint}")


def places(value, path=()):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield path, key
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize(
    "name", sorted(set(WRITERS) - {"dataclasses", "langchain-data", "langchain-constructor", "google-genai", "codex"})
)
def test_a_wrong_type_anywhere_is_compacted_or_refused(name):
    call = Call(1, "a", "Write", {"content": listing(1, 15)}, listing(2, 3), extra="image")
    good = WRITERS[name].write([Step("Go.", "Looking.", [call], thinking=True), Step("Next.", "Done.")])
    encoded, rules, outcomes = json.dumps(good), cycle([drop, squeeze]), set()
    for path, key in places(good):
        for wrong in (None, 1, "text", [[]], {"type": []}):
            messages = json.loads(encoded)
            reduce(lambda value, step: value[step], path, messages)[key] = wrong
            try:
                next(rules)(messages)
                outcomes.add("compacted")
            except JevCompactError:
                outcomes.add("refused")
    assert outcomes == {"compacted", "refused"}


def nested(levels):
    return reduce(lambda inner, _: {"a": inner}, range(levels - 1), {})


def test_the_limit_on_nesting():
    assert squeeze([user(), assistant(tool_use(input=nested(200))), user([tool_result()])]).stats.calls == 1
    for levels in (201, 100_000):
        with pytest.raises(LimitExceeded, match=r"message 1: .*200 levels"):
            squeeze([user(), assistant(tool_use(input=nested(levels)))])


def test_the_limit_on_calls():
    with pytest.raises(LimitExceeded, match="100,000 tool calls"):
        squeeze([assistant(*[tool_use(input={})] * 100_001)])


def test_the_limit_on_size():
    with pytest.raises(LimitExceeded, match="256 MB"):
        squeeze([user("x" * 2**20)] * 257)


def test_in_a_callers_format_an_item_that_holds_a_whole_call_is_a_turn_of_its_own():
    class Steps(Format):
        name = "steps"

        def read(self, row):
            use = Use(slot=0, id=row["id"], tool="read", input={}, input_json="{}")
            return Entry("assistant", uses=[use], outputs=[Output(slot=0, id=row["id"], text=row["text"])])

        def patch(self, row, patch):
            return {**row, "text": patch.outputs[0].text}

    stats = compact_to_budget([{"id": str(n), "text": "word " * 500} for n in range(12)], keep=0, format=Steps()).stats
    assert stats.pinned == 7
