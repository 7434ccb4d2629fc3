import pytest

from . import validators
from .helpers import (
    CUT,
    IMAGE_NOTE,
    LONG,
    assistant,
    drop,
    reasons,
    squeeze,
    text,
    thinking,
    tool_result,
    tool_use,
    truncate,
    user,
)

IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
SYSTEM = {"role": "system", "content": "Be brief."}
END = [assistant(text("Done.")), user("Thanks.")]


def step(call_id="a", *before, content=LONG):
    return [assistant(*before, tool_use(call_id)), user([tool_result(call_id, content)])]


def test_a_dropped_step_leaves_no_empty_message():
    assert drop([user(), *step("a", text(" \n")), *END]).messages == [user(), *END]


def test_text_outlives_the_call_and_the_result_beside_it():
    messages = [user(), assistant(text(), tool_use()), user([tool_result(), text("Also this.")]), *END]
    assert drop(messages).messages == [user(), assistant(text()), user([text("Also this.")]), *END]


def test_one_of_two_parallel_calls_can_go():
    messages = [user(), assistant(tool_use("a"), tool_use("b")), user([tool_result("b"), tool_result("a")]), *END]
    assert drop(messages, "t1").messages == [user(), *step("b"), *END]


def test_a_result_keeps_its_shape_and_its_other_fields():
    fields = {"is_error": True, "cache_control": {"type": "ephemeral"}, "toolset_name": "files"}
    messages = [user(), assistant(tool_use()), user([tool_result(content=[text(LONG)], **fields)])]
    assert truncate(messages).messages[2] == user([tool_result(content=[text(CUT)], **fields)])


def test_a_result_needs_no_content():
    messages = [user(), assistant(tool_use()), user([{"type": "tool_result", "tool_use_id": "a"}]), *END]
    assert truncate(messages).messages == messages


@pytest.mark.parametrize("rule", [truncate, squeeze])
def test_an_old_image_gives_way_to_a_note(rule):
    result = rule([user([IMAGE]), *step(content=[IMAGE]), *END])
    assert result.messages[0] == user([IMAGE])
    assert result.messages[2] == user([tool_result(content=[text(IMAGE_NOTE)])])
    assert result.stats.images_removed == 1
    assert result.stats.tokens_before - result.stats.tokens_after > 1000


@pytest.mark.parametrize(
    "pair",
    [
        step(content=[{"type": "tool_reference", "tool_name": "deploy"}]),
        step(content=[{"type": "search_result", "source": "s", "title": "t", "content": [text(LONG)]}]),
        step(content=[text(LONG), {"type": "document", "source": {"type": "text", "data": LONG}}]),
        step(content=[text(LONG), {"type": "not_invented_yet"}]),
        [assistant(tool_use()), user([tool_result(status="running")])],
        [assistant(tool_use(caller={"type": "code_execution", "tool_id": "s"})), user([tool_result()])],
    ],
    ids=["tool reference", "search result", "document", "unknown part", "still running", "called by a server tool"],
)
@pytest.mark.parametrize("rule", [drop, squeeze])
def test_a_call_with_rules_of_its_own_is_held(pair, rule):
    messages = [user(), *pair, *END]
    result = rule(messages)
    assert (result.messages, reasons(result)) == (messages, ["provider"])


def test_a_call_with_several_results_passes_through():
    messages = [user(), assistant(tool_use()), user([tool_result(status="running")]), END[0], user([tool_result()])]
    assert drop(messages).messages == messages


@pytest.mark.parametrize(
    "messages",
    [
        [user(), *step("a", {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}), *END],
        [user(), *step("a", text()), SYSTEM, *END],
        [user(), SYSTEM, assistant(thinking()), *step(), user()],
        [user(), *step("a", text())],
    ],
    ids=["server tool", "before system", "after system", "last user turn"],
)
def test_a_call_that_the_order_of_turns_needs_is_truncated_instead(messages):
    result = drop(messages)
    assert reasons(result) == ["call_required"]
    assert user([tool_result(content=CUT)]) in result.messages
    assert validators.new_complaints(validators.anthropic, messages, result.messages) == []


