"""How each provider writes a reply. A writer returns the response's body, and what the reply adds to the history."""

import base64
import json
from dataclasses import dataclass
from typing import Callable, Optional

from tests.formats import validators

UNCACHED = 3  # of a request's tokens; the cache serves the rest


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    arguments: dict


@dataclass(frozen=True)
class Reply:
    number: int
    said: str
    calls: list
    input_tokens: int
    is_cut_off: bool = False

    def ending(self, in_words, with_calls, cut_off):
        if self.is_cut_off:
            return cut_off
        return with_calls if self.calls else in_words


def _anthropic(reply):
    content = [{"type": "thinking", "thinking": "Which file next?", "signature": f"signature {reply.number}"}]
    if reply.said:
        content.append({"type": "text", "text": reply.said})
    for call in reply.calls:
        content.append({"type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments})
    message = {"role": "assistant", "content": content}
    usage = {"input_tokens": UNCACHED, "cache_read_input_tokens": reply.input_tokens - UNCACHED, "output_tokens": 1}
    ending = reply.ending("end_turn", "tool_use", "max_tokens")
    return {**message, "type": "message", "stop_reason": ending, "usage": usage}, [message]


def _anthropic_events(response):
    yield {"type": "message_start", "message": {**response, "content": [], "stop_reason": None}}
    for index, block in enumerate(response["content"]):
        if block["type"] == "tool_use":
            start = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            fields = [field for field in block if field != "type"]
            start = {**block, **dict.fromkeys(fields, "")}
            deltas = [{"type": f"{field}_delta", field: block[field]} for field in fields]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": response["stop_reason"]}, "usage": response["usage"]}
    yield {"type": "message_stop"}


def _function(call):
    return {"name": call.tool, "arguments": json.dumps(call.arguments)}


def _chat(reply):
    message = {"role": "assistant", "content": reply.said or None}
    if reply.calls:
        message["tool_calls"] = [{"id": c.id, "type": "function", "function": _function(c)} for c in reply.calls]
    choice = {"index": 0, "message": message, "finish_reason": reply.ending("stop", "tool_calls", "length")}
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": 1, "total_tokens": reply.input_tokens + 1}
    return {"object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}, [message]


def _chat_events(response):
    [choice] = response["choices"]
    calls = [{**call, "index": index} for index, call in enumerate(choice["message"].get("tool_calls", []))]
    delta = {**choice["message"], "tool_calls": calls or None}
    chunk = {**response, "object": "chat.completion.chunk"}
    yield {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}], "usage": None}
    yield {**chunk, "choices": []}


def _responses(reply):
    number = reply.number
    output = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed {number}"}]
    if reply.said:
        content = [{"type": "output_text", "text": reply.said, "annotations": []}]
        output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for call in reply.calls:
        output.append({"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, **_function(call)})
    usage = {
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": reply.input_tokens - UNCACHED, "cache_write_tokens": 0},
        "output_tokens": 1,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.input_tokens + 1,
    }
    status = reply.ending("completed", "completed", "incomplete")
    return {"object": "response", "created_at": 1, "status": status, "output": output, "usage": usage}, output


def _responses_events(response):
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {field: type(item[field])() for field in ("content", "arguments") if field in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": {**item, **empty}}
        if item["type"] == "message":
            text = item["content"][0]["text"]
            yield {"type": "response.output_text.delta", **place, "content_index": 0, "delta": text, "logprobs": []}
        elif item["type"] == "function_call":
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _converse(reply):
    thinking = {"text": "Which file?", "signature": f"signature {reply.number}"}
    content = [{"reasoningContent": {"reasoningText": thinking}}]
    if reply.said:
        content.append({"text": reply.said})
    for call in reply.calls:
        content.append({"toolUse": {"toolUseId": call.id, "name": call.tool, "input": call.arguments}})
    message = {"role": "assistant", "content": content}
    usage = {"inputTokens": UNCACHED, "cacheReadInputTokens": reply.input_tokens - UNCACHED, "outputTokens": 1}
    response = {
        "output": {"message": message},
        "stopReason": reply.ending("end_turn", "tool_use", "max_tokens"),
        "usage": {**usage, "totalTokens": reply.input_tokens + 1},
        "metrics": {"latencyMs": 1},
    }
    return response, [message]


def _gemini(reply):
    parts = [{"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}} for call in reply.calls]
    if parts:
        parts[0]["thoughtSignature"] = base64.b64encode(f"signature {reply.number}".encode()).decode()
    if reply.said:
        parts.insert(0, {"text": reply.said})
    content = {"role": "model", "parts": parts}
    candidate = {"content": content, "finishReason": reply.ending("STOP", "STOP", "MAX_TOKENS")}
    return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": reply.input_tokens}}, [content]


@dataclass(frozen=True)
class Protocol:
    history_key: str
    validator: Callable
    write: Callable
    events: Optional[Callable] = None  # from a response's body to the events of its stream


# By the last word of the request's path.
PROTOCOLS = {
    "messages": Protocol("messages", validators.anthropic, _anthropic, _anthropic_events),
    "completions": Protocol("messages", validators.openai_chat, _chat, _chat_events),
    "responses": Protocol("input", validators.openai_responses, _responses, _responses_events),
    "converse": Protocol("messages", validators.bedrock, _converse),
    "generateContent": Protocol("contents", validators.gemini, _gemini),
}
