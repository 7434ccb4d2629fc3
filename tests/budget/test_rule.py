"""What stays whole, what goes first, and the ceiling."""

import json
import os
import re
import subprocess
import sys

import pytest

from jevcompact import CompactOptions, InvalidOption, ScriptedAsker, collect_tool_calls, compact, compact_to_budget
from jevcompact.core.sizes import call_size
from jevcompact.formats.transcript import Transcript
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


def test_a_small_update_does_not_supersede_the_task_list():
    calls = [step("TodoWrite", {"todos": todos}, "Saved.") for todos in ([LONG], [{"id": 1, "status": "done"}])]
    assert reasons(*calls, keep=0.1)[:2] == ["task_list", "task_list"]


def test_of_equal_calls_the_newest_is_favoured():
    decisions = compact_to_budget(session(*reads(1), *reads(1), *reads(1)), keep=0.4).decisions
    assert [each.reason for each in decisions] == ["repeated", "repeated", "kept"]


def test_a_plan_that_the_user_names_outranks_newer_work():
    plan = "\n".join(f"## Step {n}\n\nMove the {n}th table, and check its rows before going on.\n" for n in range(300))
    work = [*reads(60), step("Bash", {"command": "git commit -am wip"}, "Done."), *reads(10)]
    steps = [step("Read", {"file_path": "/docs/rollout.md"}, plan), *work]
    named = compact_to_budget(session(*steps, prompt="Implement the plan in rollout.md."))
    assert (results_of(named.messages)[0], named.decisions[0].reason) == (plan, "named")
    assert len(results_of(compact_to_budget(session(*steps)).messages)[0]) < 200


def test_so_does_an_issue():
    issue = "The export drops its last row when the file has no final newline.\n" * 100
    messages = session(step("Bash", {"command": "gh issue view 42"}, issue), *reads(40), prompt="Fix ticket 42")
    assert results_of(compact_to_budget(messages).messages)[0] == issue


def test_a_read_that_a_pinned_result_points_to_stays():
    first, again = (step("Read", {"file_path": "a.py"}, text) for text in (LONG, "The file has not changed."))
    result = compact_to_budget([*session(first, *reads(30)), *again], keep=0.1)
    assert result.decisions[0].reason == "still_current"


@pytest.mark.parametrize("tool", ["TodoWrite", "todowrite", "update_plan", "task_tracker", "mcp__x__set_todos"])
def test_task_lists_stay_under_their_many_names(tool):
    assert reasons(step(tool, {"items": [LONG]}, "Saved."), keep=0.1)[0] == "task_list"


@pytest.mark.parametrize("tool", ["clarify", "ask_human", "ask_user_for_help", "message_ask_user", "ask"])
def test_so_do_the_users_answers(tool):
    assert reasons(step(tool, {}, LONG), keep=0.1)[0] == "user_text"


def test_protect_tools_takes_patterns_under_both_rules():
    messages = session(step("mcp__law__load", {}, LONG), step("mcp__web__load", {}, LONG), step("a[1]", {}, LONG))
    patterns = ["mcp__law__*", "a[1]"]
    by_threshold = compact(messages, ScriptedAsker(default=0), CompactOptions(protect_tools=patterns))
    for result in (compact_to_budget(messages, protect_tools=patterns), by_threshold):
        assert [each.reason == "protected" for each in result.decisions] == [True, False, True]


def test_a_plan_is_not_kept_at_the_price_of_its_large_result():
    messages = session(step("delegate", {"plan": "Do this first. " * 80}, listing(2000)), *reads(10))
    stats = compact_to_budget(messages, token_limit=32_000).stats
    assert stats.calls_dropped == 0 and stats.chars_after < 0.3 * stats.chars_before


def test_instructions_stay_protected_until_they_are_edited():
    read, search = step("Read", {"file_path": "AGENTS.md"}, LONG), step("Grep", {"path": "AGENTS.md"}, "none")
    assert reasons(read, search, keep=0.1)[0] == "instructions"
    assert reasons(read, step("Edit", {"file_path": "AGENTS.md"}, "Done."), keep=0.1)[0] == "outdated"


def test_no_call_is_dropped_without_a_ceiling_however_often():
    messages = session(*(step("cancel_order", {"id": n}, "ok") for n in range(10)), *reads(10))
    for _ in range(4):
        messages = compact_to_budget(messages, keep=0.05).messages
    assert len(collect_tool_calls(messages)) == 20


def test_under_a_ceiling_the_oldest_reads_go_first_and_a_note_counts_them():
    calls = [step("cancel_order" if n % 2 else "get_order", {"id": n}, "ok " * 100) for n in range(40)]
    result = compact_to_budget(session(*calls), token_limit=7500)
    dropped = [each.id for each in result.decisions if each.action == "drop_call"]
    assert dropped and dropped == [f"t{n}" for n in range(1, 41, 2)][: len(dropped)]
    assert sum(f"; {len(dropped)} other calls removed" in text for text in results_of(result.messages)) == 1


def test_many_tiny_calls_can_go_although_the_note_makes_one_grow():
    messages = session(*(step("charge", {"order": n}, "ok") for n in range(200)))
    result = compact_to_budget(messages, token_limit=10_000)
    assert result.stats.fits and result.stats.tokens_after > 6000
    assert [text for text in results_of(result.messages) if text != "ok"] == [
        f"[jevcompact: result whole, 2 chars; {result.stats.calls_dropped} other calls removed to save space]\nok"
    ]


def test_a_few_tiny_calls_are_not_worth_a_note():
    messages = session(*(step("charge", {"order": n}, "ok") for n in range(5)))
    result = compact_to_budget(messages, token_limit=400)
    assert not result.changed and not result.stats.fits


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
    notes = {c.tool_use_id: re.findall(r"(\d+) chars", c.output.text) for c in collect_tool_calls(history)}
    assert 1 < changes <= 20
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
    assert compact_to_budget(messages, keep=0.1, token_limit=before - 1).stats.calls_dropped == 0
    actions = [each.action for each in compact_to_budget(messages, token_limit=7900).decisions]
    assert actions[:40] == ["keep"] * 40 and "drop_call" in actions


def test_a_ceiling_rebuilds_the_transcript_only_a_few_times(monkeypatch):
    edited, rebuild = [], Transcript.rebuild
    monkeypatch.setattr(Transcript, "rebuild", lambda *given: edited.append(bool(given[2])) or rebuild(*given))
    assert compact_to_budget(session(*reads(40)), keep=0.9, token_limit=20_000).stats.fits
    assert sum(edited) <= 3


PLAN = "".join(f"## Step {n}\n\nMove the rows of table {n} and check their totals twice.\n\n" for n in range(60))


@pytest.mark.parametrize(
    ("first", "prompt"),
    [
        (step("Read", {"path": "PLAN.md"}, PLAN), "Implement plan.md"),
        (step("Read", {"path": "ROADMAP"}, PLAN), "Implement ROADMAP"),
        (step("Read", {"path": "计划.md"}, PLAN), "请实现计划.md"),
        (step("Read", {"path": "plan.md"}, PLAN), "Do plan.md in " + ", ".join(f"part_{n}.py" for n in range(9))),
        (step("Write", {"path": "docs/plan.md", "content": PLAN}, "Done."), "Write docs/plan.md, and follow it"),
    ],
)
def test_a_document_that_the_user_names_stays(first, prompt):
    def steps_left(prompt):
        return str(compact_to_budget(session(first, *reads(40, lines=30), prompt=prompt)).messages).count("## Step")

    assert steps_left(prompt) == 60 > steps_left("Go on.")
