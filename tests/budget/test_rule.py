"""Which calls stay, and how much room they get."""

from itertools import chain

import pytest

from jevcompact import ScriptedAsker, collect_tool_calls, compact_to_budget, recall
from jevcompact.core.sizes import call_size
from tests.builders import listing, reads, results_of, say, session, step


def old_size(messages):
    return sum(map(call_size, collect_tool_calls(messages)))


def whole(messages, **options):
    return [each.id for each in compact_to_budget(messages, **options).decisions if each.action == "keep"]


@pytest.mark.parametrize("keep", [0.05, 0.3, 0.6, 0.9])
@pytest.mark.parametrize("archive", [None, {}])
def test_keep_is_met_and_its_room_is_used(keep, archive):
    messages = session(*reads(100, lines=10))
    share = old_size(compact_to_budget(messages, keep=keep, archive=archive).messages) / old_size(messages)
    assert keep - 0.03 < share <= keep


def test_without_advice_the_newest_stay_whole():
    assert whole(session(*reads(20)), keep=0.19) == ["t18", "t19", "t20"]


def test_what_was_overwritten_or_repeated_goes_first():
    first, second, third, *others = reads(5)
    again = step("Read", {"file_path": "src/m4.py"}, listing(60, 4))
    removal = step("Bash", {"command": "rm src/m3.py"}, "")
    result = compact_to_budget(session(first, second, third, *others, again, removal), keep=0.75)
    assert [each.id for each in result.decisions[:6] if each.action != "keep"] == ["t4", "t5"]
    assert result.decisions[3].reason == "outdated"


def test_a_document_that_the_user_names_outlasts_newer_calls():
    plan = step("Read", {"file_path": "docs/rollout.md"}, listing(60))
    assert "t1" not in whole(session(plan, *reads(12)))
    assert "t1" in whole(session(plan, *reads(12), prompt="Follow rollout.md"))
    assert "t1" in whole(session(plan, *reads(12)), goal="Follow rollout.md")


@pytest.mark.parametrize("by_recall", [True, False])
def test_what_had_to_be_fetched_twice_outlasts_newer_calls(by_recall):
    archive, text = {}, listing(60, "policy")
    policy = step("get_policy", {}, text)
    first = compact_to_budget(session(policy, *reads(12)), archive=archive)
    ref = first.decisions[0].ref
    again = step("recall", {"ref": ref}, recall(archive, ref)) if by_recall else step("get_policy", {}, text)
    newer = [step("get_order", {"id": n}, listing(60, n)) for n in range(12)]
    second = compact_to_budget(first.messages + session(again, *newer), keep=0.2, archive=archive)
    assert ("keep", "refetched") in [(each.action, each.reason) for each in second.decisions]


def test_jev_weighs_less_than_advice():
    messages, jev = session(*reads(6)), ScriptedAsker({"result_t3": 0.3}, default=0.1)
    assert whole(messages, keep=0.22) == ["t6"]
    assert whole(messages, keep=0.22, asker=jev) == ["t3"]
    assert whole(messages, keep=0.22, asker=jev, advice='{"t1": [3]}') == ["t1"]


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("TodoWrite", {"todos": ["a", "b"]}, "task_list"),
        ("Skill", {"skill": "expenses"}, "instructions"),
        ("Read", {"file_path": "/work/AGENTS.md"}, "instructions"),
        ("AskUserQuestion", {}, "user_text"),
        ("mcp__handbook__load", {}, "protected"),
    ],
)
def test_a_held_call_stays_whole_with_no_room(tool, arguments, reason):
    messages = session(step(tool, arguments, listing(60)), *reads(5))
    result = compact_to_budget(messages, keep=0, protect_tools=["mcp__handbook__*"])
    assert (result.decisions[0].reason, results_of(result.messages)[0]) == (reason, listing(60))


@pytest.mark.parametrize(("tool", "start"), [("list_todos", ""), ("Bash", "User approved request 17\n")])
def test_a_huge_result_that_only_looks_like_one_to_hold_is_not_held(tool, start):
    assert whole(session(step(tool, {}, start + listing(900)), *reads(2))) == ["t2", "t3"]


def test_a_read_stays_while_a_pinned_result_points_to_it():
    pointer = step("Read", {"file_path": "src/m0.py"}, "File unchanged since last read.")
    assert compact_to_budget(session(*reads(9)) + pointer, keep=0).decisions[0].reason == "still_current"


def test_each_turn_that_worked_still_shows_a_call():
    turns = [[say("user", f"Do job {n}."), *chain(*reads(5)), say("assistant", "Done.")] for n in range(8)]
    after = compact_to_budget(session(*turns), keep=0.05).messages
    assert all(reply["toolUses"] for prompt, reply in zip(after, after[1:]) if prompt["text"].startswith("Do job"))


def test_only_a_call_that_has_to_stay_loses_an_argument():
    writes = [step("Write", {"file_path": f"p{n}.md", "content": listing(60)}, "Created.") for n in range(9)]
    with_a_read = compact_to_budget(session(*writes, *reads(1, lines=500)), keep=0.1).messages
    assert all("content" in call.input for call in collect_tool_calls(with_a_read) if call.tool == "Write")

    [carrier] = collect_tool_calls(compact_to_budget(session(*writes), keep=0.05).messages)
    assert list(carrier.input) == ["file_path"]
    assert f"sent argument content ({len(listing(60))} chars) removed" in carrier.output.text


def test_each_step_of_a_loop_lands_at_half_of_the_limit():
    messages, landings = [say("user", "Go.")], []
    for read in reads(250, lines=10):
        result = compact_to_budget(messages + read, token_limit=20_000)
        messages = result.messages
        landings += [result.stats.tokens_after] * result.changed
    assert len(landings) > 5 and all(9_300 < tokens < 10_700 for tokens in landings)


def test_keep_caps_a_step_only_if_it_is_given():
    messages = session(*reads(100, lines=10))
    free, capped = (compact_to_budget(messages, token_limit=30_000, keep=keep).messages for keep in (None, 0.1))
    assert old_size(capped) <= 0.1 * old_size(messages) < old_size(free) / 2


def test_a_high_floor_leaves_the_calls_some_room():
    stats = compact_to_budget(session(*reads(100, lines=10), prompt="word " * 9000), token_limit=20_000).stats
    assert 15_000 < stats.floor_tokens < stats.tokens_after - 300 < 17_000 and stats.fits


def test_a_limit_out_of_reach_is_reported_and_takes_no_small_steps():
    talk = "word " * 30_000
    large, small = (compact_to_budget(session(*reads(n), prompt=talk), token_limit=10_000) for n in (30, 2))
    assert (large.stats.fits, large.changed) == (False, True)
    assert (small.stats.fits, small.changed) == (False, False)
