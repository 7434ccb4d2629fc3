"""A story written in each format.

Fields that no format knows mark each item (`x_item`), the API message that it is part of (`x_turn`), each copy of a
call (`x_use`) and each result (`x_result`), so that tests can follow them without a reader for every format.
"""

import json
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Callable, NamedTuple

from jevcompact import Message, ToolResult, ToolUse

from . import validators
from .stories import SAID

PIXEL = "iVBORw0KGgo="


@dataclass(frozen=True)
class MarkedUse(ToolUse):
    x_use: int = 0


@dataclass(frozen=True)
class MarkedResult(ToolResult):
    x_result: int = 0


@dataclass(frozen=True)
class MarkedMessage(Message):
    x_item: int = 0
    x_turn: int = 0


def _uses(step):
    return [call for call in step.calls if call.input is not None]


def _results(step):
    return [call for call in step.calls if call.result is not None]


def _text(text, kind="text"):
    return [{"type": kind, "text": text}] if text else []


def _marked(write):
    """Number the items. Unless a writer says otherwise, each is a message."""
    return lambda story: [{"x_turn": at, **item, "x_item": at} for at, item in enumerate(write(story))]


def _with_results_joined(write):
    """For a format with a message for each result: those of one reply are one turn."""

    def joined(story):
        items = write(story)
        for previous, item in zip(items, items[1:]):
            if all("x_result" in each.get("kwargs", each.get("data", each)) for each in (previous, item)):
                item["x_turn"] = previous["x_turn"]
        return items

    return joined


@_marked
def plain(story):
    for step in story:
        if step.prompt:
            yield {"role": "user", "text": step.prompt, "toolUses": []}
        uses = [{"tool_use_id": c.id, "tool": c.tool, "input": c.input, "x_use": c.serial} for c in _uses(step)]
        if step.oddity == "split":
            uses = [{**use, "text": call.result} for use, call in zip(uses, _uses(step))]
        yield {"role": "assistant", "text": step.text, "toolUses": uses}
        results = [
            {"tool_use_id": c.id, "text": c.result, "isError": c.is_error, "x_result": c.serial} for c in _results(step)
        ]
        if results:
            text = f"{SAID} beside results" if step.oddity == "interleaved" else ""
            yield {"role": "user", "text": text, "toolUses": [], "toolResults": results}


def dataclasses(story):
    return [
        MarkedMessage(
            each["role"],
            each["text"],
            tuple(MarkedUse(**use) for use in each["toolUses"]),
            [MarkedResult(*result.values()) for result in each.get("toolResults", ())],
            each["x_item"],
            each["x_turn"],
        )
        for each in plain(story)
    ]


def _chat_call(call):
    function = {"name": call.tool, "arguments": json.dumps(call.input)}
    return {"id": call.id, "type": "function", "function": function, "x_use": call.serial}


@_with_results_joined
@_marked
def openai_chat(story):
    yield {"role": "system", "content": f"{SAID} by the system"}
    for number, step in enumerate(story):
        if step.prompt:
            yield {"role": "user", "content": step.prompt}
        message = {"role": "assistant", "content": step.text or None}
        if calls := [_chat_call(call) for call in _uses(step)]:
            message["tool_calls"] = calls
        if step.thinking and calls and number % 2:
            calls[0]["extra_content"] = {"google": {"thought_signature": f"signature {number}"}}
        elif step.thinking and step.oddity in ("split", "system"):  # from Claude, through LiteLLM
            message["thinking_blocks"] = [{"type": "thinking", "thinking": "hm", "signature": f"signature {number}"}]
        elif step.thinking:
            message["reasoning_content"] = f"thought {number}"
        yield message
        for call in _results(step):
            content = _text(call.result) if call.extra and call.result else call.result
            yield {"role": "tool", "tool_call_id": call.id, "content": content, "x_result": call.serial}


def _anthropic_reply(number, step):
    def thought(name):
        signature = f"signature {number} {name}"
        if number % 3 == 2:
            return {"type": "redacted_thinking", "data": signature}
        return {"type": "thinking", "thinking": "hm " * number, "signature": signature}

    blocks = [thought("first")] if step.thinking else []
    if step.oddity == "server tool":
        blocks.append({"type": "server_tool_use", "id": f"s{number}", "name": "web_search", "input": {"query": "q"}})
        blocks.append({"type": "web_search_tool_result", "tool_use_id": f"s{number}", "content": []})
    blocks += _text(step.text)
    uses = [{"type": "tool_use", "id": c.id, "name": c.tool, "input": c.input, "x_use": c.serial} for c in _uses(step)]
    if uses and step.oddity == "late thinking":
        uses.insert(-1, thought("second"))
    return blocks + uses


