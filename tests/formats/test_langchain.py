import json

import pytest

from .helpers import CUT, LONG, drop, reasons, squeeze, text, thinking, tool_use, truncate

HUMAN = {"type": "human", "content": "Fix the build."}
PATH = {"path": "a.py"}


def call(call_id="a", args=PATH):
    return {"name": "read", "args": args, "id": call_id, "type": "tool_call"}


def ai(content="", *calls, **fields):
    return {"type": "ai", "content": content, "tool_calls": list(calls), **fields}


def tool(call_id="a", content=LONG, **fields):
    return {"type": "tool", "tool_call_id": call_id, "content": content, **fields}


def stored_everywhere(args, encoded):
    blocks = [
        text(),
        tool_use(input=args, partial_json=encoded),
        {"type": "function_call", "id": "fc_1", "call_id": "a", "arguments": encoded},
        call(args=args),
    ]
    return ai(
        blocks,
        call(args=args),
        type="AIMessageChunk",
        tool_call_chunks=[call(args=encoded)],
        additional_kwargs={"tool_calls": [{"id": "a", "function": {"name": "read", "arguments": encoded}}]},
    )


def test_a_dropped_call_leaves_no_copy():
    left = ai([text()], type="AIMessageChunk", tool_call_chunks=[], additional_kwargs={})
    assert drop([HUMAN, stored_everywhere(PATH, "{}"), tool(), HUMAN]).messages == [HUMAN, left, HUMAN]


def test_a_dropped_call_leaves_no_copy_without_an_id():
    reply = ai("Looking.", call(), additional_kwargs={"function_call": {"name": "read", "arguments": "{}"}})
    assert drop([HUMAN, reply, tool(), HUMAN]).messages[1] == ai("Looking.", additional_kwargs={})


def test_a_removed_argument_leaves_every_copy():
    args = {**PATH, "content": LONG}
    result = squeeze([HUMAN, stored_everywhere(args, json.dumps(args)), tool(content="ok")])
    assert result.messages[1] == stored_everywhere(PATH, '{"path":"a.py"}')


def test_a_malformed_copy_is_left_alone():
    copy = {"id": "a", "function": 1}
    reply = ai("", call(args={"content": LONG}), additional_kwargs={"tool_calls": [copy]})
    assert squeeze([HUMAN, reply, tool(content="ok")]).messages[1] == {**reply, "tool_calls": [call(args={})]}


@pytest.mark.parametrize(
    "shape",
    [
        dict,
        lambda fields: {"type": fields["type"], "data": fields},
        lambda fields: {"lc": 1, "type": "constructor", "id": [fields["type"].title() + "Message"], "kwargs": fields},
    ],
    ids=["model_dump", "messages_to_dict", "dumpd"],
)
def test_a_result_keeps_its_shape_id_status_and_artifact(shape):
    fields = {"id": "m3", "status": "error", "artifact": LONG}
    messages = [shape(each) for each in (HUMAN, ai("", call()), tool(**fields))]
    assert truncate(messages).messages == [*messages[:2], shape(tool(content=CUT, **fields))]


def test_role_and_content_dicts_can_stand_among_the_messages():
    prompt, answer = (
        {"role": "user", "content": "Go."},
        {"role": "tool", "tool_call_id": "a", "content": LONG, "data": {}},
    )
    assert truncate([prompt, ai("", call()), answer]).messages == [prompt, ai("", call()), {**answer, "content": CUT}]


@pytest.mark.parametrize(
    "block",
    [
        thinking(),
        {"type": "reasoning", "reasoning": "Hm.", "extras": {"signature": "s"}},
        {"type": "non_standard", "value": {"type": "redacted_thinking", "data": "s"}},
    ],
    ids=lambda block: block["type"],
)
def test_anthropic_thinking_follows_the_option(block):
    messages = [HUMAN, ai([block], call("a")), tool("a"), ai([block], call("b")), tool("b")]
    result = truncate(messages)
    assert [result.messages[1], result.messages[3]] == [messages[1], ai("", call("b"))]
    assert result.stats.thinking_removed == 1
    assert truncate(messages, thinking="keep").messages[3] is messages[3]


