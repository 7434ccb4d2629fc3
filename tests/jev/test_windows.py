"""The budget rule with an asker."""

import pytest

from jevcompact import JevCreditError, ScriptedAsker, compact_to_budget
from tests.builders import listing, reads, results_of, session, step

MESSAGES = session(*reads(50))


@pytest.mark.parametrize("answer", [0, 0.13, 1])
def test_a_constant_answer_changes_nothing(answer):
    assert (
        compact_to_budget(MESSAGES, asker=ScriptedAsker(default=answer)).messages
        == compact_to_budget(MESSAGES).messages
    )


def test_the_ranking_counts_and_the_level_does_not():
    low, high = (ScriptedAsker({"result_t30": top}, rest) for top, rest in ((0.2, 0.08), (0.99, 0.9)))
    favoured = compact_to_budget(MESSAGES, asker=low).messages
    assert favoured == compact_to_budget(MESSAGES, asker=high).messages
    assert results_of(MESSAGES)[29] in set(results_of(favoured)) - set(results_of(compact_to_budget(MESSAGES).messages))


def test_only_calls_with_something_at_stake_are_asked_about():
    asker = ScriptedAsker()
    messages = session(step("Bash", {"command": "true"}, "ok"), *reads(2))
    compact_to_budget(messages, asker=asker, token_limit=100_000)
    assert asker.requests == []
    compact_to_budget(messages, asker=asker)
    assert [list(questions) for _, questions in asker.requests] == [["result_t2", "result_t3"]]


def test_many_calls_are_each_seen_in_a_window_with_the_first_and_newest_messages():
    asker = ScriptedAsker()
    stats = compact_to_budget(session(*reads(700, 12)), asker=asker, goal="Ship it.").stats
    assert stats.state_stage == "full" and sum(len(questions) for _, questions in asker.requests) == 700
    for state, questions in asker.requests:
        history = state["history"]
        assert (state["goal"], history[0]["text"], history[-1]["text"]) == ("Ship it.", "Fix the build.", "Go on.")
        assert [f"result_{call['id']}" for entry in history for call in entry.get("tool_calls", ())] == list(questions)


def test_nothing_is_asked_when_nothing_will_change():
    asker, stuck = ScriptedAsker(), session(*reads(2), prompt="word " * 30_000)
    assert compact_to_budget(stuck, token_limit=1, asker=asker).messages == stuck
    assert asker.requests == []


def test_a_failing_asker_raises():
    class Broke:
        def ask(self, state, questions):
            raise JevCreditError("no credit")

    with pytest.raises(JevCreditError):
        compact_to_budget(MESSAGES, asker=Broke())


def parallel_calls(count, prefix):
    function = {"name": "read", "arguments": "{}"}
    uses = [{"id": f"{prefix}{n}", "type": "function", "function": function} for n in range(count)]
    results = [{"role": "tool", "tool_call_id": use["id"], "content": listing(12)} for use in uses]
    return [{"role": "assistant", "content": "Reading.", "tool_calls": uses}, *results]


def test_a_window_does_not_grow_with_the_pinned_messages():
    rules = [{"role": "system", "content": f"Rule {n}."} for n in range(500)]
    talk = [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Go on."}] * 3
    messages = [*rules, {"role": "user", "content": "Fix it."}, *parallel_calls(200, "a"), *talk]
    asker = ScriptedAsker()
    compact_to_budget([*messages, *parallel_calls(1000, "b")], asker=asker)
    assert len(asker.requests) == 4
    for state, _ in asker.requests:
        texts = [item["text"] for item in state["history"]]
        assert len(texts) <= 25 and {"Rule 0.", "Fix it.", "Go on."} <= set(texts)
        assert sum(len(item.get("tool_calls", ())) for item in state["history"]) == 50 + 12