def _anthropic_content(call):
    if not call.extra:
        return call.result or "failed" * call.is_error
    media_type = "image/png" if call.extra == "image" else "application/pdf"
    source = {"type": "base64", "media_type": media_type, "data": PIXEL}
    return [*_text(call.result), {"type": call.extra, "source": source}]


def _anthropic_result(call):
    block = {"type": "tool_result", "tool_use_id": call.id, "content": _anthropic_content(call)}
    return {**block, "is_error": call.is_error, "x_result": call.serial}


@_marked
def anthropic(story):
    for number, step in enumerate(story):
        if step.prompt:
            yield {"role": "user", "content": step.prompt}
        if step.oddity == "system":
            yield {"role": "system", "content": f"{SAID} by the system"}
        blocks = _anthropic_reply(number, step)
        for content in [[block] for block in blocks] if step.oddity == "split" else [blocks]:
            yield {"role": "assistant", "content": content}
        if results := [_anthropic_result(call) for call in _results(step)]:
            beside = _text(f"{SAID} beside results" if step.oddity == "interleaved" else "")
            yield {"role": "user", "content": results + beside}


def _responses_call(call):
    item = {"id": f"fc_{call.serial}", "call_id": call.id, "name": call.tool, "x_use": call.serial}
    if call.tool == "Edit":
        return {"type": "custom_tool_call", **item, "input": call.input["new_string"]}
    return {"type": "function_call", **item, "arguments": json.dumps(call.input)}


def _responses_output(call):
    parts = {"image": {"type": "input_image", "image_url": PIXEL}, "document": {"type": "input_file", "file_id": "f"}}
    output = [*_text(call.result, "input_text"), parts[call.extra]] if call.extra else call.result
    kind = "custom_tool_call_output" if call.tool == "Edit" else "function_call_output"
    return {"type": kind, "call_id": call.id, "output": output, "x_result": call.serial}


def _reasoning(name):
    return {"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": f"sealed {name}"}


def _responses_items(story):
    yield {"role": "developer", "content": f"{SAID} by the system", "x_turn": -1}
    for number, step in enumerate(story):
        if step.prompt:
            yield {"type": "message", "role": "user", "content": _text(step.prompt, "input_text"), "x_turn": 2 * number}
        reply = [_reasoning(number)] if step.thinking else []
        if step.oddity == "server tool":
            reply.append({"type": "web_search_call", "id": f"ws_{number}", "status": "completed"})
        if step.text:
            content = _text(step.text, "output_text")
            reply.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
        reply += map(_responses_call, _uses(step))
        if _uses(step) and step.oddity == "late thinking":
            reply.insert(-1, _reasoning(f"{number}_late"))
        yield from ({**item, "x_turn": 2 * number + 1} for item in reply)
        yield from ({**_responses_output(call), "x_turn": 2 * number + 2} for call in _results(step))


openai_responses = _marked(_responses_items)


@_marked
def codex(story):
    yield {"type": "session_meta", "payload": {"id": "session"}, "x_turn": None}
    for item in _responses_items(story):
        turn = item.pop("x_turn")
        yield {"timestamp": "2026-01-01T00:00:00Z", "type": "response_item", "payload": item, "x_turn": turn}
        if "x_result" in item:
            yield {"type": "event_msg", "payload": {"type": "token_count"}, "x_turn": None}


def _langchain_messages(story):
    yield "system", {"content": f"{SAID} by the system"}
    for number, step in enumerate(story):
        if step.prompt:
            yield "human", {"content": step.prompt}
        uses = _uses(step)
        calls = [{"name": c.tool, "args": c.input, "id": c.id, "type": "tool_call", "x_use": c.serial} for c in uses]
        reply = {"content": _anthropic_reply(number, step), "tool_calls": calls, "additional_kwargs": {}}
        if step.oddity == "interleaved":  # from a Chat model
            reply.update(
                content=step.text, additional_kwargs={"tool_calls": list(map(_chat_call, uses))} if uses else {}
            )
        elif step.oddity == "system":  # from the Responses API
            reasoning = [_reasoning(number)] if step.thinking else []
            blocks = [_responses_call(call) for call in uses if call.tool != "Edit"]
            reply["content"] = reasoning + _text(step.text) + blocks
        elif step.oddity == "split":  # with calls whose arguments LangChain could not parse
            broken = [{**call, "args": "{broken", "type": "invalid_tool_call"} for call in calls]
            content = [block for block in reply["content"] if block["type"] != "tool_use"]
            reply.update(content=content, tool_calls=[], invalid_tool_calls=broken)
        yield "ai", reply
        for call in _results(step):
            result = {"content": _anthropic_content(call), "tool_call_id": call.id, "x_result": call.serial}
            yield "tool", {**result, "status": "error" if call.is_error else "success", "artifact": None}


