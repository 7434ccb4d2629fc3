"""A scripted loopback model that speaks five providers' protocols, and refuses what their validators refuse."""

import json
import re
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from itertools import count
from urllib.parse import urlsplit

from tests.loopback import Loopback

from .protocols import PROTOCOLS, Call, Reply

FINAL_ANSWER = "All read."
ADVICE = '{"t999": [9, "words of advice"]}'
SUMMARY = "Some parts are read, in the words of a summary."
PROMPT = "Task:"  # how the user's words begin, which tells them from a request for advice or a summary


@dataclass(frozen=True)
class Turn:
    """A scripted reply. Each call is a tool's name and its arguments."""

    said: str = ""
    calls: list = field(default_factory=list)
    is_cut_off: bool = False
    is_refused: bool = False  # the request gets an error instead


@dataclass(frozen=True)
class Request:
    history: list
    settings: dict  # the rest of the body
    tokens: int  # as this provider counts them
    purpose: str  # "work", "advice" or "summary"


class Provider(Loopback):
    """Replies with the turns of `script`, and then with `FINAL_ANSWER`. A function there makes one from the history.

    A request for advice or a summary gets the next of `aside_script`, and after those the text in `answers`.
    """

    def __init__(self):
        self.script, self.aside_script = deque(), deque()
        self.answers = {"advice": ADVICE, "summary": SUMMARY}
        self.log, self.complaints = [], []
        self.chars_per_token = 4
        self.window = 200_000  # tokens
        self._numbers = count()
        self.issued = {}  # what the model has signed, by conversation: the history as it last saw it, and its reply
        super().__init__(_Handler)

    def requests(self, *purposes):
        return [request for request in self.log if request.purpose in purposes]

    @property
    def histories(self):
        return [request.history for request in self.requests("work")]

    def reply(self, protocol, body):
        tokens = len(re.sub(r"[\w+/=-]{1000,}", "", json.dumps(body))) // self.chars_per_token  # images aside
        history = body.pop(protocol.history_key)
        conversation = re.search(rf"{PROMPT}[\w ]*", json.dumps(history))[0]
        request = Request(history, body, tokens, _purpose(history))
        complaints = protocol.validator(history, self.issued.get(conversation, [])) + _about_settings(protocol, body)
        if complaints:
            self.complaints += complaints
            return 400, _error("; ".join(complaints))

        if tokens > self.window:
            return 400, _error("the request does not fit")
        turn = self._turn(request)
        if turn.is_refused:
            return 400, _error("refused by the script")
        self.log.append(request)
        number = next(self._numbers)
        calls = [Call(f"call_{number}_{at}", *call) for at, call in enumerate(turn.calls)]
        response, items = protocol.write(Reply(number, turn.said, calls, tokens, turn.is_cut_off))
        if request.purpose == "work":
            self.issued[conversation] = history + items
        return 200, {"id": f"resp_{number}", "model": body.get("model"), **response}

    def _turn(self, request):
        if request.purpose != "work":
            return self.aside_script.popleft() if self.aside_script else Turn(self.answers[request.purpose])
        turn = self.script.popleft() if self.script else Turn(FINAL_ANSWER)
        return turn(request.history) if callable(turn) else turn


def _purpose(history):
    content = history[-1].get("content") or history[-1].get("parts")
    if history[-1].get("role") != "user":
        return "work"
    words = content if isinstance(content, str) else content[-1].get("text")
    if not words or words.startswith(PROMPT):
        return "work"
    return "advice" if "JSON" in words else "summary"


def _about_settings(protocol, body):
    """Over Chat Completions GPT-6 takes tools only with reasoning off, and gpt-6.1-sol always reasons."""
    if protocol is not PROTOCOLS["completions"] or not body["model"].startswith("gpt-6") or not body.get("tools"):
        return []
    may_reason = body["model"] == "gpt-6.1-sol" or body.get("reasoning_effort") != "none"
    return ["function tools are not supported with reasoning"] if may_reason else []


def _error(message):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}, "message": message}


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        protocol = PROTOCOLS[re.split("[/:]", urlsplit(self.path).path)[-1]]
        is_stream = body.pop("stream", False)
        for key in ("stream_options", "prompt_cache_options"):  # they are no part of the prompt
            body.pop(key, None)
        status, reply = self.server.owner.reply(protocol, body)
        if is_stream and status == 200:
            media_type, text = "text/event-stream", "".join(map(_event, protocol.events(reply)))
        else:
            media_type, text = "application/json", json.dumps(reply)
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
