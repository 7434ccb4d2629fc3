"""An OpenAI Responses agent loop whose history stays under a ceiling."""

import json
from pathlib import Path

from jevcompact import compact_to_budget

READ_FILE = {
    "type": "function",
    "name": "read_file",
    "description": "Return a file's text.",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def run(client, model, task, token_limit=100_000):
    """`client` is an `openai.OpenAI`. The history is kept here, because one that the server keeps cannot be edited."""
    history = [{"role": "user", "content": task}]
    while True:
        history = compact_to_budget(history, token_limit=token_limit).messages
        response = client.responses.create(
            model=model, tools=[READ_FILE], input=history, store=False, include=["reasoning.encrypted_content"]
        )
        history += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        for call in calls:
            text = Path(json.loads(call.arguments)["path"]).read_text()
            history.append({"type": "function_call_output", "call_id": call.call_id, "output": text})