@pytest.mark.parametrize(
    "reply",
    [step("a", text(), thinking()), [assistant(text()), assistant(thinking()), *step()]],
    ids=["one message", "split"],
)
def test_a_turn_is_not_left_ending_in_thinking(reply):
    messages = [user(), *reply, user()]
    for policy in ("auto", "keep"):
        assert drop(messages, thinking=policy).messages == [user(), assistant(text()), user()]


def test_a_reply_with_an_open_call_is_not_left_last():
    assert reasons(drop([user(), assistant(tool_use("open"), tool_use()), user([tool_result()])])) == ["call_required"]


def test_a_compaction_block_replaces_what_precedes_it():
    summary = {"type": "compaction", "content": "So far."}
    replaced = [user(), *step("old", thinking())]
    live = [*step("a", summary), *step("b", thinking())]
    result = drop([*replaced, *live, *step("c"), *END], "t3")
    assert result.messages == [*replaced, *live, *END]
    assert result.stats.tokens_before == drop([*live, *step("c"), *END]).stats.tokens_before


def test_a_failed_compaction_replaces_nothing():
    failed = assistant({"type": "compaction", "content": None}, text())
    assert drop([user(), *step(), failed, user()]).messages == [user(), failed, user()]


THOUGHTFUL = [
    user(),
    *step("a", thinking("1")),
    *step("b", thinking("2"), text()),
    *step("c", {"type": "redacted_thinking", "data": "3"}),
    *step("d", thinking("4")),
]


def test_thinking_after_the_first_edit_goes_even_when_pinned():
    result = drop(THOUGHTFUL, "t2", recent=2)
    assert result.messages == [*THOUGHTFUL[:3], assistant(thinking("2"), text()), *step("c"), *step("d")]
    assert result.stats.thinking_removed == 2
    assert validators.anthropic(result.messages, THOUGHTFUL) == []


def test_thinking_can_be_kept():
    result = drop(THOUGHTFUL, "t2", recent=2, thinking="keep")
    assert result.messages[4:] == THOUGHTFUL[5:]
    assert result.stats.thinking_removed == 0
    assert "a thinking block is bound to a different conversation" in validators.anthropic(result.messages, THOUGHTFUL)


def test_thinking_stays_when_nothing_is_edited():
    assert drop(THOUGHTFUL, recent=8).messages == THOUGHTFUL


def test_thinking_goes_with_the_only_call_that_follows_it():
    result = drop([user(), *step("a", thinking()), *END], thinking="keep")
    assert (result.messages, result.stats.thinking_removed) == ([user(), *END], 1)


def test_an_edited_argument_invalidates_only_the_thinking_after_it():
    write = tool_use(input={"path": "a.py", "content": LONG})
    reply = assistant(thinking("1"), write, thinking("2"), text())
    result = squeeze([user(), reply, user([tool_result(content="ok")]), *END])
    assert result.messages[1] == assistant(thinking("1"), tool_use(), text())


def test_an_open_round_keeps_the_thinking_that_opens_it():
    messages = [user(), *step("a", thinking()), *step("b"), *step("c")]
    result = drop(messages, recent=2, thinking="keep")
    assert reasons(result) == ["call_required", "call_dropped", "pinned"]
    assert validators.anthropic(result.messages, messages, binds_thinking=False) == []
    assert reasons(drop(messages, recent=2, thinking="drop"))[0] == "call_dropped"


def test_an_open_round_is_not_cut_in_two_by_text_beside_a_result():
    beside = [assistant(tool_use("b")), user([tool_result("b"), text("Hurry.")])]
    messages = [user(), *step("a", thinking()), *beside, *step("c")]
    assert reasons(drop(messages, "t2", recent=2, thinking="keep"))[1] == "call_required"


def test_a_call_with_a_cache_mark_is_not_dropped():
    marked = user([tool_result(cache_control={"type": "ephemeral"})])
    assert reasons(drop([user(), assistant(tool_use()), marked, *END])) == ["call_required"]


def test_results_that_are_split_over_messages_count_as_one():
    messages = [user(), assistant(tool_use("a"), tool_use("b")), user([tool_result("a")]), user([tool_result("b")])]
    assert reasons(drop(messages, recent=1)) == ["pinned", "pinned"]
