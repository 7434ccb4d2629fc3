"""A small chat application in each framework, as its user would write it.

An application holds one instance of the integration, and keeps its conversations in `store` or in the working folder,
so making another is a restart. `say` returns all that the user is sent, and `history` the stored words, as text.
"""

import asyncio
import base64
import json
from functools import partial
from pathlib import Path

import agents
import anthropic
import openai
import pydantic_ai
import strands
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import messages_from_dict, messages_to_dict
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel
from pydantic_ai.messages import ModelMessagesTypeAdapter
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.openai import OpenAIProvider
from strands.models import BedrockModel
from strands.models.anthropic import AnthropicModel as StrandsAnthropicModel
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage

from jevcompact.integrations.langchain import CompactionMiddleware
from jevcompact.integrations.openai_agents import with_compaction
from jevcompact.integrations.pydantic_ai import Compaction
from jevcompact.integrations.strands import CompactionPlugin

from .clients import CLAUDE, GEMINI, GPT, connected, genai_client

SYSTEM = "You read files."
PNG = b"\x89PNG\r\n\x1a\n" + b"pixels" * 500
PNG_TEXT = base64.b64encode(PNG).decode()
MODES = ("sync", "async", "stream")


class Verdict(BaseModel):
    is_done: bool


def read_file(path: str) -> str:
    """Return a file's text."""
    return Path(path).read_text()


async def _all(events):
    return [event async for event in events]


def _contents(state):
    return repr([message.content for message in state["messages"]])


class LangChain:
    def __init__(self, model, store, limit, output=None, tools=(), **settings):
        def screenshot() -> list:
            """Show the screen."""
            return [{"type": "image", "base64": PNG_TEXT, "mime_type": "image/png"}]

        self.store = store
        self.integration = CompactionMiddleware(limit, **settings)
        self.agent = create_agent(
            model,
            [read_file, screenshot, *tools],
            system_prompt=SYSTEM,
            response_format=output and ToolStrategy(output),
            middleware=[self.integration],
            checkpointer=self.checkpointer(),
        )

    def checkpointer(self):
        return self.store.setdefault("checkpoints", InMemorySaver())  # which keeps them as bytes

    def say(self, conversation, text, mode="sync"):
        arguments = {"input": {"messages": [text]}, "config": self._thread(conversation), "durability": "exit"}
        if mode == "sync":
            return _contents(self.agent.invoke(**arguments))
        if mode == "async":
            return _contents(asyncio.run(self.agent.ainvoke(**arguments)))
        if mode == "events":
            events = asyncio.run(_all(self.agent.astream_events(**arguments)))
            return repr([event["data"].get("chunk") for event in events if event["event"] == "on_chat_model_stream"])
        return repr(list(self.agent.stream(**arguments, stream_mode="messages")))

    def history(self, conversation):
        return _contents(self.agent.get_state(self._thread(conversation)).values)

    def _thread(self, conversation):
        return {"configurable": {"thread_id": conversation}, "recursion_limit": 1000}


class LangChainAsANode(LangChain):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        graph = StateGraph(MessagesState).add_node("agent", self.agent).add_edge(START, "agent")
        self.agent = graph.compile(checkpointer=super().checkpointer())

    def checkpointer(self):
        return None


class LangChainWithoutCheckpoints(LangChain):
    def checkpointer(self):
        return None

    def say(self, conversation, text, mode="sync"):
        messages = messages_from_dict(json.loads(self.store.get(conversation, "[]")))
        messages = self.agent.invoke({"messages": [*messages, text]}, self._thread(conversation))["messages"]
        self.store[conversation] = json.dumps(messages_to_dict(messages))
        return messages[-1].text

    def history(self, conversation):
        return repr([message["data"]["content"] for message in json.loads(self.store[conversation])])


class PydanticAI:
    def __init__(self, model, store, limit, output=None, tools=(), **settings):
        def screenshot():
            """Show the screen."""
            return pydantic_ai.BinaryContent(PNG, media_type="image/png")

        self.store = store
        self.integration = Compaction(limit, **settings)
        self.agent = pydantic_ai.Agent(
            model,
            instructions=SYSTEM,
            tools=[read_file, screenshot, *tools],
            output_type=pydantic_ai.ToolOutput(output, name="Verdict") if output else str,
            capabilities=[self.integration],
        )

    def say(self, conversation, text, mode="sync"):
        history = self._messages(conversation)
        arguments = {"message_history": history, "usage_limits": pydantic_ai.UsageLimits(request_limit=None)}
        events = []

        async def listen(_, stream):
            events.extend(await _all(stream))

        if mode == "sync":
            result = self.agent.run_sync(text, **arguments)
        else:
            listener = listen if mode == "stream" else None
            result = asyncio.run(self.agent.run(text, **arguments, event_stream_handler=listener))
        self.store.setdefault(conversation, []).append(result.new_messages_json())
        return repr([events, result.output])

    def history(self, conversation):
        return repr([message.parts for message in self._messages(conversation)])

    def _messages(self, conversation):
        runs = self.store.get(conversation, [])
        return [message for run in runs for message in ModelMessagesTypeAdapter.validate_json(run)]


