"""The threshold rule through its public names. The conformance cases pin its exact output."""

import pickle

import pytest

import jevcompact
from jevcompact import (
    CompactOptions,
    HistoryTooLarge,
    InvalidOption,
    JevResponseError,
    Message,
    ScriptedAsker,
    ToolResult,
    ToolUse,
    compact,
    reduction_ratio,
)
from jevcompact.core.lists import split_list
from jevcompact.core.notes import Note
from tests.builders import listing, reads, results_of, session, step


def test_each_action_and_its_stats():
    messages = session(*reads(3))
    result = compact(messages, ScriptedAsker({"result_t1": 0.5, "call_t2": 0.5}, default=0.49))
    assert [decision.action for decision in result.decisions] == ["keep", "drop_result", "drop_call"]
    whole, truncated = results_of(result.messages)
    assert whole == listing(60)
    assert truncated == f"{listing(60, 1)[:300]}\n{Note(chars=len(listing(60, 1)), shown=300).line()}"
    stats = result.stats
    assert (stats.kept, stats.results_dropped, stats.calls_dropped, stats.requests) == (1, 1, 1, 1)
    assert reduction_ratio(result) == 1 - stats.chars_after / stats.chars_before > 0.5


def test_dataclasses_come_back_as_dataclasses_and_results_pickle():
    messages = [
        Message("user", "Go."),
        Message("assistant", "Reading.", [ToolUse("a", "Read", {"path": "x"}, text="x" * 999)]),
        Message("user", tool_results=[ToolResult("a", "x" * 999)]),
    ]
    options = CompactOptions(preserve_recent_messages=0, truncate_head_chars=0)
    result = compact(messages, ScriptedAsker({"result_t1": 0}), options)
    note = Note(chars=999, shown=0).line()
    assert result.messages[1:] == [
        Message("assistant", "Reading.", [ToolUse("a", "Read", {"path": "x"}, text=note)]),
        Message("user", tool_results=[ToolResult("a", note)]),
    ]
    assert pickle.loads(pickle.dumps(result)) == result
    assert result.to_dict()["messages"][2]["toolResults"] == [{"tool_use_id": "a", "text": note}]


def test_the_steps_alone_give_what_compact_gives():
    messages, asker = session(*reads(4)), ScriptedAsker({"call_t1": 1, "result_t2": 1}, default=0)
    calls, state = jevcompact.collect_tool_calls(messages), jevcompact.fit_state(messages)
    decisions = [
        jevcompact.decide_call(call, asker.answers.get(f"call_{call.id}", 0), asker.answers.get(f"result_{call.id}", 0))
        for call in calls
    ]
    result = compact(messages, asker)
    assert (decisions, jevcompact.apply_decisions(messages, decisions)) == (result.decisions, result.messages)
    assert [state.state] == [sent for sent, _ in asker.requests]
    assert jevcompact.batch_calls(calls, state.tokens, 30_000) == [calls]
    assert jevcompact.decide_call(calls[0], 0, 0, CompactOptions(protect_tools=["*"])).reason == "protected"


def test_a_result_with_a_note_is_not_cut_again():
    asker, messages = ScriptedAsker({"result_t1": 0}), session(step("Bash", {}, "x" * 5000))
    for head in (900, 100):
        messages = compact(messages, asker, CompactOptions(truncate_head_chars=head)).messages
    assert results_of(messages) == ["x" * 900 + "\n" + Note(chars=5000, shown=900).line()]


def test_with_an_archive_one_list_names_all_that_was_dropped():
    archive, messages = {}, []
    for seed in ("first", "second"):
        steps = [step("Read", {"n": n}, listing(60, f"{seed}{n}")) for n in range(4)]
        messages = compact(messages + session(*steps), ScriptedAsker(default=0), archive=archive).messages
    [(_, call_list)] = map(split_list, results_of(messages))
    assert call_list.count == 7
    assert all(f"value_first{n}_60" in jevcompact.recall(archive, call_list.ref, find="_60 =") for n in range(4))


def test_a_reused_id_never_reaches_a_pinned_call():
    messages = session(*(step("Bash", {"n": n}, f"out {n}", call_id="call_1") for n in range(5)))[:-6]
    assert results_of(compact(messages, ScriptedAsker(default=0)).messages) == ["out 2", "out 3", "out 4"]


def test_too_long_a_history_names_the_budget_rule_and_sends_nothing():
    asker = ScriptedAsker()
    with pytest.raises(HistoryTooLarge, match="compact_to_budget"):
        compact(session(*reads(5000, 1)), asker)
    assert asker.requests == []


@pytest.mark.parametrize("answer", [-1, 7, float("nan"), "0.9", None, True])
def test_a_bad_answer_deletes_nothing(answer):
    with pytest.raises(JevResponseError, match="result_t1"):
        compact(session(*reads(1)), ScriptedAsker({"result_t1": answer}))


@pytest.mark.parametrize(
    "option",
    [
        {"keep_threshold": 1.01},
        {"keep_threshold": "0.9"},
        {"keep_threshold": float("nan")},
        {"preserve_recent_messages": 2.7},
        {"truncate_head_chars": -1},
        {"max_state_tokens": 0},
        {"max_request_tokens": True},
        {"goal": 7},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InvalidOption, match=next(iter(option))):
        CompactOptions(**option)


def test_a_result_of_blanks_is_read_in_one_pass():
    assert compact(session(step("Bash", {}, " " * 500_000)), ScriptedAsker()).stats.kept == 1