def _langchain(shape, story):
    for at, (kind, fields) in enumerate(_langchain_messages(story)):
        fields = {**fields, "type": kind, "id": f"m{at}"}
        path = ["langchain", "schema", "messages", f"{'AI' if kind == 'ai' else kind.title()}Message"]
        yield {
            "flat": fields,
            "data": {"type": kind, "data": fields},
            "constructor": {"lc": 1, "type": "constructor", "id": path, "kwargs": fields},
        }[shape]


def _langchain_writer(shape):
    return _with_results_joined(_marked(partial(_langchain, shape)))


def _answering_tool(call):
    """Where there are no ids, only its name tells an orphan from the result of an unanswered call."""
    return "vanished" if call.input is None else call.tool


@_with_results_joined
@_marked
def ollama(story):
    for number, step in enumerate(story):
        if step.prompt:
            yield {"role": "user", "content": step.prompt}
        message = {"role": "assistant", "content": step.text}
        if calls := [{"function": {"name": c.tool, "arguments": c.input}, "x_use": c.serial} for c in _uses(step)]:
            message["tool_calls"] = calls
        yield {**message, "thinking": f"thought {number}"} if step.thinking else message
        for call in _results(step):
            yield {"role": "tool", "tool_name": _answering_tool(call), "content": call.result, "x_result": call.serial}


def _bedrock_block(block):
    """The Converse form of one of Anthropic's blocks."""
    kind = block["type"]
    if kind == "thinking":
        return {"reasoningContent": {"reasoningText": {"text": block["thinking"], "signature": block["signature"]}}}
    if kind == "redacted_thinking":
        return {"reasoningContent": {"redactedContent": block["data"]}}
    if kind in ("tool_use", "server_tool_use"):
        own = {"x_use": block["x_use"]} if kind == "tool_use" else {"type": kind}
        return {"toolUse": {"toolUseId": block["id"], "name": block["name"], "input": block["input"], **own}}
    if kind == "web_search_tool_result":
        return {"toolResult": {"toolUseId": block["tool_use_id"], "content": [], "type": kind}}
    return {"text": block["text"]}


def _bedrock_result(call):
    content = [{"text": call.result or "(nothing)"}]
    if call.extra:
        content.append({call.extra: {"format": "png" if call.extra == "image" else "pdf", "source": {"bytes": PIXEL}}})
    status = "error" if call.is_error else "success"
    return {"toolResult": {"toolUseId": call.id, "content": content, "status": status, "x_result": call.serial}}


@_marked
def bedrock(story):
    beside = {"interleaved": [{"text": f"{SAID} beside results"}], "system": [{"cachePoint": {"type": "default"}}]}
    for number, step in enumerate(story):
        if step.prompt:
            yield {"role": "user", "content": [{"text": step.prompt}]}
        yield {"role": "assistant", "content": list(map(_bedrock_block, _anthropic_reply(number, step)))}
        if results := list(map(_bedrock_result, _results(step))):
            yield {"role": "user", "content": results + beside.get(step.oddity, [])}


def _gemini_contents(story, rest):
    """The REST API's camel case without ids, or else the Python SDK's snake case with them."""

    def key(name):
        first, second = name.split("_")
        return first + second.title() if rest else name

    def named(call, name):
        return {"name": name} if rest else {"name": name, "id": call.id}

    for number, step in enumerate(story):
        if step.prompt:
            yield {"role": "user", "parts": [{"text": step.prompt}]}
        calls = [{key("function_call"): {**named(c, c.tool), "args": c.input, "x_use": c.serial}} for c in _uses(step)]
        parts = [{"text": f"thought {number}", "thought": True}] if step.thinking else []
        if step.thinking and calls:
            calls[0][key("thought_signature")] = f"signature {number}"
        if step.oddity == "server tool":
            parts.append({key("executable_code"): {"id": f"s{number}", "language": "PYTHON", "code": "pass"}})
        parts += [{"text": step.text}] if step.text else []
        for content in [[part] for part in parts + calls] if step.oddity == "split" else [parts + calls]:
            yield {"role": "model", "parts": content}
        results = []
        for call in _results(step):
            response = {"error" if call.is_error and call.result else "output": call.result}
            result = {**named(call, _answering_tool(call)), "response": response, "x_result": call.serial}
            if call.extra:
                media_type = "image/png" if call.extra == "image" else "application/pdf"
                result["parts"] = [{key("inline_data"): {key("mime_type"): media_type, "data": PIXEL}}]
            results.append({key("function_response"): result})
        if results:
            yield {"role": "user", "parts": results}


def _gemini(rest, story):
    for turn, (_, contents) in enumerate(groupby(_gemini_contents(story, rest), key=lambda content: content["role"])):
        yield from ({**content, "x_turn": turn} for content in contents)


