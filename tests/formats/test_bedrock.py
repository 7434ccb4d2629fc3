import json

import pytest

from .helpers import CUT, IMAGE_NOTE, LONG, assistant, drop, reasons, squeeze, truncate, user

PROMPT = user([{"text": "Fix the build."}])
CACHE_POINT = {"cachePoint": {"type": "default"}}


def call(call_id="a", arguments=None, **fields):
    return {"toolUse": {"toolUseId": call_id, "name": "read", "input": arguments or {"path": "a.py"}, **fields}}


def answer(call_id="a", *content, **fields):
    return {"toolResult": {"toolUseId": call_id, "content": list(content) or [{"text": LONG}], **fields}}


def reasoning(**signature):
    return {"reasoningContent": {"reasoningText": {"text": "Hm.", **signature}}}


def step(call_id="a", *before):
    return [assistant(*before, call(call_id)), user([answer(call_id)])]


def test_a_result_keeps_its_status_and_the_fields_of_strands():
    fields = {"tracking_id": "m3", "metadata": {"custom": {}}}
    messages = [PROMPT, assistant(call()), {**user([answer(status="error")]), **fields}]
    assert truncate(messages).messages[2] == {**user([answer("a", {"text": CUT}, status="error")]), **fields}


def test_a_shortened_json_block_becomes_text():
    rows = [{"id": number, "name": f"row {number}"} for number in range(100)]
    result = truncate([PROMPT, assistant(call()), user([answer("a", {"json": rows})])])
    [block] = result.messages[2]["content"][0]["toolResult"]["content"]
    assert list(block) == ["text"]
    assert block["text"].startswith(json.dumps(rows, separators=(",", ":"))[:10] + "\n")


def test_an_image_gives_way_to_a_note():
    image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG" * 50_000}}}
    result = truncate([PROMPT, assistant(call()), user([answer("a", image)])])
    assert result.messages[2] == user([answer("a", {"text": IMAGE_NOTE})])
    assert 1600 < result.stats.tokens_before < 2000


@pytest.mark.parametrize("kind", ["document", "video", "searchResult"])
def test_a_result_with_other_blocks_is_held(kind):
    messages = [PROMPT, assistant(call()), user([answer("a", {"text": LONG}, {kind: {"name": "x"}})])]
    assert reasons(drop(messages)) == ["provider"]


def test_the_servers_own_tools_pass_through():
    own = assistant(call("s", type="server_tool_use"), answer("s", type="nova_grounding_result"))
    assert drop([PROMPT, own, PROMPT]).decisions == []


@pytest.mark.parametrize(
    "first",
    [
        step("toolu_bdrk_01", {"text": "Looking."}),
        [assistant(call()), user([answer(), {"text": "Also this."}])],
        [assistant(call(), CACHE_POINT), user([answer()])],
        [assistant(call()), user([answer(), CACHE_POINT])],
    ],
    ids=["text in the reply", "text beside the result", "a cache point in the reply", "one beside the result"],
)
def test_roles_still_alternate_and_no_message_is_empty(first):
    assert reasons(drop([PROMPT, *first, *step("b")], "t1")) == ["call_required", "kept"]


def test_an_input_that_is_no_object_stays_whole():
    reply = assistant(call(arguments=[LONG]))
    result = squeeze([PROMPT, reply, user([answer("a", {"text": LONG * 9})])])
    assert (result.messages[1], result.stats.excerpted) == (reply, 1)


@pytest.mark.parametrize(
    ("block", "goes"),
    [(reasoning(signature="s"), True), ({"reasoningContent": {"redactedContent": b"s"}}, True), (reasoning(), False)],
    ids=["signed", "redacted", "another maker's"],
)
def test_signed_reasoning_goes_after_an_edit(block, goes):
    result = truncate([PROMPT, *step("a"), *step("b", block)])
    assert (block not in result.messages[3]["content"]) == goes


def test_strands_with_another_provider_lets_replies_be_neighbours():
    first, second = "toolu_01" + "A" * 22, "toolu_01" + "B" * 22
    assert reasons(drop([PROMPT, *step(first, {"text": "Looking."}), *step(second)], "t1")) == ["call_dropped", "kept"]


def test_openais_reasoning_in_strands_is_counted_and_outlives_an_edit():
    block = reasoning()
    block["reasoningContent"]["providerData"] = {
        "provider": "openai_responses",
        "data": {"encrypted_content": "g" * 40_000},
    }
    result = truncate([PROMPT, *step("a"), *step("b", block)], thinking="drop")
    assert block in result.messages[3]["content"]
    assert result.stats.tokens_after > 10_000
