"""Each integration, with the real framework and its own way of storing a conversation."""

import gc
import json
import re
import subprocess
import sys
from pathlib import Path
from types import FunctionType, ModuleType

import agents
import pydantic_ai
import pytest
import strands
from langchain.agents import create_agent

from jevcompact import InvalidOption

from .apps import APPS, MODES, PNG_TEXT, Verdict
from .server import FINAL_ANSWER, PROMPT, SUMMARY, Provider, Turn
from .work import (
    RECALL,
    has_no_aside,
    holds,
    middle_of,
    most_tokens,
    part,
    prefix_changes,
    reads,
    search,
    search_references,
    talk,
)

ROOT = Path(__file__).parents[2]
LIMIT = 10_000
GO_ON = f"{PROMPT} go on."
FRAMEWORKS = ["langchain", "pydantic", "agents", "strands"]

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how pydantic reports a field that it cannot serialise
every_framework = pytest.mark.parametrize("name", FRAMEWORKS)


@pytest.fixture
def start(name, provider):
    """Starts the application, or restarts it: only what it has stored is left."""
    app_type, connect = APPS[name]
    store = {}
    return lambda limit=LIMIT, **settings: app_type(connect(provider.url), store, limit, **settings)


def is_cached(provider, aside):
    """Whether the aside has the settings and the start of the last request for work, but for its own last message."""
    before = [each for each in provider.log[: provider.log.index(aside)] if each.purpose == "work"][-1]
    shared = list(zip(before.history, aside.history[:-1]))
    return aside.settings == before.settings and len(shared) > 10 and all(old == new for old, new in shared)


@every_framework
def test_300_turns_with_huge_results_long_talk_and_a_restart(start, provider):
    limit, app = 20_000, start(20_000)
    for run in range(30):
        if run == 15:
            old_refs, app = search_references(provider.histories[-1]), start(limit)
        for turn in range(10 * run, 10 * run + 9):
            provider.script.append(Turn(talk(turn, 6), [part(f"part_{turn}", 1500 if turn % 50 == 7 else 15)]))
        sent = app.say("one", GO_ON, MODES[run % 3])
        assert FINAL_ANSWER in sent and has_no_aside(sent)

    assert len(provider.histories) == 300
    assert 0.9 * limit < most_tokens(provider) <= limit
    assert prefix_changes(provider.histories) <= 40
    assert provider.requests("summary")
    assert len(provider.requests("advice")) <= prefix_changes(provider.histories)

    wanted = [middle_of("part_7"), middle_of("part_20"), "Finding <3>"]
    assert not any(holds(provider.histories[-1], text) for text in wanted)
    provider.script.append(search(*(text[1:] for text in wanted), refs=old_refs))
    start(limit).say("one", GO_ON)
    assert all(holds(provider.histories[-1], text) for text in wanted)

    history = app.history("one")
    assert all(middle_of(f"part_{turn}") in history for turn in range(300) if turn % 10 != 9)
    assert has_no_aside(history)


@pytest.mark.parametrize("name", APPS)
def test_every_model_takes_the_requests_and_a_restart_changes_nothing(start, provider):
    provider.script += reads(24, sentences=20)
    start().say("one", GO_ON)
    assert most_tokens(provider) <= LIMIT
    assert holds(provider.histories[-1], SUMMARY)
    assert is_cached(provider, provider.requests("advice")[0]) and is_cached(provider, provider.requests("summary")[0])

    before = len(provider.log)
    provider.script.append(search("the middle of <part_0"))
    start().say("one", GO_ON)
    assert provider.log[before].purpose == "work"
    assert prefix_changes([request.history for request in provider.log[before - 1 : before + 1]]) == 0
    assert holds(provider.histories[-1], middle_of("part_0"))


@pytest.mark.parametrize(
    ("name", "mode"),
    [*((name, "stream") for name in [*FRAMEWORKS, "agents-chat", "strands-anthropic"]), ("langchain", "events")],
)
def test_a_stream_shows_the_work_alone_and_its_steps_are_kept(start, provider, mode):
    provider.script += reads(24, sentences=20)
    sent = start().say("one", GO_ON, mode)
    assert provider.requests("advice") and provider.requests("summary")
    assert "Finding <23>" in sent and has_no_aside(sent)
    assert prefix_changes(provider.histories) <= 12
    for aside in provider.requests("advice", "summary"):
        assert aside.settings == provider.log[0].settings


@every_framework
def test_two_conversations_never_see_each_others_text(start, provider):
    app = start()
    for conversation in ("ours", "theirs"):
        provider.script += reads(16, conversation)
        app.say(conversation, f"{PROMPT} read {conversation}.")
    their_refs = search_references(provider.histories[-1])

    for conversation, is_found in (("ours", False), ("theirs", True)):
        provider.script.append(search("middle of", refs=their_refs))
        app.say(conversation, GO_ON)
        assert holds(provider.histories[-1], "the middle of <theirs_0") == is_found
    assert "<theirs" not in app.history("ours")


