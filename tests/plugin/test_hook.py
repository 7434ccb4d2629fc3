import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from jevcompact import __version__
from jevcompact.plugin.hook import answer
from jevcompact.plugin.settings import read_options
from tests.jev.standin import StandIn

from .events import THINKING, conversation, exchange, folder, output, rebuilt_results, request, text

ROOT = Path(__file__).parents[2]
MANIFEST = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())


@pytest.fixture
def jev():
    with StandIn() as standin:
        yield standin


def context(tokens, window=200_000, auto=167_000, overhead=0):
    rows = [{"id": "system_tools", "kind": "used", "tokens": overhead}, {"id": "messages", "kind": "used", "tokens": 9}]
    return {"tokens": tokens, "window": window, "breakdown": {"autoCompactThreshold": auto, "categories": rows}}


@pytest.mark.parametrize("rule", ["budget", "threshold"])
def test_the_manifest_has_our_version_and_our_defaults(rule):
    defaults = {name: option.get("default") for name, option in MANIFEST["userConfig"].items()}
    assert read_options({**defaults, "rule": rule}) == read_options({"rule": rule})
    assert MANIFEST["version"] == __version__ and MANIFEST["userConfig"]["apiKey"]["sensitive"]


def test_the_manual_lists_every_option():
    manual = (ROOT / "docs/plugin.md").read_text(encoding="utf-8")
    assert [name for name in MANIFEST["userConfig"] if f"| `{name}` |" not in manual] == []


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "best"},
        {"scorer": "Jev"},
        {"keep": 2},
        {"protectTools": 3},
        {"minReductionRatio": "0.2"},
        {"adviceSeconds": 0},
    ],
)
def test_a_bad_option_is_named(options):
    assert answer(request(conversation(), **options))["fallback"].startswith(f"{next(iter(options))} must be")


@pytest.mark.parametrize(
    ("usage", "event", "trigger"),
    [
        (context(100_000), {}, None),
        (context(150_000), {}, "120,000"),
        (context(180_000, window=1_000_000), {}, "167,000"),
        (context(None, overhead=121_000), {}, "120,000"),
        (context(190_000), {"agentId": "a1"}, None),
        (context(0, overhead=168_000), {"agentId": "a1"}, "167,000"),
    ],
)
def test_a_context_that_stays_over_the_lower_trigger_falls_back(usage, event, trigger):
    reply = answer(request(conversation(), usage, event))
    assert f"over the trigger of {trigger}" in reply["fallback"] if trigger else "messages" in reply


def short_reads(count):
    return [exchange(output(f"file{n}", 12), tool="Read", arguments={"file_path": f"{n}.py"}) for n in range(count)]


def tokens_after(reply):
    return int(re.search(r"→ ([\d,]+) tokens", reply["toast"])[1].replace(",", ""))


def chat(count=100):
    """It ends in a reply, so that the host's count is the whole of it."""
    return [*conversation(*short_reads(count), bulk=0), {"role": "assistant", "content": [text("Done.")]}]


@pytest.mark.parametrize(
    ("trigger", "threshold", "keep", "share"),
    [
        ("auto", 20_000, None, 0.5),
        ("manual", 20_000, None, 0.5),
        ("manual", 16_000, None, 0.4),
        ("auto", 900_000, None, 0.5),  # the host found it full for a reason that we cannot see
        ("manual", 900_000, None, 0.3),
        ("manual", 900_000, 0.6, 0.6),
        ("auto", 20_000, 0.2, 0.2),
        ("auto", 20_000, 0.9, 0.5),
    ],
)
def test_a_full_context_is_halved_and_keep_caps_what_stays(trigger, threshold, keep, share):
    reply = answer(request(chat(), context(20_000, auto=threshold), {"trigger": trigger}, keep=keep))
    assert tokens_after(reply) / 20_000 == pytest.approx(share, abs=0.04)


def test_thinking_that_goes_leaves_its_room_to_the_calls():
    def calls_left(thinking):
        api = chat()
        api[-1]["content"].insert(0, {**THINKING, "thinking": thinking})
        tokens = 20_000 + len(thinking) // 4
        reply = answer(request(api, context(tokens, auto=tokens), {"trigger": "auto"}))
        return len(reply["messages"])

    assert calls_left(output(lines=1000)) > 1.2 * calls_left("Hm.")


@pytest.mark.parametrize("trigger", ["auto", "manual"])
def test_the_model_is_told_the_room_that_the_run_has(trigger):
    api = chat()
    asked = request(api, context(20_000), {"trigger": trigger}, scorer="model")
    room = int(re.search(r"about ([\d,]+) characters", answer(asked)["prompt"])[1].replace(",", ""))
    wants_all = json.dumps({f"t{number}": [9] for number in range(1, 101)})
    kept = [each for each in answer({**asked, "advice": {"reply": wants_all}})["messages"] if isinstance(each, int)]
    results = [result for index in kept for result in asked["event"]["messages"][index].get("toolResults", ())]
    assert sum(len(result["text"]) for result in results) == pytest.approx(room, rel=0.25)


