"""How each provider writes a reply. A writer returns the response's body, and what the reply adds to the history."""

import base64
import json
from typing import Callable, NamedTuple

from tests.formats import validators


class Call(NamedTuple):
    id: str
    tool: str
    arguments: dict


def _anthropic(number, said, calls):
    content = [{"type": "thinking", "thinking": "Which file next?", "signature": f"signature {number}"}]
    if said:
        content.append({"type": "text", "text": said})
    for call in calls:
        content.append({"type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments})
    message = {"role": "assistant", "content": content}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {**message, "type": "message", "stop_reason": "tool_use" if calls else "end_turn", "usage": usage}, [message]


def _function(call):
    return {"name": call.tool, "arguments": json.dumps(call.arguments)}


def _chat(number, said, calls):
    message = {"role": "assistant", "content": said or None}
    if calls:
        message["tool_calls"] = [{"id": call.id, "type": "function", "function": _function(call)} for call in calls]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "created": 1, "choices": [choice]}, [message]


def _responses(number, said, calls):
    output = [{"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed {number}"}]
    if said:
        content = [{"type": "output_text", "text": said, "annotations": []}]
        output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for call in calls:
        output.append({"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, **_function(call)})
    return {"object": "response", "created_at": 1, "status": "completed", "output": output}, output


def _converse(number, said, calls):
    content = [{"reasoningContent": {"reasoningText": {"text": "Which file?", "signature": f"signature {number}"}}}]
    if said:
        content.append({"text": said})
    for call in calls:
        content.append({"toolUse": {"toolUseId": call.id, "name": call.tool, "input": call.arguments}})
    message = {"role": "assistant", "content": content}
    response = {
        "output": {"message": message},
        "stopReason": "tool_use" if calls else "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    }
    return response, [message]


def _gemini(number, said, calls):
    parts = [{"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}} for call in calls]
    if parts:
        parts[0]["thoughtSignature"] = base64.b64encode(f"signature {number}".encode()).decode()
    if said:
        parts.insert(0, {"text": said})
    content = {"role": "model", "parts": parts}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}, [content]


class Protocol(NamedTuple):
    history_key: str
    validator: Callable
    write: Callable


# By the last word of the request's path.
PROTOCOLS = {
    "messages": Protocol("messages", validators.anthropic, _anthropic),
    "completions": Protocol("messages", validators.openai_chat, _chat),
    "responses": Protocol("input", validators.openai_responses, _responses),
    "converse": Protocol("messages", validators.bedrock, _converse),
    "generateContent": Protocol("contents", validators.gemini, _gemini),
}