@every_framework
def test_an_agent_keeps_a_recall_tool_of_its_own_beside_ours(start, provider):
    def recall(query: str) -> str:
        """Search the user's long-term memory."""
        return f"a memory of {query}"

    with pytest.raises((InvalidOption, pydantic_ai.UserError), match="'recall'"):
        start(tools=[recall]).say("clash", GO_ON)

    ours = "jevcompact__recall"
    provider.script += [*reads(16), Turn(calls=[("recall", {"query": "tea"})])]
    provider.script.append(search("the middle of <part_0", tool=ours))
    start(tools=[recall], recall_tool=ours).say("one", GO_ON)
    assert holds(provider.histories[-2], "a memory of tea") and not holds(provider.histories[-2], middle_of("part_0"))
    assert holds(provider.histories[-1], middle_of("part_0"))
    assert holds(provider.log[0].settings, "long-term memory") and holds(provider.log[0].settings, ours)


@every_framework
def test_a_recall_in_the_turn_of_a_step_gives_the_image_back(start, provider):
    def read_until_a_step(history):
        if not holds(history, PNG_TEXT):
            provider.script.append(recall_the_screenshot)
            return Turn(calls=[(RECALL, {"ref": search_references(history)[0]})])
        provider.script.append(read_until_a_step)
        return Turn(calls=[part(f"part_{len(provider.log)}")])

    def recall_the_screenshot(history):
        line = re.search(r"screenshot.*?ref=([0-9a-f]+)", json.dumps(history[-1]))
        return Turn(calls=[(RECALL, {"made_up": 1}), (RECALL, {"ref": line[1]})])

    provider.script += [Turn(calls=[("screenshot", {})]), read_until_a_step]
    start(advisor=False).say("one", GO_ON)
    assert [holds(history, PNG_TEXT) for history in provider.histories[-2:]] == [False, True]
    assert re.search(r'"(input_)?image"', json.dumps(provider.histories[-1][-1]))


@every_framework
def test_a_conversation_goes_on_while_no_summary_can_be_had_and_then_recovers(start, provider, caplog):
    app = start()
    provider.script += reads(24, sentences=20)
    provider.aside_script += [Turn(is_refused=True)] * 100
    assert FINAL_ANSWER in app.say("one", GO_ON)
    assert "may be over the token limit: the summarizer failed" in caplog.text
    assert "refused by the script" in caplog.text

    provider.aside_script.clear()
    assert FINAL_ANSWER in app.say("one", GO_ON)
    assert provider.log[-1].tokens <= LIMIT < most_tokens(provider)


@every_framework
def test_a_giant_prompt_is_sent_and_later_makes_way(start, provider, caplog):
    app = start()
    for text in (GO_ON, f"{PROMPT} {talk(0, 600)}", GO_ON, GO_ON, GO_ON, GO_ON):
        assert FINAL_ANSWER in app.say("one", text)
    assert provider.log[-1].tokens <= LIMIT < provider.requests("work")[1].tokens
    assert "Sending a request that may be over the token limit: no more can be removed" in caplog.messages


@pytest.mark.parametrize("name", ["langchain", "agents", "strands-anthropic"])  # Pydantic AI stores no failed run
@pytest.mark.parametrize("replies_before", [0, 1])
def test_a_prompt_that_the_model_refuses_does_not_block_the_next(start, provider, replies_before):
    app, provider.window = start(), 2 * LIMIT
    for _ in range(replies_before):
        app.say("one", GO_ON)
    with pytest.raises(Exception, match="does not fit"):
        app.say("one", f"{GO_ON} {talk(0, 1000)}{talk(1, 1000)}")
    assert FINAL_ANSWER in app.say("one", GO_ON)

    refs = re.findall(r"ref=([0-9a-f]+)", json.dumps(provider.histories[-1]))
    provider.script += [search("inding <1>", refs=refs), *reads(24, sentences=20)]
    app.say("one", GO_ON)
    assert holds(provider.histories[replies_before + 2], "Finding <1>")
    assert most_tokens(provider) <= LIMIT


# After a failure Strands sends two user messages in a row, which our Bedrock refuses.
@pytest.mark.parametrize("name", ["langchain", "pydantic", "agents", "strands-anthropic"])
def test_a_failed_request_after_a_step_leaves_no_reference_dangling(start, provider):
    def fail_after_a_step(_):
        if provider.requests("advice"):
            return Turn(is_refused=True)
        provider.script.append(fail_after_a_step)
        return Turn(calls=[part(f"part_{len(provider.log)}")])

    app = start()
    provider.script.append(fail_after_a_step)
    with pytest.raises(Exception, match="refused by the script"):
        app.say("one", GO_ON)
    provider.script += [*reads(16), search("the middle of <part_0")]
    app.say("one", GO_ON)
    assert holds(provider.histories[-1], middle_of("part_0"))
    assert not holds(provider.histories[-1], "Nothing is saved")