def _pydantic_result(call):
    media_type = "image/png" if call.extra == "image" else "application/pdf"
    content = [call.result, {"kind": "binary", "data": PIXEL, "media_type": media_type}] if call.extra else call.result
    part = {"part_kind": "tool-return", "tool_name": call.tool, "tool_call_id": call.id, "content": content}
    return {**part, "outcome": "failed" if call.is_error else "success", "x_result": call.serial}


@_marked
def pydantic_ai(story):
    for number, step in enumerate(story):
        if step.prompt:
            system = [] if number else [{"part_kind": "system-prompt", "content": f"{SAID} by the system"}]
            yield {"kind": "request", "parts": [*system, {"part_kind": "user-prompt", "content": step.prompt}]}
        parts = []
        for block in _anthropic_reply(number, step):
            if block["type"] == "text":
                parts.append({"part_kind": "text", "content": block["text"]})
            elif block["type"] == "tool_use":
                args = json.dumps(block["input"]) if number % 2 else block["input"]
                call = {"tool_name": block["name"], "tool_call_id": block["id"], "args": args, "x_use": block["x_use"]}
                parts.append({"part_kind": "tool-call", **call})
            elif block["type"] == "server_tool_use":
                parts.append({"part_kind": "builtin-tool-call", "tool_name": "search", "tool_call_id": block["id"]})
            elif signature := block.get("signature", block.get("data")):
                parts.append(
                    {"part_kind": "thinking", "content": "", "signature": signature, "provider_name": "anthropic"}
                )
        yield {"kind": "response", "parts": parts}
        if results := list(map(_pydantic_result, _results(step))):
            beside = [{"part_kind": "user-prompt", "content": f"{SAID} beside results"}]
            yield {"kind": "request", "parts": results + beside * (step.oddity == "interleaved")}


def _claude_code_rows(story):
    for number, step in enumerate(story):
        if step.prompt:
            yield {"type": "user", "message": {"role": "user", "content": step.prompt}, "x_turn": 2 * number}
        reply = {"id": f"msg_{number}", "role": "assistant"}
        rows = [
            {"type": "assistant", "message": {**reply, "content": [block]}, "x_turn": 2 * number + 1}
            for block in _anthropic_reply(number, step)
        ]
        results = [
            {"type": "user", "message": {"role": "user", "content": [block]}, "x_turn": 2 * number + 2}
            for block in map(_anthropic_result, _results(step))
        ]
        if step.oddity == "interleaved" and len(_uses(step)) == len(results) > 1:
            rows.insert(-1, results.pop(0))
        if step.oddity == "split":  # the calls finish in another order
            results.reverse()
        if step.oddity == "system":
            rows.append({"type": "progress", "data": {"type": "hook_progress"}, "x_turn": None})
        yield from rows + results


@_marked
def claude_code(story):
    yield {"type": "file-history-snapshot", "snapshot": {}, "x_turn": None}
    parent, row_of_call = None, {}
    for at, row in enumerate(_claude_code_rows(story)):
        block = row["message"]["content"][0] if "message" in row else ""
        if "x_use" in block:
            row_of_call[block["x_use"]] = f"u{at}"
        elif "x_result" in block and block["x_result"] in row_of_call:
            parent = row_of_call[block["x_result"]]  # which makes the log a tree
        elif "x_result" in block:
            row_of_call.clear()  # an orphan has no call to be found by, so it stays on the chain
        yield {"parentUuid": parent, "uuid": f"u{at}", "sessionId": "session", "isSidechain": False, **row}
        parent = f"u{at}"
    yield {"type": "last-prompt", "leafUuid": parent, "x_turn": None}


class Writer(NamedTuple):
    write: Callable
    validator: Callable
    format: str


WRITERS = {
    "plain": Writer(plain, validators.plain, "plain"),
    "dataclasses": Writer(dataclasses, validators.plain, "plain"),
    "openai-chat": Writer(openai_chat, validators.openai_chat, "openai-chat"),
    "anthropic": Writer(anthropic, validators.anthropic, "anthropic"),
    "openai-responses": Writer(openai_responses, validators.openai_responses, "openai-responses"),
    **{
        f"langchain-{shape}": Writer(_langchain_writer(shape), validators.langchain, "langchain")
        for shape in ("flat", "data", "constructor")
    },
    "ollama": Writer(ollama, validators.ollama, "openai-chat"),
    "bedrock": Writer(bedrock, validators.bedrock, "bedrock"),
    "google-genai-rest": Writer(_marked(partial(_gemini, True)), validators.gemini, "google-genai"),
    "google-genai": Writer(_marked(partial(_gemini, False)), validators.gemini, "google-genai"),
    "pydantic-ai": Writer(pydantic_ai, validators.pydantic_ai, "pydantic-ai"),
    "claude-code": Writer(claude_code, validators.claude_code, "claude-code"),
    "codex": Writer(codex, validators.codex, "codex"),
}
