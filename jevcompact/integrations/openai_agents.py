"""For the OpenAI Agents SDK: `agent = with_compaction(agent, 100_000)`.

The SDK's input filter sees neither tools nor settings, so it could not ask for advice with the same request. The
agent's model is wrapped instead. A session stores only items, so the archive and the provider's count are in the
`provider_data` of the model's items, which the SDK stores and never sends.
"""

from __future__ import annotations

import asyncio
import json
from collections import ChainMap
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, TypeVar

from agents import (
    Agent,
    FunctionTool,
    ItemHelpers,
    Model,
    ModelProvider,
    ModelResponse,
    ModelSettings,
    OpenAIChatCompletionsModel,
    ToolOutputImage,
    ToolOutputText,
)
from agents.items import TResponseStreamEvent
from agents.tool_context import ToolContext
from openai.types.responses import ResponseCompletedEvent, ResponseFunctionToolCall
from pydantic import PrivateAttr
from typing_extensions import Unpack

from ..archive.reading import RECALL_TOOL, Recalled
from ..core.errors import InvalidOption
from .driver import KEY, Aside, Driver, Settings, entries_in

ContextT = TypeVar("ContextT")
_COUNT_KEY = "jevcompact_input_tokens"
_PARAMETERS = ("system_instructions", "input", "model_settings", "tools", "output_schema", "handoffs", "tracing")


def with_compaction(
    agent: Agent[ContextT],
    token_limit: int,
    *,
    model_provider: ModelProvider | None = None,
    **settings: Unpack[Settings],
) -> Agent[ContextT]:
    """A clone of the agent that keeps each request under `token_limit`, and has the recall tool.

    If the agent's model is a name, `model_provider` looks it up. `Settings` lists the other keywords.
    """
    driver: Driver[Model] = Driver(token_limit, settings, "openai-responses", Model)
    model = agent.model
    if not isinstance(model, Model):
        if model_provider is None:
            # A guess could send the conversation to another provider than the run's.
            message = "is needed when the agent's model is a name: pass your RunConfig's, or agents.MultiProvider()"
            raise InvalidOption(message, "model_provider")
        model = model_provider.get_model(model)
    changes: dict[str, Any] = {"model": _CompactingModel(model, driver)}
    # The clone would lose the settings that a name implies. It must, if Chat Completions would refuse their reasoning.
    reasoning = agent.model_settings.reasoning
    if not isinstance(model, OpenAIChatCompletionsModel) or not reasoning or reasoning.effort == "none":
        changes["model_settings"] = agent.model_settings
    driver.check_tools([tool.name for tool in agent.tools])
    if driver.offers_recall:
        changes["tools"] = [*agent.tools, _recall_tool(driver)]
    return agent.clone(**changes)


class _RecallCall(ResponseFunctionToolCall):
    """A tool is not shown the history, so the call brings the archive along."""

    _archive: dict[str, str] = PrivateAttr(default_factory=dict)


def _recall_tool(driver: Driver[Model]) -> FunctionTool:
    async def answer(context: ToolContext[Any], arguments: str) -> Any:
        call = context.tool_call
        stored = call._archive if isinstance(call, _RecallCall) else _stored_archive(context.turn_input)
        try:
            keywords = json.loads(arguments)
        except ValueError:
            keywords = None
        return _output(await asyncio.to_thread(driver.recall, stored, keywords))

    description, schema = RECALL_TOOL["description"], RECALL_TOOL["input_schema"]
    # A strict schema allows nothing optional.
    return FunctionTool(driver.recall_name, description, schema, answer, strict_json_schema=False)


def _output(recalled: Recalled) -> str | list[ToolOutputText | ToolOutputImage]:
    images = []
    for image in recalled.images:
        if image.data:
            images.append(ToolOutputImage(image_url=f"data:{image.media_type};base64,{image.data!s}"))
        elif image.address.startswith("https://"):
            images.append(ToolOutputImage(image_url=image.address))
    return [ToolOutputText(text=recalled.text), *images] if images else recalled.text


