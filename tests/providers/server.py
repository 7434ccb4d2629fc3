"""A loopback model that speaks three providers' protocols, and refuses what their validators refuse."""

import json
from http.server import BaseHTTPRequestHandler

from tests.formats import validators
from tests.loopback import Loopback

FINAL_ANSWER = "All read."


class Provider(Loopback):
    """Replies with the next of `steps`, each a list of arguments for parallel `read_file` calls, and then in words."""

    def __init__(self):
        self.steps, self.histories, self.issued = [], [], []
        super().__init__(_Handler)

    def reply(self, path, body):
        key, validator, write = _PROTOCOLS[path.rpartition("/")[2]]
        history, number = body[key], len(self.histories)
        if complaints := validator(history, self.issued):
            return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": "; ".join(complaints)}}
        self.histories.append(history)
        calls = {f"call_{number}_{at}": each for at, each in enumerate(self.steps.pop(0) if self.steps else [])}
        said = FINAL_ANSWER if not calls else "Reading on." if number % 3 == 1 else ""
        response, items = write(number, said, calls)
        # What the model has signed: the history as it saw it, and its reply.
        self.issued = history + items
        return 200, {"id": f"response_{number}", "model": body["model"], **response}


def _anthropic(number, said, calls):
    content = [
        {"type": "thinking", "thinking": "Which file next?", "signature": f"signature {number}"},
        *([{"type": "text", "text": said}] if said else []),
        *({"type": "tool_use", "id": key, "name": "read_file", "input": each} for key, each in calls.items()),
    ]
    message = {"role": "assistant", "content": content}
    usage, stop_reason = {"input_tokens": 1, "output_tokens": 1}, "tool_use" if calls else "end_turn"
    return {**message, "type": "message", "stop_reason": stop_reason, "usage": usage}, [message]


def _chat(number, said, calls):
    message = {"role": "assistant", "content": said or None}
    if calls:
        message["tool_calls"] = [
            {"id": key, "type": "function", "function": {"name": "read_file", "arguments": json.dumps(each)}}
            for key, each in calls.items()
        ]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "created": 0, "choices": [choice]}, [message]


def _responses(number, said, calls):
    content = [{"type": "output_text", "text": said, "annotations": []}]
    output = [
        {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"sealed {number}"},
        *([{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}] if said else []),
        *(
            {
                "type": "function_call",
                "id": f"fc_{key}",
                "call_id": key,
                "name": "read_file",
                "arguments": json.dumps(each),
            }
            for key, each in calls.items()
        ),
    ]
    return {"object": "response", "created_at": 0, "status": "completed", "output": output}, output


_PROTOCOLS = {
    "messages": ("messages", validators.anthropic, _anthropic),
    "completions": ("messages", validators.openai_chat, _chat),
    "responses": ("input", validators.openai_responses, _responses),
}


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
