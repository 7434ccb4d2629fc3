"""Scripted models on the loopback interface: Anthropic Messages for Claude Code, OpenAI Responses for Codex."""

import itertools
import json
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.loopback import Loopback

from .thinking import signature, thinking_fault

SUMMARY = "A summary that the model wrote."
ADVICE_SIGN = "Reply with one JSON object"  # words that only a request for advice has
_ids = itertools.count(1)


def says(text):
    return {"type": "text", "text": text}


def thinks(text):
    return {"type": "thinking", "thinking": text, "signature": f"signed:{text}"}


def calls(tool, **arguments):
    return {"type": "tool_use", "id": f"toolu_{next(_ids):04}", "name": tool, "input": arguments}


class Refusal(Exception):
    """Makes the server answer 400, with this message."""


class Model(Loopback):
    """Plays `script`, a reply a request, and then says "Done.". A reply is a list of blocks, or makes one."""

    def __init__(self):
        self.script, self.requests, self.summaries = deque(), [], []
        super().__init__(_Handler)

    def reply(self, request, wants_summary, script):
        (self.summaries if wants_summary else self.requests).append(request)
        if wants_summary:
            return [says(f"<summary>{SUMMARY}</summary>")]
        reply = script.popleft() if script else [says("Done.")]
        return reply() if callable(reply) else reply


class Messages(Model):
    """`subagents` holds a script for each prompt that a subagent is given.

    A request for advice is outside the scripts: `advise` makes the reply's text from the prompt, or raises `Refusal`.
    Thinking is checked as Anthropic's docs say, and `refusals` has each request's fault.
    """

    path = "/v1/messages"

    def __init__(self):
        super().__init__()
        self.subagents, self.advice_requests, self.refusals = {}, [], []
        self.advise = lambda prompt: "{}"

    def blocks(self, request):
        prompts = [message for message in request["messages"] if message["role"] == "user"]
        newest = _last_text(prompts[-1])
        if ADVICE_SIGN in newest:
            self.advice_requests.append(request)
            return [says(self.advise(newest))]
        script = self.script
        for prompt, own_script in self.subagents.items():
            if prompt in json.dumps(prompts[0]):
                script = own_script
        return self.reply(request, "<summary>" in json.dumps(prompts[-1]), script)

    def events(self, request):
        if fault := thinking_fault(request):
            self.refusals.append(fault)
            raise Refusal(fault)
        blocks = self.blocks(request)
        usage = {"input_tokens": _tokens(request), "output_tokens": 1}
        message = {"id": f"msg_{next(_ids)}", "role": "assistant", "model": request["model"], "usage": usage}
        yield {"type": "message_start", "message": {"type": "message", "content": [], **message}}
        stop_reason = "end_turn"
        for index, block in enumerate(blocks):
            if block["type"] == "thinking":
                block = {**block, "signature": signature(request, len(request["messages"]))}
            empty, deltas = _streamed(block)
            yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
            stop_reason = "tool_use" if block["type"] == "tool_use" else stop_reason
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
        yield {"type": "message_stop"}


class Responses(Model):
    path = "/v1/responses"

    def events(self, request):
        blocks = self.reply(request, "CHECKPOINT COMPACTION" in json.dumps(request["input"][-1]), self.script)
        response, tokens = {"id": f"resp_{next(_ids)}"}, _tokens(request)
        yield {"type": "response.created", "response": response}
        yield from ({"type": "response.output_item.done", "item": _as_item(block)} for block in blocks)
        usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _last_text(message):
    content = message["content"]
    return content if isinstance(content, str) else content[-1].get("text", "")


def _tokens(request):
    return len(json.dumps(request)) // 4


def _streamed(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "tool_use":
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    return {"thinking": "", "signature": ""}, [
        {"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")
    ]


def _as_item(block):
    if block["type"] == "text":
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": block["text"]}]}
    if block["type"] == "tool_use":
        arguments = json.dumps(block["input"])
        return {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
    return {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": [], "encrypted_content": block["signature"]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != self.server.owner.path:
            self.send_error(404)
            return
        events = self.server.owner.events(request)
        try:
            first = next(events)
        except Refusal as refusal:
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": str(refusal)}}
            self.send_response(400)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(error).encode())
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in itertools.chain([first], events):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def handle(self):
        with suppress(ConnectionError):  # a client hangs up on a reply that it no longer waits for
            super().handle()

    def log_message(self, *_):
        pass
