"""For Pydantic AI: `Agent(model, capabilities=[Compaction(100_000)])`."""

from __future__ import annotations

from base64 import b64decode
from collections import ChainMap
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from typing import Any

from pydantic_ai import BinaryContent, FunctionToolset, ImageUrl, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart
from pydantic_ai.models import Model, ModelRequestContext, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from typing_extensions import Unpack

from ..archive.reading import RECALL_TOOL
from .driver import KEY, Aside, Driver, Settings, entries_in


class Compaction(AbstractCapability[Any]):
    """Keeps each request under `token_limit`, and gives the agent the recall tool. `Settings` lists the keywords.

    The archive is in the `metadata` of the history's responses.
    """

    def __init__(self, token_limit: int, **settings: Unpack[Settings]) -> None:
        self._driver: Driver[Model] = Driver(token_limit, settings, "pydantic-ai", Model)
        self._new_entries: dict[str, str] = {}  # which the next response will hold

    async def for_run(self, ctx: RunContext[Any]) -> Compaction:
        fresh = copy(self)
        fresh._new_entries = {}
        return fresh

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not self._driver.offers_recall:
            return None
        description, schema = RECALL_TOOL["description"], RECALL_TOOL["input_schema"]
        tool = Tool.from_schema(self._recall, self._driver.recall_name, description, schema, takes_ctx=True)
        return FunctionToolset([tool], id=KEY)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        async def ask(aside: Aside[Model]) -> str:
            reply = await _send(request_context, aside)
            ctx.usage.incr(reply.usage)
            return "" if reply.tool_calls else (reply.text or "").strip()

        messages = request_context.messages
        stored = _stored_archive(ctx.messages)
        # Those of a failed attempt are kept for the next.
        self._new_entries = {ref: entry for ref, entry in self._new_entries.items() if ref not in stored}
        archive = ChainMap(self._new_entries, stored)
        view = await self._driver.acompact(messages, _input_tokens(messages), archive, ask)
        return replace(request_context, messages=view)

    def get_wrapper_model(self, model: Model) -> Model | None:
        return _StoringModel(model, self._new_entries) if self._new_entries else None

    def _recall(self, ctx: RunContext[Any], /, **arguments: Any) -> Any:
        recalled = self._driver.recall(_stored_archive(ctx.messages), arguments)
        images: list[BinaryContent | ImageUrl] = []
        for image in recalled.images:
            if image.data:
                images.append(BinaryContent(b64decode(image.data), media_type=image.media_type))
            elif image.address.startswith("https://"):
                images.append(ImageUrl(image.address))
        return [recalled.text, *images] if images else recalled.text


class _StoringModel(WrapperModel):
    """Puts entries in its response. `after_model_request` would be too late for a response of `run_stream`."""

    def __init__(self, wrapped: Model, entries: dict[str, str]) -> None:
        super().__init__(wrapped)
        self._entries = entries

    async def request(self, *positional: Any, **keywords: Any) -> ModelResponse:
        response = await self.wrapped.request(*positional, **keywords)
        return replace(response, metadata={**(response.metadata or {}), KEY: self._entries})

    @asynccontextmanager
    async def request_stream(self, *positional: Any, **keywords: Any) -> AsyncGenerator[StreamedResponse]:
        async with self.wrapped.request_stream(*positional, **keywords) as stream:
            stream.metadata = {**(stream.metadata or {}), KEY: self._entries}
            yield stream


def _stored_archive(messages: list[ModelMessage]) -> dict[str, str]:
    return entries_in(message.metadata for message in messages)


def _input_tokens(messages: list[ModelMessage]) -> int | None:
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            return message.usage.input_tokens
    return None


async def _send(request: ModelRequestContext, aside: Aside[Model]) -> ModelResponse:
    """All stays as it was, for the prompt cache, except what would forbid a reply in words."""
    messages = list(aside.messages)
    for role, text in aside.turns:
        messages.append(ModelRequest.user_text_prompt(text) if role == "user" else ModelResponse([TextPart(text)]))
    parameters = replace(request.model_request_parameters, allow_text_output=True)
    if parameters.output_object or not parameters.output_tools:
        parameters = replace(parameters, output_mode="text", output_object=None, output_tools=[])
    settings = copy(request.model_settings) or {}
    if settings.get("tool_choice") not in ("auto", "none"):
        settings.pop("tool_choice", None)
    return await model_request(
        aside.model or request.model, messages, model_settings=settings, model_request_parameters=parameters
    )
