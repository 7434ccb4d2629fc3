"""Both rules with Jev, and each way of falling back."""

import subprocess
import sys

import pytest

from tests.jev.standin import FIREWALL_PAGE

from .models import SUMMARY, calls, says
from .work import NOTE, call_ids, reads, size, small_talk, source


def compact(claude, command="/compact", **options):
    """The toast, and the messages of the requests before and after."""
    with claude.chat(**options) as chat:
        before = chat.say("Study the code.", *reads(claude.project, 6), *small_talk())
        chat.say(command)
        after = chat.say("Go on.")
    return chat.toasts[-1], before, after


def test_the_budget_rule_asks_jev_with_the_text_after_the_command(claude, jev):
    claude.env["TYPESAFE_API_KEY"] = jev.key = "from-the-environment"
    toast, before, after = compact(claude, "/compact keep the migration", scorer="jev", baseUrl=jev.url, model="jev-x")
    assert toast.endswith("scored by Jev") and size(after) < 0.5 * size(before)
    body = jev.requests[0].body
    assert body["model"] == "jev-x" and body["state"]["goal"] == "keep the migration\nStudy the code."
    assert b"settle(order" not in jev.requests[0].raw


def test_the_threshold_rule_keeps_truncates_and_drops(claude, jev):
    jev.key = "from-the-options"
    jev.answer = lambda name: 0.9 if name in ("result_t1", "call_t2") else 0.1
    toast, before, after = compact(claude, rule="threshold", baseUrl=jev.url, apiKey=jev.key)
    assert toast.startswith("dropped 4 of 9 calls and shortened 1, no summary") and toast.endswith("scored by Jev")
    assert call_ids(after) == call_ids(before)[:2] + call_ids(before)[6:]
    assert "module0_step199" in str(after) and "module1_step199" not in str(after) and NOTE in str(after)


def test_the_budget_rule_goes_on_offline_past_a_firewall(claude, jev):
    jev.failures.append((403, FIREWALL_PAGE, {"Content-Type": "text/html"}))
    toast, before, after = compact(claude, scorer="jev", baseUrl=jev.url)
    assert "no summary" in toast and "scored locally, as Jev failed" in toast and "firewall" in toast
    assert size(after) < 0.5 * size(before)


def test_the_budget_rule_goes_on_offline_without_requests(claude, jev, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    toast, before, after = compact(claude, scorer="jev", baseUrl=jev.url, python=str(tmp_path / "bare/bin/python"))
    assert "no summary" in toast and "needs the requests package" in toast
    assert size(after) < 0.5 * size(before)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"keep": 0.9}, "is under the minimum of 25%"),
        ({"protectTools": "Re*"}, "there is no old tool output to remove"),
        ({"python": "no-such-python"}, "Python 3.9 or later is needed"),
        ({"preserveRecentMessages": 1.5}, "preserveRecentMessages must be a whole number"),
        ({"rule": "threshold"}, "401"),
    ],
)
def test_the_built_in_summary_runs_with_the_reason(claude, jev, options, reason):
    jev.key = "another-key"
    toast, _, after = compact(claude, baseUrl=jev.url, apiKey="a-wrong-key", **options)
    assert toast.startswith("built-in summary instead: ") and reason in toast
    assert len(claude.model.summaries) == 1 and SUMMARY in str(after)
    assert not claude.model.advice_requests and not list(claude.home.glob(".claude/projects/*/*/jevcompact/*"))


def test_the_built_in_summary_runs_if_the_context_would_stay_over_the_trigger(claude):
    essay = [says(source("essay", lines=4500)), calls("Bash", command="echo fine")]
    with claude.chat("--autocompact", "100k", minReductionRatio=0) as chat:
        chat.say("Explain the code.", *reads(claude.project, 4), *small_talk(), essay, *small_talk())
    assert "over the trigger of 67,000" in chat.toasts[0]
    assert len(claude.model.summaries) == 1
