import pytest

from jevcompact import collect_tool_calls

from .helpers import CUT, LONG, drop, reasons, squeeze, truncate

PROMPT = {"role": "user", "parts": [{"text": "Fix the build."}]}


def model(*parts):
    return {"role": "model", "parts": list(parts)}


def results(*parts):
    return {"role": "user", "parts": list(parts)}


def call(name="read", signature=None, **fields):
    part = {"functionCall": {"name": name, "args": {"path": "a.py"}, **fields}}
    return {**part, "thoughtSignature": signature} if signature else part


def answer(name="read", response=None, **fields):
    return {"functionResponse": {"name": name, "response": response or {"output": LONG}, **fields}}


def after_truncating(response):
    left = truncate([PROMPT, model(call()), results(answer(response=response))]).messages
    return left[2]["parts"][0]["functionResponse"]["response"]


@pytest.mark.parametrize("key", ["output", "result", "error"])
def test_a_wrapped_result_stays_under_its_key(key):
    assert after_truncating({key: LONG}) == {key: CUT}


@pytest.mark.parametrize(("error", "key"), [(None, "output"), ("No such table.", "error")])
def test_any_other_response_is_read_as_json_and_a_failure_stays_one(error, key):
    response = after_truncating({"rows": LONG, "error": error})
    assert list(response) == [key]
    assert response[key].startswith('{"rows":"l\n[jevcompact')


def test_without_ids_results_pair_by_name_and_order():
    calls = model(call("read"), call("list"), call("read"))
    first, listed, second = answer("read", {"n": 1}), answer("list"), answer("read", {"n": 2})
    left = drop([PROMPT, calls, results(listed, first, second)], "t3").messages
    assert left == [PROMPT, model(call("read"), call("list")), results(listed, first)]


def test_a_result_need_not_repeat_its_calls_id():
    assert drop([PROMPT, model(call(id="a")), results(answer())]).messages == [PROMPT]


@pytest.mark.parametrize("answers", [[answer()], [answer(), answer("other")]], ids=["too few", "another tool"])
def test_calls_that_do_not_match_their_results_pass_through(answers):
    assert drop([PROMPT, model(call(), call()), results(*answers)]).decisions == []


@pytest.mark.parametrize(
    "reply",
    [[model(call(signature="s"), call())], [model(call(signature="s")), model(call())]],
    ids=["one content", "streamed"],
)
def test_signed_parallel_calls_go_together_or_not_at_all(reply):
    assert reasons(drop([PROMPT, *reply, results(answer(), answer())], "t1")) == ["call_required", "kept"]


def test_text_is_not_left_before_a_separate_call():
    messages = [PROMPT, model({"text": "Looking."}, call()), results(answer()), model(call()), results(answer())]
    assert reasons(drop(messages, "t1")) == ["call_required", "kept"]


def test_thoughts_and_signatures_outlive_an_edit():
    reply = model({"text": "Hm.", "thought": True}, call(signature="s"))
    assert truncate([PROMPT, model(call()), results(answer()), reply, results(answer())]).messages[3] is reply


def test_a_call_keeps_its_signature_when_an_argument_goes():
    write = call(signature="s", args={"path": "a.py", "content": LONG})
    assert squeeze([PROMPT, model(write), results(answer(response={"ok": True}))]).messages[1] == model(
        call(signature="s")
    )


@pytest.mark.parametrize("fields", [{"willContinue": True}, {"scheduling": "SILENT"}])
def test_a_result_that_is_not_final_is_held(fields):
    assert reasons(drop([PROMPT, model(call()), results(answer(**fields))])) == ["provider"]


def test_a_prompt_may_be_a_bare_string_or_have_no_role():
    prompts = ["Go.", {"parts": [{"text": "Now."}]}]
    assert drop([*prompts, model(call()), results(answer())]).messages == prompts


def test_a_response_of_computer_use_keeps_what_the_api_requires():
    required = {"url": "https://shop.example/cart", "safety_acknowledgement": "true"}
    response = after_truncating({**required, "page": LONG})
    assert response == {**required, "output": response["output"]}
    [again] = collect_tool_calls([PROMPT, model(call()), results(answer(response=response))])
    assert again.output.text == response["output"]


def test_a_reply_that_speaks_keeps_only_its_signed_call():
    reply = model({"text": "Looking."}, call(signature="s"), call("list"))
    assert reasons(drop([PROMPT, reply, results(answer(), answer("list"))])) == ["call_required", "call_dropped"]
