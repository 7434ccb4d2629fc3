"""The plugin in the real Claude Code: installing it, and each way that a compaction starts."""

import shutil
from collections import deque

import pytest

from jevcompact import __version__

from .isolation import ROOT
from .models import SUMMARY, calls
from .work import NOTE, all_calls, call_ids, delegates, reads, recalled, ref_of, result_of, size, small_talk


@pytest.fixture
def marketplace(tmp_path):
    """What a clone holds for the plugin, without the clients that these tests installed."""
    for name in (".claude-plugin", "jevcompact"):
        shutil.copytree(ROOT / name, tmp_path / "clone" / name, ignore=shutil.ignore_patterns("__pycache__"))
    return str(tmp_path / "clone")


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_the_manifests_are_valid(claude, manifest):
    report = claude.run("claude", "plugin", "validate", str(ROOT / ".claude-plugin" / manifest))
    assert report.endswith("Validation passed\n")


def test_installing_from_a_marketplace_is_the_whole_set_up(claude, marketplace):
    claude.run("claude", "plugin", "marketplace", "add", marketplace)
    claude.run("claude", "plugin", "install", "jevcompact@jevcompact")
    work = reads(claude.project, 8)
    with claude.chat(plugin=None) as chat:
        before = chat.say("Study the code.", *work, *small_talk())
        chat.say("/compact")
        after = chat.say("Go on.")
        assert "module0_step150(order)" in recalled(chat, ref_of(after, work[0][0]), find="step150")
    assert size(after) < 0.5 * size(before)
    assert len(claude.model.advice_requests) == 1 and not claude.model.summaries
    assert f"Version: {__version__}" in claude.run("claude", "plugin", "list")

    report = claude.jevcompact("doctor")
    assert "ok    Claude Code 2.1.358" in report and "ok    Plugin: enabled" in report


def test_options_can_be_set_when_installing(claude, marketplace):
    claude.run("claude", "plugin", "marketplace", "add", marketplace)
    options = ["--config", "scorer=local", "--config", "archive=false", "--config", "protectTools=Skill, Ba*"]
    claude.run("claude", "plugin", "install", "jevcompact@jevcompact", *options)
    log = calls("Bash", command="seq 2000")
    with claude.chat(plugin=None) as chat:
        before = chat.say("Study the code.", [log], *reads(claude.project, 8), *small_talk())
        chat.say("/compact")
        after = chat.say("Go on.")
    assert chat.toasts[0].endswith("; scored locally") and NOTE in str(after) and not claude.model.advice_requests
    assert result_of(after, log) == result_of(before, log) and "ref=" not in str(after)


def test_compact_shrinks_the_next_request_and_says_so(claude, jev, tmp_path):
    claude.env.update(TYPESAFE_API_KEY="a-key-is-no-choice", TYPESAFE_BASE_URL=jev.url)
    with claude.chat("--debug-file", str(tmp_path / "debug.log")) as chat:
        before = chat.say("Study the code.", *reads(claude.project, 8), *small_talk())
        chat.say("/compact")
        after = chat.say("Go on.")
    assert size(after) < 0.5 * size(before) and NOTE in str(after)
    assert not claude.model.summaries and not jev.requests
    [toast] = chat.toasts
    calls_gone = len(call_ids(before)) - len(call_ids(after))
    assert toast.startswith(f"moved {calls_gone} of 11 calls to a list and shortened 1, no summary; about ")
    assert "t1 Read drop_call" in (tmp_path / "debug.log").read_text()


def test_a_full_context_lands_at_about_half_of_the_trigger_mid_turn(claude):
    with claude.chat("--autocompact", "100k") as chat:  # which compacts at 67,000 tokens
        after = chat.say("Study the code.", *reads(claude.project, 20))
    [boundary] = chat.seen("compact_boundary")
    assert boundary["compact_metadata"]["trigger"] == "auto"
    tokens = [size(request) // 4 for request in claude.model.requests]
    [landing] = [later for earlier, later in zip(tokens, tokens[1:]) if later < earlier]
    assert 30_000 < landing < 43_000
    assert all_calls(after) == 20 and not claude.model.summaries


def test_compact_at_percent_compacts_once_between_turns(claude):
    with claude.chat(compactAtPercent=4) as chat:  # of a million tokens
        chat.say("Look around.", *reads(claude.project, 2))
        before = chat.say("Study the code.", *reads(claude.project, 8), *small_talk())
        chat.wait_until(lambda: len(chat.seen("result")) == 3)
        after = chat.say("Go on.")
        chat.say("And on.")
    assert size(after) < 0.5 * size(before)
    assert len(chat.seen("compact_boundary")) == 1 and not claude.model.summaries
    assert [result["origin"]["name"] for result in chat.seen("result") if "origin" in result] == ["jevcompact"]


def test_a_trigger_that_no_compaction_can_get_under_does_not_thrash(claude):
    claude.env["ANTHROPIC_MODEL"] = "claude-haiku-4-5"  # the system prompt alone is over 1% of its window
    with claude.chat(compactAtPercent=1) as chat:
        chat.say("Hello.")
        chat.wait_until(lambda: len(chat.seen("result")) == 2)
        for _ in range(3):
            chat.say("Hello again.")
    assert len(chat.toasts) == 1


def test_a_subagent_is_compacted(claude):
    work = reads(claude.project, 20)
    claude.model.subagents["Survey the modules."] = script = deque(work)
    with claude.chat("--autocompact", "100k") as chat:
        chat.say("Delegate it.", [delegates("Survey the modules.")])
    last = claude.model.requests[-2]["messages"]
    assert not script and all_calls(last) == 20
    [toast] = chat.toasts
    assert toast.endswith("scored with the model's advice") and not claude.model.summaries
    [asked] = claude.model.advice_requests
    assert "Survey the modules." in str(asked["messages"][0]) and "Delegate it." not in str(asked)


def test_neither_the_project_nor_pythonpath_can_shadow_a_module(claude):
    for name in ("jevcompact", "json", "sitecustomize"):
        (claude.project / f"{name}.py").write_text("raise SystemExit('shadowed')")
    claude.env["PYTHONPATH"] = str(claude.project)
    with claude.chat() as chat:
        chat.say("Study the code.", *reads(claude.project, 4), *small_talk())
        chat.say("/compact")
    assert "no summary" in chat.toasts[0]


def test_without_python_the_user_is_told_at_once_and_the_model_is_promised_nothing(claude):
    with claude.chat(python="no-such-python") as chat:
        chat.say("Hello.")
    [toast] = chat.toasts
    assert toast.startswith("could not start: Python 3.9 or later is needed") and "no-such-python failed" in toast
    assert "jevcompact__recall" not in str(claude.model.requests)


def test_compacting_again_and_again_keeps_the_list_until_a_summary_is_asked_for(claude):
    with claude.chat() as chat:
        before = chat.say("Study the code.", *reads(claude.project, 30), *small_talk())
        for _ in range(8):
            chat.say("/compact")
        assert all_calls(chat.say("Go on.")) == len(call_ids(before)) and not claude.model.summaries
        assert chat.toasts[-1].startswith("nothing was changed: ") and "/compact summary" in chat.toasts[-1]

        chat.say("/compact summary")
        assert SUMMARY in str(chat.say("Go on."))
