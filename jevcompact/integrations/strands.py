"""For Strands: `Agent(model, plugins=[CompactionPlugin(100_000)])`."""

from __future__ import annotations

import sys
from base64 import b64decode
from collections import ChainMap
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

from strands import Agent
from strands.agent.conversation_manager import SlidingWindowConversationManager
from strands.middleware import InvokeModelContext, InvokeModelStage, MiddlewareNext, ModelStopReason, TypedEvent
from strands.models import Model
from strands.plugins import Plugin
from strands.tools import PythonAgentTool
from strands.types.agent import LocalAgent
from strands.types.content import Messages
from strands.types.tools import ToolResult, ToolSpec, ToolUse
from typing_extensions import Unpack

from ..archive.reading import RECALL_TOOL
from .driver import KEY, Aside, Driver, Settings


class CompactionPlugin(Plugin):
    """Keeps each request under `token_limit`, and gives the agent the recall tool. `Settings` lists the keywords.

    The archive is in `agent.state`, which a session manager stores.
    """

    name = KEY

    def __init__(self, token_limit: int, **settings: Unpack[Settings]) -> None:
        super().__init__()
        self._driver: Driver[Model] = Driver(token_limit, settings, "bedrock", Model)

    def init_agent(self, agent: Agent) -> None:
        agent.add_middleware(InvokeModelStage, self._compact)
        self._driver.check_tools(agent.tool_names)
        if self._driver.offers_recall:
            spec: ToolSpec = {
                "name": self._driver.recall_name,
                "description": RECALL_TOOL["description"],
                "inputSchema": {"json": RECALL_TOOL["input_schema"]},
            }
            agent.tool_registry.register_tool(PythonAgentTool(spec["name"], spec, self._recall))
        # The default manager discards all but 40 messages. It is not replaced, since stored sessions name its class.
        if isinstance(agent.conversation_manager, SlidingWindowConversationManager):
            agent.conversation_manager.window_size = sys.maxsize

    async def _compact(
        self, context: InvokeModelContext, send: MiddlewareNext[InvokeModelContext, TypedEvent]
    ) -> AsyncGenerator[TypedEvent, None]:
        async def ask(aside: Aside[Model]) -> str:
            blocks = []
            async for event in send(_aside_request(context, aside)):
                if isinstance(event, ModelStopReason):
                    blocks = event["stop"][1]["content"]
            if any("toolUse" in block for block in blocks):
                return ""
            return "".join(block.get("text", "") for block in blocks).strip()

        if not context.model.stateful:  # or else the provider has the history
            archive = ChainMap({}, _stored_archive(context.agent))
            view = await self._driver.acompact(context.messages, _input_tokens(context.messages), archive, ask)
            if archive.maps[0]:
                context.agent.state.set(KEY, {"conversation": _conversation(context.agent), "archive": dict(archive)})
            context = context.replace(messages=view)
        async for event in send(context):
            yield event

    def _recall(self, use: ToolUse, /, agent: LocalAgent, **_: Any) -> ToolResult:
        recalled = self._driver.recall(_stored_archive(agent), use["input"])
        content: list[Any] = [{"text": recalled.text}]
        for image in recalled.images:
            if image.data:
                kind = image.media_type.removeprefix("image/")
                content.append({"image": {"format": kind, "source": {"bytes": b64decode(image.data)}}})
        return {"toolUseId": use["toolUseId"], "status": "success", "content": content}


def _conversation(agent: LocalAgent) -> str | None:
    """An agent's state outlasts its messages, which the caller may replace with another conversation's."""
    return agent.messages[0].get("tracking_id") if agent.messages else None


def _stored_archive(agent: LocalAgent) -> dict[str, str]:
    stored = agent.state.get(KEY)
    return stored["archive"] if stored and stored["conversation"] == _conversation(agent) else {}


def _input_tokens(messages: Messages) -> int | None:
    replies = [message for message in messages if message["role"] == "assistant"]
    usage = replies[-1].get("metadata", {}).get("usage") if replies else None
    if not usage:
        return None
    # Some providers count the cache in `inputTokens`, and some beside it. The total tells which.
    if usage["inputTokens"] + usage["outputTokens"] == usage["totalTokens"]:
        return usage["inputTokens"]
    return usage["inputTokens"] + usage.get("cacheReadInputTokens", 0) + usage.get("cacheWriteInputTokens", 0)


def _aside_request(context: InvokeModelContext, aside: Aside[Model]) -> InvokeModelContext:
    """All stays as it was, for the prompt cache, except what would forbid a reply in words."""
    messages = list(aside.messages)
    for role, text in aside.turns:
        if messages[-1]["role"] == role:  # Bedrock wants the roles to alternate
            messages[-1] = {**messages[-1], "content": [*messages[-1]["content"], {"text": text}]}
        else:
            messages.append({"role": role, "content": [{"text": text}]})
    return replace(
        context,
        model=aside.model or context.model,
        messages=messages,
        tool_choice=context.tool_choice if "auto" in (context.tool_choice or {}) else None,
        structured_output_model=None,
    )