def test_the_toast_does_not_count_a_whole_result_that_carries_the_list(jev):
    jev.answer = lambda name: 0.9 if name == "call_t1" else 0.1
    reply = answer(request(conversation(), rule="threshold", baseUrl=jev.url, truncateHeadChars=20_000))
    [carrier] = rebuilt_results(reply)
    assert carrier.startswith(output("bulk0")) and "3 calls removed" in carrier
    assert reply["toast"].startswith("dropped 3 of 7 calls and shortened 0, no summary; ")


def test_the_model_is_asked_before_anything_is_archived():
    asked = request(conversation(), scorer="model", adviceSeconds=5)
    question = answer(asked)
    assert question["seconds"] == 5 and "t4" in question["prompt"] and not folder().exists()

    reply = answer({**asked, "advice": {"reply": '{"t1": [9]}'}})
    assert reply["toast"].endswith("scored with the model's advice")
    assert reply["messages"] != answer(request(conversation()))["messages"]
    assert len(list(folder().iterdir())) >= len(rebuilt_results(reply)) > 0


@pytest.mark.parametrize("advice", [{"failure": "it rained"}, {"reply": "No."}, {"reply": '{"t1": [9'}])
def test_without_usable_advice_the_answer_is_the_local_one(advice):
    api = conversation()
    reply = answer({**request(api, scorer="model"), "advice": advice})
    assert reply["messages"] == answer(request(api))["messages"]
    assert "scored locally, as " in reply["toast"]


def test_when_the_summary_must_run_nobody_is_asked_and_nothing_is_archived():
    reply = answer(request(conversation(), scorer="model", minReductionRatio=0.99))
    assert "under the minimum" in reply["fallback"] and not folder().exists()


@pytest.mark.parametrize(
    ("trigger", "tokens", "form"),
    [
        ("manual", 50_000, "skip"),
        ("manual", 130_000, "fallback"),
        ("auto", 50_000, "fallback"),
        ("plugin", 50_000, "fallback"),
    ],
)
def test_a_second_compaction_ends_in_the_summary_only_if_the_context_is_full(trigger, tokens, form):
    again = conversation(exchange("ok\n[jevcompact: 3 calls removed to save space]"), bulk=0)
    assert form in answer(request(again, context(tokens), {"trigger": trigger}))


def test_a_session_with_no_folder_is_compacted_only_with_the_archive_off():
    assert "archive option" in answer({**request(conversation()), "folder": ""})["fallback"]
    assert "messages" in answer({**request(conversation(), archive=False), "folder": ""})


def test_a_conversation_that_the_host_withholds_falls_back():
    asked = {**request(conversation()), "api": {"deny": "no such agent"}}
    assert "no such agent" in answer(asked)["fallback"]


@pytest.mark.parametrize("rule", ["budget", "threshold"])
def test_protected_tools_stay_under_either_rule(jev, rule):
    api = conversation(exchange(output(), tool="Query"))
    reply = answer(request(api, rule=rule, baseUrl=jev.url, protectTools="Fetch, Qu*"))
    assert reply["messages"][:3] == [0, 1, 2]


@pytest.mark.parametrize(("goal", "joined"), [("", "Mend the build."), ("Ship it.", "Ship it.")])
def test_instructions_join_the_goal(jev, goal, joined):
    answer(request(conversation(), event={"instructions": "the logs"}, scorer="jev", baseUrl=jev.url, goal=goal))
    assert jev.requests[0].body["state"]["goal"] == f"the logs\n{joined}"


def test_when_jev_fails_the_budget_rule_gives_its_offline_answer(jev):
    jev.failures.append((401, b"{}", {}))
    api = conversation()
    reply = answer(request(api, scorer="jev", baseUrl=jev.url, apiKey="a-secret-key"))
    assert reply["messages"] == answer(request(api))["messages"]
    assert "as Jev failed" in reply["toast"] and "a-secret-key" not in str(reply)


def test_every_log_line_fits_the_hosts_limit():
    log = answer(request(conversation(*(exchange("ok", tool="t" * 300) for _ in range(200)), bulk=20)))["log"]
    assert max(map(len, log)) < 4000 and "; ".join(log).count(" ttt") == 200


def test_the_process_needs_no_packages_and_passes_any_text():
    builds = [exchange(output(n, 12), arguments={"command": f"make é\ud83d {n}"}) for n in range(20)]
    api = conversation(*builds, bulk=0)
    command = [sys.executable, "-E", "-S", "-B", "-m", "jevcompact.plugin", "compact"]
    stdin = json.dumps(request(api)).encode()
    done = subprocess.run(command, cwd=ROOT, input=stdin, env={"LC_ALL": "C"}, capture_output=True, check=True)
    assert "é\ud83d" in rebuilt_results(json.loads(done.stdout))[0]
