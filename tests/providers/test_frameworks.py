"""What only one of the frameworks has."""

import asyncio

import agents
import openai
import pydantic_ai
import pytest
import strands
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

from jevcompact import InvalidOption
from jevcompact.integrations.langchain import CompactionMiddleware
from jevcompact.integrations.openai_agents import with_compaction
from jevcompact.integrations.pydantic_ai import Compaction
from jevcompact.integrations.strands import CompactionPlugin

from .apps import APPS, read_file
from .clients import GPT, connected
from .server import FINAL_ANSWER, PROMPT, SUMMARY, Turn
from .work import has_no_aside, holds, middle_of, most_tokens, part, prefix_changes, reads, references, search

LIMIT = 10_000
GO_ON = f"{PROMPT} go on."


def model_of(name, provider):
    return APPS[name][1](provider.url)


def test_langchain_does_not_take_a_retry_middlewares_apology_for_a_summary(provider):
    middleware = [
        CompactionMiddleware(LIMIT, advisor=False),
        ModelRetryMiddleware(max_retries=0, retry_on=(Exception,)),
    ]
    provider.script += reads(24, sentences=20)
    provider.aside_script += [Turn(is_refused=True)] * 2
    create_agent(model_of("langchain", provider), [read_file], middleware=middleware).invoke({"messages": [GO_ON]})
    assert holds(provider.histories[-1], SUMMARY) and not holds(provider.histories, "refused by the script")


def test_langchains_caching_middleware_marks_the_request_for_advice_too(provider):
    middleware = [CompactionMiddleware(LIMIT), AnthropicPromptCachingMiddleware()]
    provider.script += reads(16)
    create_agent(model_of("langchain", provider), [read_file], middleware=middleware).invoke({"messages": [GO_ON]})
    assert provider.requests("advice")
    assert all(holds([request.history, request.settings], "ephemeral") for request in provider.log)


def test_pydantic_ai_keeps_a_step_that_comes_before_a_streamed_answer(provider):
    agent = pydantic_ai.Agent(model_of("pydantic", provider), tools=[read_file], capabilities=[Compaction(LIMIT)])

    def read_until_a_step(history):
        if references(history):
            return Turn(FINAL_ANSWER)
        provider.script.append(read_until_a_step)
        return Turn(calls=[part(f"part_{len(provider.log)}")])

    async def stream():
        async with agent.run_stream(GO_ON) as result:
            assert await result.get_output() == FINAL_ANSWER
        return result

    provider.script.append(read_until_a_step)
    result = asyncio.run(stream())
    assert result.usage.input_tokens == sum(request.tokens for request in provider.log)
    agent.run_sync(GO_ON, message_history=result.all_messages())
    assert len(provider.requests("advice")) == prefix_changes(provider.histories) == 1


def agents_sdk_agent(provider, **options):
    options.setdefault("model", model_of("agents", provider))
    return agents.Agent("Reader", tools=[agents.function_tool(read_file)], **options)


def test_the_agents_sdk_keeps_steps_when_a_timeout_runs_the_stream_in_another_task(provider):
    agent = with_compaction(agents_sdk_agent(provider, model_settings=agents.ModelSettings(timeout=60)), LIMIT)

    async def stream():
        result = agents.Runner.run_streamed(agent, GO_ON, max_turns=None)
        events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
        return result, repr(events)

    provider.script += [*reads(24, sentences=20), search("the middle of <part_0")]
    result, sent = asyncio.run(stream())
    assert holds(provider.histories[-1], middle_of("part_0")) and has_no_aside(sent)
    assert prefix_changes(provider.histories) <= 12

    # An agent without the integration can go on from the same items.
    provider.issued.clear()
    items = [item for item in result.to_input_list() if item.get("type") != "reasoning"]
    items = [{key: value for key, value in item.items() if key != "id"} for item in items]
    agents.Runner.run_sync(agents_sdk_agent(provider), [*items, {"role": "user", "content": GO_ON}])
    assert holds(items, "provider_data") and not holds(provider.histories, "provider_data")


@pytest.mark.parametrize(("name", "use_responses"), [(GPT, True), ("gpt-5.2", False), ("gpt-6-sol", False)])
def test_the_agents_sdk_sends_a_named_model_the_same_settings(provider, use_responses, name):
    lookup = agents.OpenAIProvider(
        openai_client=connected(openai.AsyncOpenAI, provider.url), use_responses=use_responses
    )
    agent = agents_sdk_agent(provider, model=name)
    with pytest.raises(InvalidOption, match="model_provider"):
        with_compaction(agent, LIMIT)
    for each in (agent, with_compaction(agent, LIMIT, model_provider=lookup, recall_tool=False)):
        agents.Runner.run_sync(each, GO_ON, run_config=agents.RunConfig(model_provider=lookup))
    assert provider.log[0] == provider.log[1]


def test_the_agents_sdk_recalls_across_a_handoff(provider):
    second = with_compaction(agents.Agent("Second", model=model_of("agents", provider)), LIMIT)
    first = with_compaction(agents_sdk_agent(provider, handoffs=[second]), LIMIT)
    provider.script += [*reads(16), Turn(calls=[("transfer_to_second", {})]), search("the middle of <part_0")]
    assert agents.Runner.run_sync(first, GO_ON, max_turns=None).last_agent is second
    assert holds(provider.histories[-1], middle_of("part_0")) and most_tokens(provider) <= LIMIT


def test_a_strands_agent_that_is_given_new_messages_forgets_the_old_archive(provider):
    tools, plugins = [strands.tool(read_file)], [CompactionPlugin(LIMIT)]
    agent = strands.Agent(model_of("strands", provider), tools=tools, plugins=plugins, callback_handler=None)
    provider.script += reads(16, "theirs")
    agent(f"{PROMPT} read theirs.")
    provider.script += [search("middle of", refs=references(provider.histories[-1])), *reads(16, "ours")]
    agent.messages = []
    agent(f"{PROMPT} read ours.")
    assert "<theirs" not in repr(agent.messages) + repr(agent.state.get())
