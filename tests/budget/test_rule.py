"""What stays whole, what goes first, and the ceiling."""

import json
import os
import re
import subprocess
import sys

import pytest
from jevcompact.budget.drafts import call_size

from jevcompact import InvalidOption, collect_tool_calls, compact_to_budget
from tests.builders import listing, reads, results_of, say, session, step

LONG = listing(80, "long")


def reasons(*steps, **options):
    return [decision.reason for decision in compact_to_budget(session(*steps, *reads(30)), **options).decisions]


@pytest.mark.parametrize("keep", [0.1, 0.3, 0.6, 0.95])
def test_the_budget_is_met_and_used_and_every_call_stays(keep):
    messages = session(*reads(30))
    after = collect_tool_calls(compact_to_budget(messages, keep=keep).messages)
    share = sum(map(call_size, after)) / sum(map(call_size, collect_tool_calls(messages)))
    assert len(after) == 30 and 0.97 * keep < share <= keep


def test_keep_one_changes_nothing():
    messages = session(*reads(3))
    assert list(map(id, compact_to_budget(messages, keep=1).messages)) == list(map(id, messages))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (step("Bash", {"command": "git rev-parse HEAD"}, "9f86d08"), "short"),
        (step("Bash", {"command": "make"}, "no rule " * 60, error=True), "short"),
        (step("Skill", {"skill": "release"}, LONG), "instructions"),
        (step("Read", {"file_path": "skills/release/SKILL.md"}, LONG), "instructions"),
        (step("AskUserQuestion", {}, LONG), "user_text"),
        (step("Edit", {}, f"The user doesn't want to proceed with this.\n{LONG}", error=True), "user_text"),
        (step("Read", {}, f"{LONG}\n<system-reminder>\nThe user sent a new message: stop"), "user_text"),
        (step("lookup", {}, LONG), "protected"),
    ],
)
def test_what_stays_whole(call, reason):
    assert reasons(call, keep=0.1, protect_tools=["lookup"])[0] == reason


def test_only_the_newest_task_list_is_protected():
    lists = [step("TodoWrite", {"todos": [LONG]}, "Saved.") for _ in range(2)]
    assert reasons(*lists, keep=0.1)[:2] == ["over_budget", "task_list"]


def test_the_newest_report_stays_whole_where_it_fits():
    prose = "The parser drops the last row when a file has no final newline.\n" * 60
    messages = session(step("Agent", {}, prose), step("Agent", {}, prose), *reads(30))
    assert [text == prose for text in results_of(compact_to_budget(messages).messages)[:2]] == [False, True]
    assert prose not in results_of(compact_to_budget(messages, keep=0.06).messages)


def test_a_plan_is_not_kept_at_the_price_of_its_large_result():
    messages = session(step("delegate", {"plan": "Do this first. " * 80}, listing(2000)), *reads(10))
    stats = compact_to_budget(messages, token_limit=32_000).stats
    assert stats.calls_dropped == 0 and stats.chars_after < 0.3 * stats.chars_before


def test_instructions_stay_protected_until_they_are_edited():
    read, search = step("Read", {"file_path": "AGENTS.md"}, LONG), step("Grep", {"path": "AGENTS.md"}, "none")
    assert reasons(read, search, keep=0.1)[0] == "instructions"
    assert reasons(read, step("Edit", {"file_path": "AGENTS.md"}, "Done."), keep=0.1)[0] == "over_budget"


def test_when_bare_calls_overrun_the_oldest_reads_go_first():
    calls = [step("cancel_order" if n % 2 else "get_order", {"id": n}, "ok") for n in range(10)]
    decisions = compact_to_budget(session(*calls), keep=0.71).decisions
    assert [each.id for each in decisions if each.action == "drop_call"] == ["t1", "t3", "t5"]


@pytest.mark.parametrize("lines", [30, 60, 120, 3000])
def test_protected_results_do_not_push_out_the_other_calls(lines):
    messages = session(step("manual", {}, listing(lines)), *reads(20, 13))
    assert compact_to_budget(messages, protect_tools={"manual"}).stats.calls_dropped == 0