class OpenAIAgents:
    def __init__(self, model, store, limit, output=None, tools=(), **settings):
        def screenshot():
            """Show the screen."""
            return agents.ToolOutputImage(image_url=f"data:image/png;base64,{PNG_TEXT}")

        agents.set_tracing_disabled(True)
        tools = [agents.function_tool(tool) for tool in (read_file, screenshot, *tools)]
        agent = agents.Agent("Reader", instructions=SYSTEM, model=model, tools=tools, output_type=output)
        self.agent = with_compaction(agent, limit, **settings)
        self.integration = self.agent.model

    def say(self, conversation, text, mode="sync"):
        arguments = {"session": agents.SQLiteSession(conversation, "sessions.db"), "max_turns": None}

        async def stream():
            events = await _all(agents.Runner.run_streamed(self.agent, text, **arguments).stream_events())
            return [event.data.model_dump(warnings=False) for event in events if event.type == "raw_response_event"]

        if mode == "sync":
            return repr(agents.Runner.run_sync(self.agent, text, **arguments).final_output)
        if mode == "async":
            return repr(asyncio.run(agents.Runner.run(self.agent, text, **arguments)).final_output)
        return repr(asyncio.run(stream()))

    def history(self, conversation):
        items = asyncio.run(agents.SQLiteSession(conversation, "sessions.db").get_items())
        return repr([item.get("content") or item.get("output") for item in items])


class Strands:
    def __init__(self, model, store, limit, output=None, tools=(), **settings):
        @strands.tool
        def screenshot():
            """Show the screen."""
            return {"status": "success", "content": [{"image": {"format": "png", "source": {"bytes": PNG}}}]}

        self.integration = CompactionPlugin(limit, **settings)
        self.new_agent = partial(
            strands.Agent,
            model,
            system_prompt=SYSTEM,
            tools=[strands.tool(read_file), screenshot, *map(strands.tool, tools)],
            structured_output_model=output,
            plugins=[self.integration],
            callback_handler=None,
        )

    def say(self, conversation, text, mode="sync"):
        agent = self._agent(conversation)
        if mode == "sync":
            return repr(agent(text).message)
        if mode == "async":
            return repr(asyncio.run(agent.invoke_async(text)).message)
        events = asyncio.run(_all(agent.stream_async(text)))
        return repr([event.get(key) for event in events for key in ("event", "data", "message")])

    def history(self, conversation):
        return repr(self._agent(conversation).messages)

    def _agent(self, conversation):
        return self.new_agent(
            session_manager=SnapshotSessionManager(conversation, storage=LocalFileStorage("sessions"))
        )


class StrandsWithOlderSessions(Strands):
    def _agent(self, conversation):
        return self.new_agent(session_manager=FileSessionManager(conversation, "sessions"))


def _langchain_openai(url, **options):
    return connected(ChatOpenAI, url, stream_usage=True, **options)


def _langchain_responses(version):
    return partial(_langchain_openai, model=GPT, use_responses_api=True, output_version=version)


def _pydantic_anthropic(url):
    provider = AnthropicProvider(anthropic_client=connected(anthropic.AsyncAnthropic, url))
    return AnthropicModel(CLAUDE, provider=provider, settings={"max_tokens": 4096})


def _pydantic_openai(model_type, name, url):
    return model_type(name, provider=OpenAIProvider(openai_client=connected(openai.AsyncOpenAI, url)))


def _pydantic_google(url):
    return GoogleModel(GEMINI, provider=GoogleProvider(client=genai_client(url)))


def _agents_model(model_type, name, url):
    return model_type(name, connected(openai.AsyncOpenAI, url))


def _strands_bedrock(url):
    return BedrockModel(model_id=f"anthropic.{CLAUDE}", endpoint_url=url, region_name="us-east-1", streaming=False)


def _strands_anthropic(url):
    return StrandsAnthropicModel(client_args=connected(dict, url), model_id=CLAUDE, max_tokens=4096)


# The application, and a function from the loopback model's address to its model.
APPS = {
    "langchain": (LangChain, partial(connected, ChatAnthropic, model=CLAUDE)),
    "langchain-as-a-node": (LangChainAsANode, partial(connected, ChatAnthropic, model=CLAUDE)),
    "langchain-without-checkpoints": (LangChainWithoutCheckpoints, partial(connected, ChatAnthropic, model=CLAUDE)),
    "langchain-anthropic-v1": (LangChain, partial(connected, ChatAnthropic, model=CLAUDE, output_version="v1")),
    "langchain-chat": (LangChain, partial(_langchain_openai, model="local-model")),
    "langchain-responses": (LangChain, _langchain_responses("responses/v1")),
    "langchain-responses-v0": (LangChain, _langchain_responses("v0")),
    "langchain-responses-v1": (LangChain, _langchain_responses("v1")),
    "pydantic": (PydanticAI, _pydantic_anthropic),
    "pydantic-chat": (PydanticAI, partial(_pydantic_openai, OpenAIChatModel, "local-model")),
    "pydantic-responses": (PydanticAI, partial(_pydantic_openai, OpenAIResponsesModel, GPT)),
    "pydantic-google": (PydanticAI, _pydantic_google),
    "agents": (OpenAIAgents, partial(_agents_model, agents.OpenAIResponsesModel, GPT)),
    "agents-chat": (OpenAIAgents, partial(_agents_model, agents.OpenAIChatCompletionsModel, "local-model")),
    "strands": (Strands, _strands_bedrock),
    "strands-older-sessions": (StrandsWithOlderSessions, _strands_bedrock),
    "strands-anthropic": (Strands, _strands_anthropic),
}
