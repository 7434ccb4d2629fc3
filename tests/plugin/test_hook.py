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

from .events import conversation, exchange, folder, output, rebuilt_results, request, text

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


def test_excerpts_go_before_calls_do_and_only_as_the_trigger_needs():
    api = conversation(*short_reads(60))

    def under(trigger, **options):
        return answer(request(api, context(15_000, auto=trigger), minReductionRatio=0, **options))

    def tokens_after(reply):
        return int(re.search(r"→ ([\d,]+) tokens", reply["toast"])[1].replace(",", ""))

    usual, bare = tokens_after(under(None)), tokens_after(under(None, keep=0))
    assert bare < usual
    for trigger in (usual + 1, usual, bare + 1, bare, bare // 2):
        reply = under(trigger)
        dropped = (len(api) - len(reply["messages"])) // 2
        assert tokens_after(reply) < trigger
        assert (dropped > 0) == (trigger <= bare)
        assert (f"and dropped {dropped}," in reply["toast"]) == (dropped > 0)


@pytest.mark.parametrize(("counted", "event"), [(None, {}), (15_000, {"agentId": "a1"})])
def test_no_call_is_dropped_on_our_estimate_alone(counted, event):
    api = conversation(*short_reads(60))
    assert len(answer(request(api, context(counted, auto=5000), event))["messages"]) == len(api)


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


def test_the_model_is_asked_when_only_arguments_or_short_results_can_go():
    writes = [exchange("ok", tool="Write", arguments={"file_path": f"{n}.py", "content": output(n)}) for n in range(4)]
    for exchanges in (writes, short_reads(60)):
        assert "prompt" in answer(request(conversation(*exchanges, bulk=0), scorer="model"))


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
    command = {"command": "make report"}
    [note] = rebuilt_results(answer(request(conversation(exchange(output(), arguments=command), bulk=0), keep=0)))
    again = conversation(exchange(note, arguments=command), bulk=0)
    assert form in answer(request(again, context(tokens), {"trigger": trigger}))


def test_a_session_with_no_folder_is_compacted_only_with_the_archive_off():
    assert "archive option" in answer({**request(conversation()), "folder": ""})["fallback"]
    assert "messages" in answer({**request(conversation(), archive=False), "folder": ""})


def test_the_hosts_count_corrects_our_estimate():
    api = [*conversation(), {"role": "assistant", "content": [text("Done.")]}]
    toast = answer(request(api, context(3000, overhead=2000), keep=0.5))["toast"]
    assert re.search(r"about 3,000 → 2,[45]\d\d tokens", toast)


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


@pytest.mark.parametrize("failure", [(401, b"{}", {}), (402, b"{}", {}), (200, b"not JSON", {})])
def test_when_jev_fails_the_budget_rule_gives_its_offline_answer(jev, failure):
    jev.failures.append(failure)
    api = conversation()
    reply = answer(request(api, scorer="jev", baseUrl=jev.url, apiKey="a-secret-key"))
    assert reply["messages"] == answer(request(api))["messages"]
    assert "as Jev failed" in reply["toast"] and "a-secret-key" not in str(reply)


def test_a_bad_base_url_is_a_failure_of_jev():
    assert "as Jev failed" in answer(request(conversation(), scorer="jev", baseUrl="nowhere"))["toast"]


def test_every_log_line_fits_the_hosts_limit():
    log = answer(request(conversation(*(exchange("ok", tool="t" * 300) for _ in range(200)), bulk=20)))["log"]
    assert max(map(len, log)) < 4000 and "; ".join(log).count(" keep (") >= 200


def test_the_process_needs_no_packages_and_passes_any_text():
    api = conversation(exchange("ok", tool="Write", arguments={"file_path": "é\ud83d", "content": output()}))
    command = [sys.executable, "-E", "-S", "-B", "-m", "jevcompact.plugin", "compact"]
    stdin = json.dumps(request(api, keep=0.1)).encode()
    done = subprocess.run(command, cwd=ROOT, input=stdin, env={"LC_ALL": "C"}, capture_output=True, check=True)
    assert json.loads(done.stdout)["messages"][1]["toolUses"][0]["input"] == {"file_path": "é\ud83d"}