def test_an_invalid_call_outlives_its_thinking():
    broken = {"invalid_tool_calls": [call("b", "{broken")]}
    messages = [HUMAN, ai("", call("a")), tool("a"), ai([thinking()], **broken), tool("b")]
    assert truncate(messages).messages[3] == ai("", **broken)


@pytest.mark.parametrize(
    "reply",
    [
        ai([{"type": "reasoning", "id": "rs_1", "summary": []}, text()]),
        ai([thinking(), text()], response_metadata={"model_provider": "google_genai"}),
        ai("Done.", additional_kwargs={"reasoning_content": "Hm."}),
    ],
    ids=["OpenAI", "Gemini", "DeepSeek"],
)
def test_other_providers_keep_their_reasoning(reply):
    assert truncate([HUMAN, ai("", call()), tool(), reply]).messages[3] is reply


@pytest.mark.parametrize(
    "fields",
    [
        {"content": [{"type": "reasoning", "id": "rs_1"}]},
        {"additional_kwargs": {"__gemini_function_call_thought_signatures__": {"a": "s"}}},
    ],
    ids=["OpenAI", "Gemini"],
)
def test_signed_parallel_calls_go_together_or_not_at_all(fields):
    messages = [HUMAN, {**ai("", call("a"), call("b")), **fields}, tool("a"), tool("b"), HUMAN]
    assert reasons(drop(messages, "t1")) == ["call_required", "kept"]
    assert drop(messages).messages == [HUMAN, HUMAN]


def test_bedrocks_thinking_goes_with_its_call_and_after_an_edit():
    block = {"type": "reasoning_content", "reasoning_content": {"text": "Hm.", "signature": "s"}}
    messages = [HUMAN, ai([block], call("a")), tool("a"), ai([block], call("b")), tool("b"), HUMAN]
    assert drop(messages, "t1").messages == [HUMAN, ai("", call("b")), tool("b"), HUMAN]


def test_the_models_name_decides_about_thinking():
    reply = ai([thinking(), text()], response_metadata={"model_name": "claude-haiku-4-5"})
    assert truncate([HUMAN, ai("", call()), tool(), reply]).messages[3] is reply


def test_reasoning_beside_the_content_is_counted():
    assert squeeze([HUMAN, ai("ok", additional_kwargs={"reasoning_content": LONG})]).stats.tokens_before > len(LONG) / 4


def test_a_screenshot_counts_as_one_image_and_goes_with_its_call():
    click = ai([{"type": "computer_call", "id": "cu_1", "call_id": "a", "action": {"type": "click"}}])
    screenshot = tool(
        content="data:image/png;base64," + "A" * 50_000, additional_kwargs={"type": "computer_call_output"}
    )
    result = drop([HUMAN, click, screenshot])
    assert result.messages == [HUMAN]
    assert 1600 < result.stats.tokens_before < 2000


def test_kept_thinking_outlives_one_of_two_invalid_calls():
    reply = ai([thinking()], invalid_tool_calls=[call("a", "{broken"), call("b", "{broken")])
    assert drop([HUMAN, reply, tool("a"), tool("b")], "t2", thinking="keep").messages[1]["content"] == [thinking()]


def test_kept_thinking_outlives_an_edit_of_a_call_that_is_not_in_the_content():
    reply = ai([thinking()], call(args={**PATH, "content": LONG}))
    assert squeeze([HUMAN, reply, tool(content="ok")], thinking="keep").messages[1]["content"] == [thinking()]


def test_a_custom_tools_output_is_shortened_in_its_block():
    def custom(output):
        return tool(content=[{"type": "custom_tool_call_output", "output": output}])

    assert truncate([HUMAN, ai("", call(args={"__arg1": "ls"})), custom(LONG)]).messages[2] == custom(CUT)


def test_usage_that_an_edit_made_stale_is_set_aside():
    usage = {"total_tokens": 90_000}
    messages = [HUMAN, ai("", call()), tool(), ai("Done.", usage_metadata=usage)]
    set_aside = ai("Done.", usage_metadata=None, response_metadata={"usage_before_compaction": usage})
    assert truncate(messages, recent=1).messages[3] == set_aside
    assert truncate(messages, recent=3).messages[3] is messages[3]
