"""A loopback model that speaks five providers' protocols, and refuses what their validators refuse."""

import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from jevcompact import RECALL_TOOL
from tests.loopback import Loopback

from .protocols import PROTOCOLS, Call

FINAL_ANSWER = "All read."
_REFERENCE = re.compile(r"\[jevcompact[^\]]*?\b([0-9a-f]{8,})\b")


class Provider(Loopback):
    """Reads files, then recalls the oldest call that has a reference, and then answers in words.

    `reads` holds, for each reply, the arguments of its parallel `read_file` calls. A question that is put after the
    results, such as for advice or a summary, goes to `asides` and is answered with `aside_answer`.
    """

    def __init__(self):
        self.reads, self.histories, self.asides = [], [], []
        self.narration = "Reading on."
        self.aside_answer = "{}"
        self.recalled = False
        self._issued = []  # what the model has signed: the history as it last saw it, and its reply
        super().__init__(_Handler)

    def reply(self, path, body):
        protocol = PROTOCOLS[re.split("[/:]", urlsplit(path).path)[-1]]
        history, number = body[protocol.history_key], len(self.histories)
        complaints = protocol.validator(history, self._issued)
        if RECALL_TOOL["name"] not in json.dumps(body.get("tools") or body["toolConfig"]):
            complaints.append("the recall tool is not offered")
        if complaints:
            error = {"type": "invalid_request_error", "message": "; ".join(complaints)}
            return 400, {"type": "error", "error": error, "message": error["message"]}

        if _ends_in_a_question(history):
            self.asides.append(history)
            response, _ = protocol.write(number, self.aside_answer, [])
        else:
            self.histories.append(history)
            calls = self._next_calls(history, number)
            response, items = protocol.write(number, self._words(calls, number), calls)
            self._issued = history + items
        return 200, {"id": f"response_{number}", "model": body.get("model"), **response}

    def _next_calls(self, history, number):
        if self.reads:
            return [Call(f"call_{number}_{at}", "read_file", each) for at, each in enumerate(self.reads.pop(0))]
        reference = _REFERENCE.search(json.dumps(history))
        if reference and not self.recalled:
            self.recalled = True
            return [Call(f"call_{number}", RECALL_TOOL["name"], {"ref": reference[1]})]
        return []

    def _words(self, calls, number):
        if not calls:
            return FINAL_ANSWER
        return self.narration if number % 3 == 1 else ""


def _ends_in_a_question(history):
    return len(history) > 1 and history[-1].get("role") == "user" and isinstance(history[-1].get("content"), str)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.owner.reply(self.path, body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
