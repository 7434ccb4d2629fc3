import json

import pytest

from jevcompact import collect_tool_calls

from .helpers import CUT, IMAGE_NOTE, LONG, drop, reasons, squeeze, truncate, user

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
SPEECH = {"type": "message", "id": "msg_1", "role": "assistant", "content": "Looking.", "phase": "commentary"}


def call(call_id="a", **fields):
    return {"type": "function_call", "call_id": call_id, "name": "read", "arguments": "{}", **fields}


def output(call_id="a", content=LONG):
    return {"type": "function_call_output", "call_id": call_id, "output": content}


SHELL = {"type": "shell_call", "call_id": "a", "action": {"commands": ["make", "make test"]}}


def printed(stdout="", stderr="", exit_code=0):
    return {"stdout": stdout, "stderr": stderr, "outcome": {"type": "exit", "exit_code": exit_code}}


def shell_output(*commands):
    return {"type": "shell_call_output", "call_id": "a", "output": list(commands)}


def test_calls_pair_by_call_id_however_late_the_output():
    messages = [user(), call("a", id="fc_b"), call("b", id="fc_a"), output("b"), user(), output("a")]
    assert drop(messages, "t1").messages == [user(), *messages[2:5]]


def test_reasoning_goes_with_all_of_its_calls_or_not_at_all():
    messages = [user(), REASONING, call("a"), {**REASONING, "id": "rs_2"}, call("b"), output("a"), output("b")]
    assert reasons(drop(messages, "t2")) == ["kept", "call_required"]
    result = drop(messages)
    assert (result.messages, result.stats.thinking_removed) == ([user()], 2)


@pytest.mark.parametrize(
    "other",
    [SPEECH, {"type": "web_search_call", "id": "ws_1"}, call("unanswered")],
    ids=["a message", "a hosted tool", "an open call"],
)
def test_reasoning_that_must_stay_keeps_the_call_that_follows_it(other):
    assert reasons(drop([user(), REASONING, call(), other, output()])) == ["call_required"]


def test_reasoning_that_a_message_follows_keeps_no_call():
    assert drop([user(), REASONING, SPEECH, call(), output(), user()]).messages == [user(), REASONING, SPEECH, user()]


def test_a_reference_may_stand_for_reasoning():
    assert reasons(drop([user(), {"type": "item_reference", "id": "rs_1"}, call(), output()])) == ["call_required"]


def test_reasoning_outlasts_the_later_calls_that_may_be_of_its_reply():
    messages = [user(), REASONING, call("a", id="fc_1"), output("a"), call("b", id="fc_2"), output("b")]
    result = drop(messages)
    assert reasons(result) == ["call_required", "call_dropped"]
    assert drop(result.messages).messages == [user()]


def test_a_later_call_without_a_server_id_needs_no_reasoning():
    messages = [user(), REASONING, call("a"), output("a"), call("b"), output("b")]
    assert drop(messages, "t1").messages == [user(), *messages[4:]]


def test_reasoning_outlives_an_earlier_edit():
    messages = [user(), call(), output(), REASONING, SPEECH]
    assert drop(messages).messages == [user(), REASONING, SPEECH]


def test_the_items_of_one_reply_count_as_one_message():
    messages = [user(), call("a"), output("a"), REASONING, call("b"), call("c"), output("b"), output("c")]
    assert reasons(drop(messages, recent=2)) == ["call_dropped", "pinned", "pinned"]


def test_an_image_gives_way_to_an_input_text_part():
    messages = [user(), call(), output(content=[{"type": "input_image", "image_url": "data:,"}])]
    note = {"type": "input_text", "text": IMAGE_NOTE}
    assert truncate(messages).messages[2] == output(content=[note])


def test_a_call_keeps_its_other_fields_when_an_argument_goes():
    fields = {"id": "fc_1", "namespace": "files", "caller": {"type": "direct"}}
    messages = [user(), call(arguments=json.dumps({"content": LONG}), **fields), output(content="ok")]
    assert squeeze(messages).messages[1] == call(**fields)


def test_a_custom_tool_keeps_its_input():
    custom = {"type": "custom_tool_call", "call_id": "a", "name": "patch", "input": LONG}
    result = squeeze([user(), custom, {**output(content=LONG * 9), "type": "custom_tool_call_output"}])
    assert (result.messages[1], result.stats.excerpted) == (custom, 1)


