"""An OpenAI Chat Completions agent loop under a ceiling, which falls back to a summary."""

import json
from functools import partial
from pathlib import Path

from jevcompact import RECALL_TOOL, CeilingOutOfReach, Compactor, recall

READ_FILE = {
    "name": "read_file",
    "description": "Return a file's text.",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}
RECALL = {
    "name": RECALL_TOOL["name"],
    "description": RECALL_TOOL["description"],
    "parameters": RECALL_TOOL["input_schema"],
}
TOOLS = [{"type": "function", "function": READ_FILE}, {"type": "function", "function": RECALL}]
SUMMARISE = "Summarise the work so far, to go on from. Give the recall reference of any output that may be needed."


def run(client, model, task, token_limit=100_000):
    """`client` is an `openai.OpenAI`."""
    archive = {}
    functions = {"read_file": lambda path: Path(path).read_text(), RECALL["name"]: partial(recall, archive)}

    def reply_to(messages, **options):
        return client.chat.completions.create(model=model, tools=TOOLS, messages=messages, **options).choices[0].message

    compactor = Compactor(token_limit, archive=archive)
    history = [{"role": "user", "content": task}]
    while True:
        try:
            history = compactor(history)
        except CeilingOutOfReach as error:
            summary = reply_to([*error.result.messages, {"role": "user", "content": SUMMARISE}], tool_choice="none")
            history = [{"role": "user", "content": f"{task}\n\nThe work so far:\n{summary.content}"}]
        message = reply_to(history)
        history.append(message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            text = functions[call.function.name](**json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": text})
