"""For LangChain: `create_agent(model, tools, middleware=[CompactionMiddleware(100_000)])`."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool, StructuredTool
from typing_extensions import Unpack

from ..archive.reading import RECALL_TOOL, Recalled
from .driver import KEY, Aside, Driver, Settings, entries_in

# The run's callbacks are what feeds its streams.
_UNHEARD: RunnableConfig = {"callbacks": [], "run_name": "jevcompact"}
# A model replaces a new message's id. So this marks a middleware's own words, such as that its retries failed.
_NO_MODELS_ID = r"(lc_[0-9a-f-]{36})?"


class CompactionMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """Keeps each request under `token_limit`, and gives the agent the recall tool. `Settings` lists the keywords.

    The archive is in the replies' `response_metadata`, since only the messages last in every setup. An agent's own
    state is lost after each run if it has no checkpointer, or is a node of another graph.
    """

    def __init__(self, token_limit: int, **settings: Unpack[Settings]) -> None:
        self._driver: Driver[BaseChatModel] = Driver(token_limit, settings, "langchain", BaseChatModel)
        self.tools = [self._recall_tool()] if self._driver.offers_recall else []

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        def ask(aside: Aside[BaseChatModel]) -> str:
            return _words(RunnableLambda(handler).invoke(_aside_request(request, aside), _UNHEARD))

        self._check_tools(request)
        new_entries: dict[str, str] = {}
        archive = ChainMap(new_entries, _stored_archive(request.state))
        view = self._driver.compact(request.messages, _input_tokens(request), archive, ask)
        return _with_entries(handler(request.override(messages=view)), new_entries)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        async def send(request: ModelRequest[Any]) -> ModelResponse[Any]:
            return await handler(request)

        async def ask(aside: Aside[BaseChatModel]) -> str:
            return _words(await RunnableLambda(send).ainvoke(_aside_request(request, aside), _UNHEARD))

        self._check_tools(request)
        new_entries: dict[str, str] = {}
        archive = ChainMap(new_entries, _stored_archive(request.state))
        view = await self._driver.acompact(request.messages, _input_tokens(request), archive, ask)
        return _with_entries(await handler(request.override(messages=view)), new_entries)

    def _check_tools(self, request: ModelRequest[Any]) -> None:
        others = [tool for tool in request.tools if not any(tool is ours for ours in self.tools)]
        self._driver.check_tools([tool.name for tool in others if isinstance(tool, BaseTool)])

    def _recall_tool(self) -> StructuredTool:
        def answer(runtime: ToolRuntime[Any, Any], **arguments: Any) -> Any:
            return _content(self._driver.recall(_stored_archive(runtime.state), arguments))

        return StructuredTool(
            name=self._driver.recall_name,
            description=RECALL_TOOL["description"],
            args_schema=RECALL_TOOL["input_schema"],
            func=answer,
        )


def _content(recalled: Recalled) -> str | list[dict[str, str]]:
    images = []
    for image in recalled.images:
        if isinstance(image.data, str) and image.data:
            images.append({"type": "image", "base64": image.data, "mime_type": image.media_type})
        elif image.address.startswith("https://"):
            images.append({"type": "image", "url": image.address})
    return [{"type": "text", "text": recalled.text}, *images] if images else recalled.text


def _stored_archive(state: Mapping[str, Any]) -> dict[str, str]:
    return entries_in(message.response_metadata for message in state["messages"])


def _with_entries(response: ModelResponse[Any], entries: dict[str, str]) -> ModelResponse[Any]:
    if not entries:
        return response
    reply, *rest = response.result
    reply = reply.model_copy(update={"response_metadata": {**reply.response_metadata, KEY: entries}})
    return ModelResponse([reply, *rest], response.structured_response)


def _input_tokens(request: ModelRequest[Any]) -> int | None:
    for message in reversed(request.messages):
        if isinstance(message, AIMessage):
            return message.usage_metadata["input_tokens"] if message.usage_metadata else None
    return None


def _aside_request(request: ModelRequest[Any], aside: Aside[BaseChatModel]) -> ModelRequest[Any]:
    """All stays as it was, for the prompt cache, except what would forbid a reply in words."""
    return request.override(
        model=aside.model or request.model,
        messages=[*aside.messages, *convert_to_messages(aside.turns)],  # type: ignore[list-item]
        tool_choice=request.tool_choice if request.tool_choice in ("auto", "none") else None,
        response_format=None,
    )


def _words(response: ModelResponse[Any]) -> str:
    reply = response.result[0]
    if not isinstance(reply, AIMessage) or reply.tool_calls or re.fullmatch(_NO_MODELS_ID, reply.id or ""):
        return ""
    return reply.text.strip()
