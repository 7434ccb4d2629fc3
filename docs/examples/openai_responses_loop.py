"""An OpenAI Responses agent loop under a ceiling, which keeps its full history."""

import json
from functools import partial
from pathlib import Path

from jevcompact import RECALL_TOOL, Compactor, recall

READ_FILE = {
    "type": "function",
    "name": "read_file",
    "description": "Return a file's text.",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}
RECALL = {
    "type": "function",
    "name": RECALL_TOOL["name"],
    "description": RECALL_TOOL["description"],
    "parameters": RECALL_TOOL["input_schema"],
    "strict": False,  # a strict schema has no optional arguments
}


def run(client, model, task, token_limit=100_000):
    """`client` is an `openai.OpenAI`. The history is kept here, because one that the server keeps cannot be edited."""
    archive = {}
    functions = {"read_file": lambda path: Path(path).read_text(), RECALL["name"]: partial(recall, archive)}
    compactor = Compactor(token_limit, archive=archive)
    history = [{"role": "user", "content": task}]
    while True:
        response = client.responses.create(
            model=model,
            tools=[READ_FILE, RECALL],
            input=compactor(history),
            store=False,
            include=["reasoning.encrypted_content"],
        )
        history += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        for call in calls:
            text = functions[call.name](**json.loads(call.arguments))
            history.append({"type": "function_call_output", "call_id": call.call_id, "output": text})
