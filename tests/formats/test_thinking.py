"""What thinking="auto" makes of the model's name and of who signed."""

import base64

import pytest

from jevcompact.formats.thinking import thinking_for_model, thinking_for_request

from . import test_openai_chat as chat
from . import validators
from .helpers import assistant, drop, reasons, thinking, truncate, user
from .test_anthropic import step


def signed_by(model):
    """Shaped as Claude's signatures are: the name follows its length, and the next field's tag is an "8"."""
    return base64.b64encode(bytes(range(76)) + bytes([len(model)]) + model.encode() + b"8" + bytes(300)).decode()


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
    [
        (signed_by("claude-opus-5-5"), 1),
        (signed_by("claude-opus-5"), 0),
        (signed_by(""), 1),
        ("not base64 é", 1),
        ("", 0),
        ("3f2c8a1e-5b7d-4c09-9e61-0a1b2c3d4e5f", 0),
    ],
    ids=["binds", "an older Claude", "no name", "unreadable", "unsigned", "an imitation"],
)
def test_who_signed(signature, removed):
    messages = [user(), *step("a"), *step("b", thinking(signature))]
    assert truncate(messages).stats.thinking_removed == removed
    assert truncate(messages, thinking="drop").stats.thinking_removed == 1
    assert truncate(messages, thinking="keep").stats.thinking_removed == 0


def test_the_newest_reply_decides():
    old, new = thinking(signed_by("claude-opus-4-6")), thinking(signed_by("claude-opus-5-5"))
    assert truncate([user(), *step("a"), *step("b", old), *step("c", new)]).stats.thinking_removed == 2
    named = {**assistant({"type": "text", "text": "Done."}), "model": "claude-haiku-4-5"}
    assert truncate([user(), *step("a"), *step("b", new), named]).stats.thinking_removed == 0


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
