"""The providers' own packages run the manual's agent loops, with their own objects in the history."""

import json
import os
import runpy
from functools import partial
from pathlib import Path

import anthropic
import openai
import pytest
from langchain_anthropic import ChatAnthropic
from langchain_core.load import dumpd, load
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
    messages_from_dict,
    messages_to_dict,
)
from langchain_openai import ChatOpenAI

from jevcompact import compact_to_budget
from tests.formats.helpers import LONG, drop, truncate
from tests.formats.stories import listing

from .server import FINAL_ANSWER, Provider

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
STEPS, TOKEN_LIMIT = 14, 7000

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how pydantic reports a field that it cannot serialise


def connected(client_type, url, path="/v1", **options):
    return client_type(base_url=url + path, api_key="unused", max_retries=0, **options)


AGENTS = {
    "anthropic": ("anthropic_loop", lambda url: [connected(anthropic.Anthropic, url, ""), "model"]),
    "chat": ("openai_chat_loop", lambda url: [connected(openai.OpenAI, url), "model"]),
    "responses": ("openai_responses_loop", lambda url: [connected(openai.OpenAI, url), "model"]),
    "langchain anthropic": ("langchain_agent", lambda url: [connected(ChatAnthropic, url, "", model="model")]),
    "langchain anthropic, standard blocks": (
        "langchain_agent",
        lambda url: [connected(ChatAnthropic, url, "", model="model", output_version="v1")],
    ),
    "langchain chat": ("langchain_agent", lambda url: [connected(ChatOpenAI, url, model="model")]),
    **{
        f"langchain responses, {version}": (
            "langchain_agent",
            lambda url, version=version: [
                connected(ChatOpenAI, url, model="model", use_responses_api=True, output_version=version)
            ],
        )
        for version in ("v0", "responses/v1", "v1")
    },
}
every_agent = pytest.mark.parametrize("agent", AGENTS)


@pytest.fixture
def provider(tmp_path, monkeypatch):
    for name in os.environ.copy():
        if name.upper().startswith(("ANTHROPIC_", "OPENAI_", "LANGCHAIN_", "LANGSMITH_")) or name.upper().endswith(
            "_PROXY"
        ):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    for number in range(STEPS):
        Path(f"part_{number}.py").write_text(listing(number, 40))
    with Provider() as provider:
        for number in range(STEPS):
            parallel = [{"path": "part_0.py", "reason": LONG[:900]}] if number % 2 else []
            provider.steps.append([{"path": f"part_{number}.py"}, *parallel])
        yield provider


def run_recipe(agent, provider, rule=None):
    """With `rule` in place of the recipe's own call, if one is given."""
    name, arguments = AGENTS[agent]
    run = runpy.run_path(str(EXAMPLES / f"{name}.py"))["run"]
    if rule:
        run.__globals__["compact_to_budget"] = lambda messages, **_: rule(messages)
    return run(*arguments(provider.url), "Read every part.", token_limit=TOKEN_LIMIT)


@every_agent
def test_the_recipe_finishes_with_every_request_accepted_and_under_the_ceiling(agent, provider):
    assert run_recipe(agent, provider) == FINAL_ANSWER
    assert len(provider.histories) == STEPS + 1
    last = json.dumps(provider.histories[-1])
    assert "[jevcompact: " in last
    assert "removed argument reason" in last
    assert max(compact_to_budget(each, keep=1).stats.tokens_before for each in provider.histories) <= TOKEN_LIMIT


@every_agent
@pytest.mark.parametrize("call_ids", [(), ("t2", "t4")], ids=["every call", "some calls"])
def test_dropped_calls_do_not_come_back(agent, provider, call_ids):
    dropped = set()

    def rule(messages):
        result = drop(messages, *call_ids, recent=3)
        dropped.update(each.tool_use_id for each in result.decisions if each.action == "drop_call")
        return result

    assert run_recipe(agent, provider, rule) == FINAL_ANSWER
    last = json.dumps(provider.histories[-1])
    assert dropped
    assert [call_id for call_id in dropped if f'"{call_id}"' in last] == []


@pytest.mark.parametrize("agent", ["anthropic", "langchain anthropic"])
def test_a_model_that_binds_thinking_refuses_it_after_an_edit(agent, provider):
    with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
        run_recipe(agent, provider, partial(truncate, recent=3, thinking="keep"))


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (messages_to_dict, messages_from_dict),
        (lambda messages: [each.model_dump() for each in messages], convert_to_messages),
        (dumpd, partial(load, allowed_objects="messages")),
    ],
    ids=["messages_to_dict", "model_dump", "dumpd"],
)
@pytest.mark.parametrize("rule", [drop, truncate])
def test_langchain_reads_back_each_of_its_dict_shapes(write, read, rule):
    reply = AIMessage("Looking.", tool_calls=[{"name": "read_file", "args": {}, "id": "a"}])
    messages = [HumanMessage("Go."), reply, ToolMessage(LONG, tool_call_id="a", id="m3"), HumanMessage("Thanks.")]
    assert read(rule(write(messages)).messages) == rule(messages).messages != messages
