import datetime
from dataclasses import dataclass

import pytest

from jevcompact import LimitExceeded, collect_tool_calls
from jevcompact.formats.structured import as_text

from .helpers import CUT, LONG, drop, reasons, truncate


def request(*parts):
    return {"kind": "request", "parts": list(parts)}


def response(*parts, **fields):
    return {"kind": "response", "parts": list(parts), **fields}


def call(call_id="a", **fields):
    return {"part_kind": "tool-call", "tool_name": "read", "tool_call_id": call_id, "args": None, **fields}


def answer(call_id="a", content=LONG, **fields):
    return {"part_kind": "tool-return", "tool_name": "read", "tool_call_id": call_id, "content": content, **fields}


def thinking(provider, **fields):
    return {"part_kind": "thinking", "content": "Hm.", "signature": "s", "provider_name": provider, **fields}


PROMPT = request({"part_kind": "user-prompt", "content": "Fix the build."})
STEP = [response(call()), request(answer())]


@dataclass
class Invoice:
    due: datetime.date
    tags: set


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (None, ""),
        ({"kind": "binary", 1: [True]}, '{"kind":"binary","1":[true]}'),
        ([Invoice(datetime.date(2026, 1, 2), {"b", "a"})], '[{"due":"2026-01-02","tags":["a","b"]}]'),
        (["Caption.", {"kind": "image-url", "url": "https://example.com/a.png"}], "Caption."),
    ],
)
def test_any_value_is_read_as_the_model_sees_it(content, text):
    [only] = collect_tool_calls([PROMPT, response(call()), request(answer(content=content))])
    assert only.output.text == text


def test_a_result_that_holds_itself_is_refused():
    content = []
    content.append(content)
    with pytest.raises(LimitExceeded, match=r"message 2: parts\[0\].content"):
        drop([PROMPT, response(call()), request(answer(content=content))])


@pytest.mark.parametrize("fields", [{"outcome": "failed", "metadata": LONG}, {"part_kind": "retry-prompt"}])
def test_a_failure_stays_one(fields):
    messages = [PROMPT, response(call()), request(answer(**fields))]
    assert collect_tool_calls(messages)[0].is_error
    assert truncate(messages).messages[2] == request(answer(content=CUT, **fields))


def test_a_denial_is_the_users_word():
    assert reasons(drop([PROMPT, response(call()), request(answer(outcome="denied"))])) == ["user_text"]


def test_a_call_that_the_framework_reads_again_is_held():
    assert reasons(drop([PROMPT, response(call(tool_kind="tool-search")), request(answer())])) == ["provider"]


@pytest.mark.parametrize(
    ("part", "model", "goes"),
    [
        (thinking("anthropic"), "claude-opus-5-5", True),
        (thinking("bedrock"), "an-inference-profile", True),
        (thinking("anthropic"), "claude-haiku-4-5", False),
        (thinking("anthropic"), "deepseek-reasoner", False),
        (thinking("openai", id="rs_1"), None, False),
        (thinking("google"), None, False),
    ],
)
def test_only_thinking_that_an_edit_invalidates_goes(part, model, goes):
    result = truncate([PROMPT, *STEP, response(part, call("b"), model_name=model), request(answer("b"))])
    assert (part not in result.messages[3]["parts"]) == goes


@pytest.mark.parametrize(
    "parts",
    [[thinking("openai", id="rs_1"), call("a")], [call("a", provider_details={"thought_signature": "s"})]],
    ids=["OpenAI", "Gemini"],
)
def test_signed_parallel_calls_go_together_or_not_at_all(parts):
    messages = [PROMPT, response(*parts, call("b")), request(answer("a"), answer("b"))]
    assert reasons(drop(messages, "t1")) == ["call_required", "kept"]
    assert drop(messages).messages == [PROMPT]


@pytest.mark.parametrize(("provider_now", "calls"), [("anthropic", 1), ("openai", 2)])
def test_a_summary_replaces_the_history_only_for_the_provider_that_wrote_it(provider_now, calls):
    summary = response({"part_kind": "compaction", "content": "So far.", "provider_name": "anthropic"})
    messages = [PROMPT, *STEP, summary, PROMPT, response(call("b"), provider_name=provider_now), request(answer("b"))]
    assert drop(messages).stats.calls == calls


def test_bytes_are_read_as_the_base64_that_the_framework_sends():
    assert as_text({"file": "мир".encode()}, "content") == '{"file":"0LzQuNGA"}'


def test_the_record_of_the_instructions_is_not_counted():
    baseline = {"part_kind": "instruction-baseline", "instructions": [{"content": LONG}]}
    assert drop([request(baseline, *PROMPT["parts"])]).stats.tokens_before == drop([PROMPT]).stats.tokens_before