def test_an_agent_loop_under_a_ceiling_changes_its_prefix_rarely_and_keeps_the_original_sizes():
    history, sizes, changes = [say("user", "Port the parser.")], {}, 0
    for turn in range(500):
        output = listing(20 + turn % 30, turn)
        history = [*history, *step("Read", {"file_path": f"m{turn}.py"}, output, call_id=f"c{turn}")]
        sizes[f"c{turn}"] = len(output)
        result = compact_to_budget(history, token_limit=60_000)
        changes += list(map(id, result.messages)) != list(map(id, history))
        assert result.stats.fits and result.stats.tokens_after <= 60_000
        history = result.messages
    notes = {c.tool_use_id: re.findall(r"\[jevcompact: \D+(\d+)", c.output.text) for c in collect_tool_calls(history)}
    assert 1 < changes <= 15
    assert any(notes.values()) and all(found in ([], [str(sizes[key])]) for key, found in notes.items())


@pytest.mark.parametrize("count_tokens", [None, len])
def test_it_lands_near_seventy_percent_when_keep_is_not_enough(count_tokens):
    messages = session(*reads(40))
    limit = compact_to_budget(messages, keep=1, count_tokens=count_tokens).stats.tokens_before // 2
    stats = compact_to_budget(messages, keep=0.9, token_limit=limit, count_tokens=count_tokens).stats
    assert 0.62 < stats.tokens_after / limit < 0.73


def test_a_floor_over_the_ceiling_destroys_nothing_in_vain():
    history, changes = session(*reads(20), prompt="A long brief. " * 2000), 0
    first = compact_to_budget(history, token_limit=1000)
    assert not first.stats.fits and first.stats.floor_tokens > 1000
    assert results_of(first.messages) == results_of(compact_to_budget(history).messages)
    for turn in range(40):
        before = [*history, *step("Read", {"file_path": "a.py"}, listing(60, turn))]
        history = compact_to_budget(before, token_limit=1000).messages
        changes += history != before
    assert len(collect_tool_calls(history)) == 60 and changes <= 10
    assert sum(map(len, results_of(history))) > 0.25 * 60 * len(listing(60))


def test_the_hash_seed_changes_nothing():
    command = [sys.executable, "-m", "jevcompact", "demo", "--json", "--report", os.devnull]
    runs = [subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "123"]
    first, *others = ((data["decisions"], data["stats"]["chars_after"]) for data in map(json.loads, runs))
    assert others == [first, first]


@pytest.mark.parametrize(
    "option",
    [
        {"keep": 30},
        {"token_limit": 0},
        {"protect_tools": "Read"},
        {"asker": "jev"},
        {"count_tokens": str.split},
        {"thinking": None},
        {"format": "gemini"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InvalidOption, match=next(iter(option))):
        compact_to_budget(session(*reads(1)), **option)


def test_patches_whose_text_the_provider_requires_are_dropped_only_for_a_ceiling():
    messages = [{"role": "user", "content": "Go."}]
    for number in range(10):
        patch = {"type": "custom_tool_call", "call_id": f"c{number}", "name": "apply_patch", "input": LONG}
        messages += [patch, {"type": "custom_tool_call_output", "call_id": f"c{number}", "output": "Done."}]
    assert compact_to_budget(messages).messages == messages
    assert compact_to_budget(messages, token_limit=12_000).stats.calls_dropped


def test_under_a_ceiling_a_call_that_changed_something_goes_only_if_it_must():
    messages = session(*(step("charge_card", {"order": n}, "Charged.") for n in range(40)), *reads(6))
    before = compact_to_budget(messages, keep=1).stats.tokens_before
    decisions = compact_to_budget(messages, keep=0.1, token_limit=before - 1).decisions
    assert [each.action for each in decisions] == ["keep"] * 40 + ["drop_call"] * 6
