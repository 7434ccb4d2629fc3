"""What thinking="auto" makes of the model's name and of who signed."""

import re

import pytest

from jevcompact.formats import find_format
from jevcompact.formats.thinking import thinking_for_model, thinking_for_request

from . import test_bedrock as converse
from . import test_langchain as chain
from . import test_openai_chat as chat
from . import test_openai_responses as responses
from . import test_pydantic_ai as pydantic
from . import validators
from .helpers import drop, reasons, thinking, truncate, user
from .test_anthropic import step


@pytest.mark.parametrize(
    ("model", "wanted"),
    [
        ("claude-opus-5-5", "drop"),
        ("anthropic/claude-sonnet-5.6", "drop"),
        ("us.anthropic.claude-haiku-5-5-20261001-v1:0", "drop"),
        ("claude-fable-5-1", "drop"),
        ("claude-opus-6", "drop"),
        ("claude-fable-5", "keep"),
        ("claude-opus-5-20260601", "keep"),
        ("claude-haiku-4-5@20251001", "keep"),
        ("claude-3-7-sonnet-latest", "keep"),
        ("DeepSeek-V4", "keep"),
        ("claude-mythos-preview", "auto"),
        ("claude-prod-4", "auto"),
        ("our-alias", "auto"),
    ],
)
def test_a_models_name(model, wanted):
    assert thinking_for_model(model) == wanted


def test_a_request():
    binding = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    assert thinking_for_request({"model": "claude-opus-5-5", "thinking": binding}) == "keep"
    assert thinking_for_request({"modelId": "anthropic.claude-opus-5-5"}) == "drop"
    assert thinking_for_request({"messages": []}) == "auto"


@pytest.mark.parametrize(
    ("signature", "removed"),
    [("CAQSsigned", 1), ("", 0), ("3f2c8a1e-5b7d-4c09-9e61-0a1b2c3d4e5f", 0)],
    ids=["may be Claude's", "unsigned", "an imitation"],
)
def test_who_signed(signature, removed):
    messages = [user(), *step("a"), *step("b", thinking(signature))]
    assert truncate(messages).stats.thinking_removed == removed
    assert truncate(messages, thinking="drop").stats.thinking_removed == 1
    assert truncate(messages, thinking="keep").stats.thinking_removed == 0


def in_anthropic(call_id, model):
    reply, results = step(call_id, thinking(f"sealed {call_id}"))
    return [{**reply, "model": model}, results]


def in_langchain(call_id, model):
    reply = chain.ai([thinking(f"sealed {call_id}")], chain.call(call_id), response_metadata={"model_name": model})
    return [reply, chain.tool(call_id)]


def in_strands(call_id, model):
    block = converse.reasoning(signature=f"sealed {call_id}")
    block["reasoningContent"]["providerData"] = {"provider": "anthropic", "modelId": model, "data": {}}
    return converse.step(call_id, block)


def in_pydantic_ai(call_id, model):
    part = pydantic.thinking("anthropic", signature=f"sealed {call_id}")
    return [
        pydantic.response(part, pydantic.call(call_id), model_name=model),
        pydantic.request(pydantic.answer(call_id)),
    ]


def in_the_agents_sdk(call_id, model):
    origin = {"model": model, "thinking_blocks": [thinking(f"sealed {call_id}")]}
    reasoning = {"type": "reasoning", "id": "__fake_id__", "summary": [], "provider_data": origin}
    return [reasoning, responses.call(call_id, id="__fake_id__"), responses.output(call_id)]


@pytest.mark.parametrize("write", [in_anthropic, in_langchain, in_strands, in_pydantic_ai, in_the_agents_sdk])
def test_each_block_is_judged_by_the_model_that_wrote_it(write):
    new, old = "claude-opus-5-6", "claude-sonnet-4-6"
    messages = [*write("a", new), *write("b", old), *write("c", new), *write("d", old)]
    messages.insert(0, find_format(messages).user_message("Go.", messages[0]))

    def signed(**keywords):
        return re.findall("sealed (.)", str(truncate(messages, **keywords).messages))

    assert signed() == ["a", "b", "d"]
    assert signed(thinking="drop") == ["a"]
    assert signed(thinking="keep") == ["a", "b", "c", "d"]


@pytest.mark.parametrize("binds", [True, False])
def test_where_nothing_shows_old_and_new_models_both_accept_an_open_round(binds):
    messages = [user(), *step("a", thinking("1")), *step("b", thinking("2")), *step("c", thinking("3"))]
    result = drop(messages, recent=2)
    assert reasons(result) == ["call_required", "call_dropped", "pinned"]
    assert validators.anthropic(result.messages, messages, binds_thinking=binds) == []


@pytest.mark.parametrize(
    ("fields", "goes"),
    [
        ({"thinking_blocks": [thinking()]}, True),
        ({"reasoning_details": [{"type": "reasoning.text", "signature": "s", "format": "anthropic-claude-v1"}]}, True),
        ({"reasoning_details": [{"type": "reasoning.text", "signature": "s"}]}, True),
        ({"reasoning_details": [{"type": "reasoning.encrypted", "data": "s", "format": "google-gemini-v1"}]}, False),
        ({"reasoning_content": "Hm."}, False),
    ],
    ids=["LiteLLM", "OpenRouter", "no format", "Gemini", "DeepSeek"],
)
def test_claudes_thinking_behind_a_gateway(fields, goes):
    first, second = chat.reply(chat.call("a"), **fields), chat.reply(chat.call("b"), **fields)
    left = truncate([user(), first, chat.answer("a"), second, chat.answer("b")]).messages
    assert [left[1], left[3]] == [first, chat.reply(chat.call("b")) if goes else second]