@every_framework
def test_a_model_that_answers_without_words_is_asked_again_after_a_pause(start, provider):
    provider.script += reads(24, sentences=20)
    provider.aside_script += [Turn("Let me look.", [part("more")]), Turn(SUMMARY), Turn(" "), Turn(SUMMARY)] * 4
    start(advisor=False).say("one", GO_ON)
    assert most_tokens(provider) <= LIMIT
    assert [holds(aside.history, "I am pausing") for aside in provider.requests("summary")[:2]] == [False, True]
    assert not holds(provider.histories, "Let me look.") and not holds(provider.histories, "I am pausing")


@pytest.mark.parametrize("name", ["langchain-chat", "pydantic-chat", "agents", "strands"])
def test_an_agent_with_structured_output_can_still_be_asked_for_words(name, start, provider):
    ending = Turn('{"is_done": true}') if name == "agents" else Turn(calls=[("Verdict", {"is_done": True})])
    provider.script += [*reads(24, sentences=20), ending]
    start(output=Verdict).say("one", GO_ON)
    assert holds(provider.histories[-1], SUMMARY)
    for aside in provider.requests("advice", "summary"):
        assert aside.settings.get("tool_choice") in (None, "auto")
        assert not holds(aside.settings, "json_schema")


@every_framework
@pytest.mark.parametrize("provider_count", [True, False])
def test_the_limit_is_in_the_providers_tokens_with_those_of_the_cache(start, provider, provider_count):
    provider.chars_per_token = 6
    provider.script += reads(24)
    start(provider_count=provider_count).say("one", GO_ON)
    assert (0.85 * LIMIT < most_tokens(provider) <= LIMIT) == provider_count


@every_framework
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_the_archive_the_advisor_and_the_summarizer_can_be_replaced(start, provider, mode):
    archive, advised = {}, []

    async def advisor(messages, prompt):
        advised.append(prompt)
        return "{}"

    provider.script += [*reads(24, sentences=20), search("the middle of <part_0")]
    start(archive=archive, advisor=advisor, summarizer=lambda *_: SUMMARY).say("one", GO_ON, mode)
    assert advised and holds(provider.histories[-1], SUMMARY) and not provider.requests("advice", "summary")
    assert holds(archive, middle_of("part_0")) and holds(provider.histories[-1], middle_of("part_0"))


@pytest.mark.parametrize("name", ["langchain-chat", "pydantic-chat", "agents-chat", "strands"])
def test_another_model_can_advise(name, start, provider):
    provider.script += reads(16)
    with Provider() as other:
        other.issued = provider.issued
        start(advisor=APPS[name][1](other.url)).say("one", GO_ON)
    assert other.requests("advice") and not other.requests("work") and not provider.requests("advice")


@every_framework
def test_all_can_be_turned_off(start, provider):
    provider.script += reads(16)
    start(archive=False, advisor=False).say("one", GO_ON)
    assert prefix_changes(provider.histories) and most_tokens(provider) <= LIMIT
    assert not provider.requests("advice", "summary")
    assert not holds([provider.log[-1].settings, provider.histories[-1]], "recall")


@every_framework
@pytest.mark.parametrize(
    "settings", [{"keep": 2}, {"advisor": "openai:gpt-6"}, {"archive": "folder"}, {"summarizer": True, "archive": None}]
)
def test_a_bad_setting_fails_at_once(start, settings):
    with pytest.raises(InvalidOption, match=next(iter(settings))):
        start(**settings)


@pytest.mark.parametrize("module", ["langchain", "pydantic_ai", "openai_agents", "strands"])
def test_an_integration_imports_only_its_own_framework(module):
    code = f"import sys, jevcompact.integrations.{module}; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert len({"langchain", "pydantic_ai", "agents", "strands"} & set(output.split())) == 1


@every_framework
def test_the_manuals_example_runs(name, provider):
    page = (ROOT / "docs/integrations.md").read_text(encoding="utf-8")
    example = re.findall(r"(?ms)^```python\n(.*?)^```", page)[FRAMEWORKS.index(name)]
    agent_type, run = {
        "langchain": (create_agent, lambda agent: agent.invoke({"messages": [GO_ON]})),
        "pydantic": (pydantic_ai.Agent, lambda agent: agent.run_sync(GO_ON)),
        "agents": (agents.Agent, lambda agent: agents.Runner.run_sync(agent, GO_ON)),
        "strands": (strands.Agent, lambda agent: agent(GO_ON)),
    }[name]
    names = {"Agent": agent_type, "create_agent": agent_type, "model": APPS[name][1](provider.url), "tools": []}
    exec(example, names)
    run(names["agent"])
    assert holds(provider.log[0].settings, "recall")


@every_framework
def test_an_instance_holds_nothing_of_a_finished_conversation(start, provider):
    app = start()
    provider.script += reads(16)
    app.say("one", GO_ON)
    assert prefix_changes(provider.histories)
    assert not any(isinstance(each, str) and "the middle of" in each for each in reachable_from(app.integration))


def reachable_from(root):
    """All the data that an object holds."""
    seen, waiting = {}, [root]
    while waiting:
        each = waiting.pop()
        if id(each) not in seen and not isinstance(each, (type, ModuleType, FunctionType)):
            seen[id(each)] = each
            waiting += gc.get_referents(each)
    return seen.values()
