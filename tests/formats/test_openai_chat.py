import json

import pytest

from .helpers import CUT, IMAGE_NOTE, LONG, drop, reasons, squeeze, text, truncate, user


def call(call_id="a", arguments='{"path": "a.py"}', **fields):
    return {"id": call_id, "type": "function", "function": {"name": "read", "arguments": arguments}, **fields}


def reply(*calls, content=None, **fields):
    return {"role": "assistant", "content": content, "tool_calls": list(calls), **fields}


def answer(call_id="a", content=LONG):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


@pytest.mark.parametrize("fields", [{}, {"content": ""}, {"content": [text(" ")]}, {"reasoning_content": "Hm."}])
def test_a_reply_with_nothing_left_to_say_goes(fields):
    assert drop([user(), reply(call(), **fields), answer()]).messages == [user()]


@pytest.mark.parametrize(
    "fields",
    [{"content": "Looking.", "reasoning_content": ""}, {"refusal": "No."}],
)
def test_a_reply_that_stays_loses_the_key_of_its_calls(fields):
    expected = {"role": "assistant", "content": None, **fields}
    assert drop([user(), reply(call(), **fields), answer(), user()]).messages == [user(), expected, user()]


def test_a_sibling_keeps_the_reasoning():
    messages = [user(), reply(call("a"), call("b"), reasoning_content="Hm."), answer("a"), answer("b")]
    assert drop(messages, "t1").messages == [user(), reply(call("b"), reasoning_content="Hm."), answer("b")]


@pytest.mark.parametrize(
    "signed",
    [
        reply(call("a", extra_content={"google": {"thought_signature": "s"}}), call("b")),
        reply(call("a__thought__s"), call("b")),
        reply(call("a"), call("b"), reasoning_details=[{"type": "reasoning.encrypted", "id": "a", "data": "s"}]),
    ],
    ids=["Gemini", "through LiteLLM", "through OpenRouter"],
)
def test_signed_parallel_calls_go_together_or_not_at_all(signed):
    messages = [user(), signed, *(answer(each["id"]) for each in signed["tool_calls"])]
    assert reasons(drop(messages, "t1")) == ["call_required", "kept"]
    assert drop(messages).messages == [user()]


def test_a_repeated_id_pairs_by_position():
    messages = [user(), reply(call()), answer(content="first"), reply(call()), answer(content="second")]
    assert drop(messages, "t2").messages == messages[:3]


def test_twins_orphans_and_unanswered_calls_pass_through():
    twins = [reply(call("a"), call("a")), answer("a"), answer("a")]
    messages = [user(), *twins, answer("orphan"), reply(call("open")), {"role": "exit", "content": "Submitted"}]
    result = drop(messages)
    assert (result.messages, result.decisions) == (messages, [])


def test_a_system_prompt_does_not_use_up_the_first_pin():
    messages = [{"role": "developer", "content": "Be brief."}, reply(call("a")), answer("a"), reply(call()), answer()]
    assert reasons(drop(messages)) == ["pinned", "call_dropped"]


@pytest.mark.parametrize(("before", "after"), [(LONG, CUT), ([text(LONG)], [text(CUT)])], ids=["string", "parts"])
def test_a_result_keeps_its_shape(before, after):
    assert truncate([user(), reply(call()), answer(content=before)]).messages[2] == answer(content=after)


def test_results_that_list_their_ids():
    def listed(*ids, content=LONG):
        return {"role": "tool", "tool_call_ids": list(ids), "content": content}

    assert truncate([user(), reply(call()), listed("a")]).messages[2] == listed("a", content=CUT)
    assert reasons(drop([user(), reply(call("a"), call("b")), listed("a", "b")])) == ["provider", "provider"]


@pytest.mark.parametrize(("encode", "expected"), [(json.dumps, '{"path":"a.py"}'), (dict, {"path": "a.py"})])
def test_arguments_stay_in_their_encoding(encode, expected):
    messages = [user(), reply(call(arguments=encode({"path": "a.py", "content": LONG}))), answer(content="ok")]
    assert squeeze(messages).messages[1] == reply(call(arguments=expected))


@pytest.mark.parametrize(
    "free_form",
    [call(arguments='{"content": "' + LONG), {"id": "a", "type": "custom", "custom": {"name": "run", "input": LONG}}],
    ids=["broken JSON", "custom tool"],
)
def test_input_that_is_one_string_stays_whole(free_form):
    result = squeeze([user(), reply(free_form), answer(content=LONG * 9)])
    assert (result.messages[1], result.stats.excerpted) == (reply(free_form), 1)


