"""The providers' and frameworks' own packages run the recipes, with their own objects in the history."""

import asyncio
import json
from copy import deepcopy
from functools import partial

import anthropic
import pytest

from jevcompact import CeilingOutOfReach, Compactor, collect_tool_calls, compact_to_budget
from tests.formats.helpers import drop, truncate
from tests.formats.stories import listing

from .conftest import FILES
from .recipes import AGENTS, EXAMPLES, load_recipe
from .server import FINAL_ANSWER

TASK, TOKEN_LIMIT, TIGHT_LIMIT = "Read every part.", 20_000, 8000

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # how pydantic reports a field that it cannot serialise
every_agent = pytest.mark.parametrize("agent", AGENTS)


def run_recipe(agent, provider, rule=None):
    """With `rule` in place of the recipe's Compactor, if one is given."""
    recipe, connection = load_recipe(agent, provider.url)
    if rule:
        recipe["Compactor"] = lambda *_, **__: lambda messages: rule(messages).messages
    return recipe["run"](*connection, TASK, token_limit=TOKEN_LIMIT)


def most_tokens(histories):
    return max(compact_to_budget(history, keep=1).stats.tokens_before for history in histories)


def ceiling_on_the_wire(agent, limit=TOKEN_LIMIT):
    """After our count, Pydantic AI wraps each result for Gemini in JSON, whose escapes we estimate at 3% more."""
    return 1.03 * limit if agent == "pydantic-google" else limit


def prefix_changes(histories):
    return sum(later[: len(earlier)] != earlier for earlier, later in zip(histories, histories[1:]))


def holds(data, text):
    """Whether the text is in one of the data's strings."""
    return json.dumps(text)[1:-1] in json.dumps(data)


def test_every_recipe_is_run():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {name for name, _ in AGENTS.values()}


@every_agent
def test_the_ceiling_holds_the_prefix_rarely_changes_and_removed_text_is_recalled(agent, provider):
    assert run_recipe(agent, provider) == FINAL_ANSWER
    assert len(provider.histories) == FILES + 2
    assert most_tokens(provider.histories) <= ceiling_on_the_wire(agent)
    assert 2 <= prefix_changes(provider.histories) <= FILES / 5

    *_, before_recall, after_recall = provider.histories
    removed = [listing(number, 40) for number in range(FILES) if not holds(before_recall, listing(number, 40))]
    assert any(holds(after_recall[-1], text) for text in removed)


@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent != "chat"])
def test_a_ceiling_out_of_reach_stops_the_run(agent, provider):
    provider.narration = "I have a great deal to say about it. " * 400
    with pytest.raises(Exception) as raised:
        run_recipe(agent, provider)
    assert CeilingOutOfReach in (raised.type, type(raised.value.__cause__))  # Strands wraps what a hook raises
    assert most_tokens(provider.histories) <= ceiling_on_the_wire(agent)


def test_the_chat_recipe_goes_on_from_a_summary(provider):
    provider.narration = "I have a great deal to say about it. " * 400
    provider.aside_answer = "Some parts are read."
    assert run_recipe("chat", provider) == FINAL_ANSWER
    assert provider.asides
    assert most_tokens(provider.histories) <= TOKEN_LIMIT
    assert holds(provider.histories[-1][0], TASK)
    assert holds(provider.histories[-1][0], provider.aside_answer)


def test_the_anthropic_recipe_asks_for_advice_at_each_step_and_follows_it(provider):
    provider.aside_answer = '{"t4": [9]}'  # the read of part 2
    assert run_recipe("anthropic", provider) == FINAL_ANSWER
    assert len(provider.asides) == prefix_changes(provider.histories)
    assert all(aside[:-3] in provider.histories for aside in provider.asides)  # so the cache serves them

    after_step = next(history for history in provider.histories if holds(history, "[jevcompact"))
    assert [number for number in range(1, 5) if holds(after_step, listing(number, 40))] == [2]


def test_the_langchain_recipe_writes_the_state_only_for_a_step(provider):
    recipe, connection = load_recipe("langchain-chat", provider.url)
    updates = recipe["build_agent"](*connection, TOKEN_LIMIT).stream({"messages": [TASK]}, stream_mode="updates")
    writes = [update for update in updates if update.get("compact.before_model")]
    assert len(writes) == prefix_changes(provider.histories) > 0


def test_the_langchain_recipe_also_runs_asynchronously(provider):
    recipe, connection = load_recipe("langchain-chat", provider.url)
    state = asyncio.run(recipe["build_agent"](*connection, TOKEN_LIMIT).ainvoke({"messages": [TASK]}))
    assert state["messages"][-1].text == FINAL_ANSWER
    assert most_tokens(provider.histories) <= TOKEN_LIMIT


@every_agent
def test_a_ceiling_that_needs_calls_dropped_holds_too(agent, provider):
    recipe, connection = load_recipe(agent, provider.url)
    recipe["Compactor"] = partial(Compactor, preserve_recent_messages=2)
    assert recipe["run"](*connection, TASK, token_limit=TIGHT_LIMIT) == FINAL_ANSWER
    assert most_tokens(provider.histories) <= ceiling_on_the_wire(agent, TIGHT_LIMIT)
    assert len(collect_tool_calls(provider.histories[-1])) < FILES


@every_agent
def test_the_packages_objects_are_remembered_across_fresh_copies(agent, provider):
    histories = []

    def record(messages):
        histories.append(deepcopy(messages))
        return compact_to_budget(messages, keep=1)

    run_recipe(agent, provider, record)
    advised = []
    compactor = Compactor(TOKEN_LIMIT, advisor=lambda *question: advised.append(question) or "{}")
    views = [compactor(history) for history in histories]
    assert 2 <= prefix_changes(views) == len(advised) <= FILES / 5


@every_agent
@pytest.mark.parametrize("call_ids", [(), ("t2", "t4")], ids=["every call", "some calls"])
def test_dropped_calls_do_not_come_back(agent, provider, call_ids):
    dropped = set()

    def rule(messages):
        result = drop(messages, *call_ids, recent=3)
        dropped.update(each.tool_use_id for each in result.decisions if each.action == "drop_call")
        return result

    del provider.reads[8:]
    assert run_recipe(agent, provider, rule) == FINAL_ANSWER
    assert dropped
    assert [call_id for call_id in dropped if holds(provider.histories[-1], call_id)] == []


@pytest.mark.parametrize("agent", ["anthropic", "langchain-anthropic"])
def test_a_model_that_binds_thinking_refuses_it_after_an_edit(agent, provider):
    with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
        run_recipe(agent, provider, partial(truncate, recent=3, thinking="keep"))
