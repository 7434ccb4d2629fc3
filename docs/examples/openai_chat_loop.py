"""An OpenAI Chat Completions agent loop whose history stays under a ceiling."""

import json
from pathlib import Path

from jevcompact import compact_to_budget

READ_FILE = {
    "type": "function",
    "function": {
        "name": "read_file",
        "description": "Return a file's text.",
        "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
    },
}


def run(client, model, task, token_limit=100_000):
    """`client` is an `openai.OpenAI`."""
    history = [{"role": "user", "content": task}]
    while True:
        history = compact_to_budget(history, token_limit=token_limit).messages
        message = client.chat.completions.create(model=model, tools=[READ_FILE], messages=history).choices[0].message
        history.append(message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            text = Path(json.loads(call.function.arguments)["path"]).read_text()
            history.append({"role": "tool", "tool_call_id": call.id, "content": text})