@pytest.mark.parametrize(
    "items",
    [
        [output("stored on the server")],
        [call(), {"type": "function_call_output", "output": LONG}],
        [call(), output(content=[{"type": "input_text", "text": LONG}, {"type": "input_file", "file_id": "f"}])],
        [call(caller={"type": "program"}), output()],
        [{**SHELL, "environment": {"type": "container_reference"}}, shell_output(printed(LONG))],
        [{"type": "local_shell_call_output", "id": "a", "output": LONG}],
        [{"type": "mcp_list_tools", "id": "m", "tools": []}],
        [{"type": "compaction", "encrypted_content": LONG}],
    ],
    ids=lambda items: items[-1]["type"],
)
def test_what_has_rules_of_its_own_passes_through(items):
    assert drop([user(), *items]).messages == [user(), *items]


def test_a_shell_result_is_shortened_and_each_command_keeps_its_outcome():
    messages = [user(), SHELL, shell_output(printed(LONG), printed("", "No rule to make 'test'.", 2))]
    [only] = collect_tool_calls(messages)
    assert only.is_error
    assert only.output.text.endswith("# command 2, stderr, exit code 2\nNo rule to make 'test'.")
    result = squeeze(messages)
    first, second = result.messages[2]["output"]
    assert (result.messages[1], second) == (SHELL, printed(exit_code=2))
    assert "exit code 2" in first["stdout"]
    assert collect_tool_calls(result.messages)[0].output.text == first["stdout"]
    assert result.stats.chars_after < len(LONG) / 2


def test_a_patch_keeps_its_diff_and_its_status():
    patch = {"type": "apply_patch_call", "call_id": "a", "operation": {"type": "update_file", "diff": LONG}}
    failure = {"type": "apply_patch_call_output", "call_id": "a", "status": "failed", "output": LONG}
    assert truncate([user(), patch, failure]).messages == [user(), patch, {**failure, "output": CUT}]
    assert squeeze([user(), patch, failure]).messages[1] is patch
    assert drop([user(), patch, failure]).messages == [user()]


def test_calls_before_a_compaction_item_are_neither_counted_nor_edited():
    summary = {"type": "compaction", "encrypted_content": "sealed"}
    replaced = [user(), call("a"), output("a"), summary]
    result = truncate([*replaced, call("b"), output("b")])
    assert result.messages == [*replaced, call("b"), output("b", CUT)]
    assert result.stats.tokens_before == truncate([user(), summary, call("b"), output("b")]).stats.tokens_before


def computer_use(call_id, checks=()):
    click = {"type": "computer_call", "id": f"cu_{call_id}", "call_id": call_id, "action": {"type": "click", "x": 1}}
    screenshot = {"type": "computer_screenshot", "image_url": "data:image/png;base64,AAAA"}
    result = {"type": "computer_call_output", "call_id": call_id, "output": screenshot}
    return [{**click, "pending_safety_checks": list(checks)}, {**result, "acknowledged_safety_checks": list(checks)}]


def test_a_computer_call_goes_whole_with_its_reasoning_and_its_safety_checks():
    messages = [user(), REASONING, *computer_use("a", [{"code": "sensitive_domain"}]), *computer_use("b")]
    assert drop(messages, "t1").messages == [user(), *computer_use("b")]
    first, _ = collect_tool_calls(messages)
    assert first.input["pending_safety_checks"] == [{"code": "sensitive_domain"}]
    assert not first.output.holds_text


@pytest.mark.parametrize("rule", [truncate, squeeze])
def test_a_screenshot_that_stays_is_never_edited(rule):
    messages = [user(), *computer_use("a"), *computer_use("b"), call("c"), output("c"), user()]
    screenshots = [item for item in rule(messages).messages if item.get("type") == "computer_call_output"]
    assert all(item in messages for item in screenshots)


def test_geminis_parallel_calls_through_the_agents_sdk_go_together():
    calls = [call("a", id="__fake_id__", provider_data={"thought_signature": "s"}), call("b", id="__fake_id__")]
    assert reasons(drop([user(), *calls, output("a"), output("b")], "t1")) == ["call_required", "kept"]
