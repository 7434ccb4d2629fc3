"""A loopback stand-in for Jev. It enforces the documented limits, counting tokens in its own, stricter way."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from tests.loopback import Loopback

FIREWALL_PAGE = b"<!DOCTYPE html><title>Attention Required!</title>"


class Received(NamedTuple):
    path: str
    headers: dict
    raw: bytes
    port: int

    @property
    def body(self):
        return json.loads(self.raw)


def error(kind, message=None):
    return json.dumps({"detail": {"error_type": kind, **({"message": message} if message else {})}}).encode()


def count_tokens(value):
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    pieces = re.findall(r"[A-Za-z]+| {2,}|\S", text)
    return sum(-(-len(piece) // 4) if len(piece) > 8 and piece.isalpha() else 1 for piece in pieces)


class StandIn(Loopback):
    """`failures` is a queue of (status, body, headers), or of functions that are handed the request handler."""

    def __init__(self, answer=lambda name: 0.1, key=None, state_limit=32_000, request_limit=64_000, blocked=None):
        self.answer, self.key, self.blocked = answer, key, blocked
        self.state_limit, self.request_limit = state_limit, request_limit
        self.requests, self.failures = [], []
        self.closing = threading.Event()
        super().__init__(_Handler)
        self.server.handle_error = lambda *_: None  # clients hang up on purpose

    def __exit__(self, *_):
        self.closing.set()
        super().__exit__()

    def reply(self, request):
        if not request.path.partition("?")[0].endswith("/v1/systemone"):
            return 404, b'{"detail": "Not Found"}', {}
        if self.blocked and self.blocked.encode() in request.raw:
            return 403, FIREWALL_PAGE, {"Content-Type": "text/html", "cf-ray": "1"}
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return (401 if "authorization" in request.headers else 403), error("authentication_error"), {}
        body = request.body
        try:
            json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:
            return 400, error("api_usage_error", "invalid Unicode"), {}
        questions = body.get("questions")
        if set(body) != {"model", "state", "questions"} or not questions or body["state"] is None:
            return 422, json.dumps({"detail": [{"loc": ["body"], "msg": "bad shape", "input": body}]}).encode(), {}
        if len(questions) > 64:
            return 413, b'{"error": "at most 64 questions"}', {}
        state, sizes = count_tokens(body["state"]), [count_tokens(question) for question in questions.values()]
        if state + max(sizes) > self.state_limit or state + sum(sizes) > self.request_limit:
            return 400, error("max_tokens_exceeded"), {}
        answers = {name: {"type": "noul", "noul": self.answer(name)} for name in questions}
        usage = {"input_tokens": 270 + state + sum(sizes), "output_tokens": len(questions)}
        return 200, json.dumps({"model": "jev-1.14.0", "answers": answers, "usage": usage}).encode(), {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        standin = self.server.owner
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, self.rfile.read(int(headers["content-length"])), self.client_address[1])
        standin.requests.append(request)
        try:
            outcome = standin.failures.pop(0)
        except IndexError:
            outcome = standin.reply(request)
        if callable(outcome):
            self.close_connection = True
            outcome(self)
            return
        status, body, extra = outcome
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **extra}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
