import json

import pytest

from jevcompact import CompactOptions, HistoryTooLarge, ScriptedAsker, compact, estimate_tokens, fit_state
from tests.builders import reads, say, session, step

MESSAGES = session(
    *(step("Bash", {"command": "make " * 250}, "built", text="Now this. " * 70) for _ in range(3)),
    [say("assistant", "A remark. " * 10)],
    *(step("Read", {"path": "a.py", "limit": 5}, "text") for _ in range(3)),
)


@pytest.fixture(scope="module")
def stages():
    """The smallest state of each stage."""
    states, limit = {}, 10_000
    with pytest.raises(HistoryTooLarge):
        while True:
            fitted = fit_state(MESSAGES, CompactOptions(max_state_tokens=limit))
            assert fitted.tokens == estimate_tokens(json.dumps(fitted.state, ensure_ascii=False)) <= limit
            states[fitted.stage], limit = fitted.state["history"], fitted.tokens - 1
    return states


@pytest.mark.parametrize(("stage", "cap"), [("full", 1000), ("inputs<=200", 200), ("inputs<=60", 60)])
def test_inputs_are_capped(stages, stage, cap):
    entry = stages[stage][1]
    assert (len(entry["tool_calls"][0]["input"]), len(entry["text"])) == (cap, 700)


def test_texts_abridged(stages):
    text = "Now this. " * 70
    assert stages["texts abridged"][3]["text"] == f"{text[:400]}\n[… 150 chars omitted …]\n{text[-150:]}"


def test_old_messages_collapsed(stages):
    texts = [entry["text"] for entry in stages["old messages collapsed"][:5]]
    assert texts == ["Fix the build.", *["[… 700 chars omitted …]"] * 3, "[… 100 chars omitted …]"]


def test_old_calls_compacted(stages):
    assert stages["old calls compacted"][7]["tool_calls"] == ["t6 Read path=a.py limit=5 → ok 4ch"]


def test_old_messages_left_out(stages):
    assert [entry["i"] for entry in stages["old messages left out"]][:7] == [0, 1, 3, 5, 8, 10, 12]


def test_old_calls_merged(stages):
    assert [len(entry.get("tool_calls", ())) for entry in stages["old calls merged"]][:6] == [0, 1, 1, 1, 3, 0]


def test_an_unanswered_call_is_shown():
    state = fit_state(session(step("Bash", {"command": "sleep 9"}, "")[:1])).state
    assert state["history"][1]["tool_calls"][0]["result"] == "none"


def test_host_notices_are_not_the_goal():
    notices = [
        "<system-reminder>Mind the list.</system-reminder>\nKeep the migration.",
        "<task-notification>done</task-notification>",
        "<command-name>/model</command-name>",
    ]
    messages = [say("user", text) for text in ["Fix the build.", *notices]]
    assert fit_state(messages).state["goal"] == "Fix the build.\nKeep the migration."


def test_a_small_request_shrinks_the_state_and_asks_each_question_once():
    asker = ScriptedAsker()
    stats = compact(session(*reads(100, 1)), asker, CompactOptions(max_request_tokens=4000)).stats
    assert stats.state_stage != "full"
    assert all(estimate_tokens(json.dumps(request, ensure_ascii=False)) <= 4000 for request in asker.requests)
    assert len([name for _, questions in asker.requests for name in questions]) == 200