def test_a_call_of_an_unknown_type_is_held():
    assert reasons(drop([user(), reply({"id": "a", "type": "hologram"}), answer()])) == ["provider"]


def test_the_results_of_one_reply_are_one_message():
    ids = [f"c{number}" for number in range(12)]
    messages = [user(), reply(call()), answer(), reply(*map(call, ids)), *map(answer, ids)]
    assert reasons(drop(messages, recent=1)) == ["call_dropped", *["pinned"] * 12]


@pytest.mark.parametrize(
    "literal", ["1e999", "1234567890123456789.25", '"cut \\ud83d \\u00e9\\/"', '[1.0, {"}": "\\""}]']
)
def test_kept_arguments_keep_their_spelling(literal):
    arguments = f' {{ "m\\u0065mo": {json.dumps(LONG)} ,\n"\\u0061mount" : {literal} }} '
    left = squeeze([user(), reply(call(arguments=arguments)), answer(content="ok")]).messages[1]
    assert left == reply(call(arguments=f'{{"\\u0061mount":{literal}}}'))


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": LONG},
        {"reasoning_content": LONG},
        {"thinking": LONG},
        {"refusal": LONG},
        {"reasoning_details": [{"type": "reasoning.summary", "summary": LONG}]},
        {"thinking_blocks": [{"type": "redacted_thinking", "data": LONG}]},
        {"function_call": {"name": "read", "arguments": LONG}},
        {"tool_calls": [call(extra_content={"google": {"thought_signature": LONG}})]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_all_that_is_sent_is_counted(fields):
    assert squeeze([user(), {"role": "assistant", "content": "ok", **fields}]).stats.tokens_before > len(LONG) / 4


@pytest.mark.parametrize(
    ("call_id", "reason"),
    [
        ("call_x7k2m9qa", "call_required"),
        ("D681PevKs", "call_required"),
        ("call_Ab3dE6gH9jK2mN5pQ8sT1vW4", "call_dropped"),
        ("call_00_Ab3dE6gH9jK2mN5pQ8sT1vW4", "call_dropped"),
        ("functions.read:7", "call_dropped"),
    ],
    ids=["Ollama", "Mistral", "OpenAI", "DeepSeek", "Kimi"],
)
def test_two_replies_become_neighbours_unless_the_provider_refuses_that(call_id, reason):
    messages = [user(), reply(call(call_id), content="Looking."), answer(call_id), reply(call("b")), answer("b")]
    assert reasons(drop(messages, "t1")) == [reason, "kept"]


def test_the_list_does_not_end_on_a_reply():
    assert reasons(drop([user(), reply(call(), content="Looking."), answer()])) == ["call_required"]


@pytest.mark.parametrize("key", ["cache_control", "prompt_cache_breakpoint"])
def test_the_newest_four_cache_points_are_not_lost(key):
    mark = {key: {"ttl": "1h"}}
    marked = [reply(call()), answer(content=[text(LONG[:-2]), {**text("x"), **mark}])]
    result = drop([user(), *marked * 6])
    assert result.messages == [user(), *[reply(call()), answer(content=[{**text(CUT), **mark}])] * 4]


def without_id(name="read"):
    return {"function": {"name": name, "arguments": {"path": "a.py"}}}


def result_of(content, **fields):
    return {"role": "tool", "content": content, **fields}


def test_without_ids_results_pair_in_order():
    messages = [user(), reply(without_id("read"), without_id("list")), result_of("first"), result_of("second")]
    assert drop(messages, "t1").messages == [user(), reply(without_id("list")), result_of("second")]


@pytest.mark.parametrize(
    "results",
    [[result_of(LONG)], [result_of(LONG)] * 3, [result_of(LONG), result_of(LONG, tool_name="other")]],
    ids=["too few", "too many", "another tool"],
)
def test_without_ids_a_mismatch_leaves_the_reply_alone(results):
    unclear = [reply(without_id(), without_id()), *results]
    assert drop([user(), *unclear, reply(without_id()), result_of(LONG), user()]).messages == [user(), *unclear, user()]


def test_ollamas_images_are_counted_and_removed():
    result = truncate([user(), reply(without_id()), result_of("", images=["AAAA"])])
    assert (result.messages[2], result.stats.images_removed) == (result_of(IMAGE_NOTE), 1)


def test_the_old_function_calling():
    asked = {"role": "assistant", "content": None, "function_call": call()["function"]}
    messages = [user(), asked, {"role": "function", "name": "read", "content": LONG}]
    assert truncate(messages).messages == [user(), asked, {**messages[2], "content": CUT}]
    assert drop(messages).messages == [user()]