class _CompactingModel(Model):
    def __init__(self, wrapped: Model, driver: Driver[Model]) -> None:
        self._wrapped = wrapped
        self._driver = driver

    async def get_response(self, *positional: Any, **keywords: Any) -> ModelResponse:
        request, archive = await self._compact(dict(zip(_PARAMETERS, positional), **keywords))
        response = await self._wrapped.get_response(**request)
        response.output = _marked(response.output, archive, response.usage.input_tokens, self._driver.recall_name)
        return response

    async def stream_response(self, *positional: Any, **keywords: Any) -> AsyncIterator[TResponseStreamEvent]:
        request, archive = await self._compact(dict(zip(_PARAMETERS, positional), **keywords))
        async for event in self._wrapped.stream_response(**request):
            if not isinstance(event, ResponseCompletedEvent):
                yield event
                continue
            response, unmarked = event.response, event.response.output
            input_tokens = response.usage.input_tokens if response.usage else 0
            response.output = _marked(unmarked, archive, input_tokens, self._driver.recall_name)
            yield event
            response.output = unmarked  # the runner has taken the items, and the event is yet to reach the user

    async def _compact(self, request: dict[str, Any]) -> tuple[dict[str, Any], ChainMap[str, str]]:
        async def ask(aside: Aside[Model]) -> str:
            reply = await (aside.model or self._wrapped).get_response(**_aside_request(request, aside))
            if any(isinstance(item, ResponseFunctionToolCall) for item in reply.output):
                return ""
            return "".join(ItemHelpers.extract_text(item) or "" for item in reply.output).strip()

        items = ItemHelpers.input_to_new_input_list(request["input"])
        archive = ChainMap({}, _stored_archive(items))
        if request.get("previous_response_id") or request.get("conversation_id"):
            return request, archive  # the provider has the history
        view = await self._driver.acompact([_unmarked(item) for item in items], _input_tokens(items), archive, ask)
        return {**request, "input": view}, archive

    # The rest is the wrapped model's business.

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_wrapped"), name)

    def get_retry_advice(self, request: Any) -> Any:
        return self._wrapped.get_retry_advice(request)

    def get_live_input_mode(self) -> Any:
        return self._wrapped.get_live_input_mode()

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._wrapped._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._wrapped.close()


def _marked(output: list[Any], archive: ChainMap[str, str], input_tokens: int, recall_name: str) -> list[Any]:
    """The reply's items. The last that is not reasoning gets the count and the archive's new entries."""
    items = list(output)
    for index in reversed(range(len(items))):
        if items[index].type != "reasoning":  # the SDK does not send reasoning that has `provider_data`
            data = {**(getattr(items[index], "provider_data", None) or {}), _COUNT_KEY: input_tokens}
            if archive.maps[0]:
                data[KEY] = archive.maps[0]
            items[index] = items[index].model_copy(update={"provider_data": data})
            break
    for index, item in enumerate(items):
        if isinstance(item, ResponseFunctionToolCall) and item.name == recall_name:
            items[index] = _RecallCall(**item.model_dump(exclude_unset=True))
            items[index]._archive = dict(archive)
    return items


def _unmarked(item: Any) -> Any:
    if _COUNT_KEY not in (item.get("provider_data") or {}):
        return item
    data = {key: value for key, value in item["provider_data"].items() if key not in (KEY, _COUNT_KEY)}
    rest = {key: value for key, value in item.items() if key != "provider_data"}
    return {**rest, "provider_data": data} if data else rest


def _stored_archive(items: list[Any]) -> dict[str, str]:
    return entries_in(item.get("provider_data") for item in items)


def _input_tokens(items: list[Any]) -> int | None:
    for item in reversed(items):
        if item.get("role") == "assistant" or item.get("type", "").endswith("_call"):
            return (item.get("provider_data") or {}).get(_COUNT_KEY)
    return None


def _aside_request(request: dict[str, Any], aside: Aside[Model]) -> dict[str, Any]:
    """All stays as it was, for the prompt cache, except what would forbid a reply in words."""
    settings: ModelSettings = request["model_settings"]
    if settings.tool_choice not in (None, "auto", "none"):
        settings = replace(settings, tool_choice=None)
    turns = [{"role": role, "content": text} for role, text in aside.turns]
    return {**request, "input": [*aside.messages, *turns], "model_settings": settings, "output_schema": None}
