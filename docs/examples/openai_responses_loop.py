"""An OpenAI Responses agent loop under a token limit, which keeps its full history."""

import json
from functools import partial
from pathlib import Path

from jevcompact import RECALL_TOOL, CeilingOutOfReach, Compactor, recall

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
    archive = {}  # it lasts as long as the history does; if you store that, use a FolderArchive
    functions = {"read_file": lambda path: Path(path).read_text(), "recall": partial(recall, archive)}

    def send(items):
        response = client.responses.create(
            model=model, input=items, tools=[READ_FILE, RECALL], store=False, include=["reasoning.encrypted_content"]
        )
        parts = [part for item in response.output if item.type == "message" for part in item.content]
        refusal = " ".join(part.refusal for part in parts if part.type == "refusal")
        if refusal or response.status != "completed":
            raise RuntimeError(f"The reply is unfinished: {refusal or response.error or response.incomplete_details}")
        return response, [item for item in response.output if item.type == "function_call"]

    def ask(items, prompt):
        response, calls = send([*items, {"role": "user", "content": prompt}])
        return None if calls else response.output_text

    compactor = Compactor(token_limit, archive=archive, advisor=ask, summarizer=ask)
    history, input_tokens = [{"role": "user", "content": task}], None
    while True:
        try:
            view = compactor(history, input_tokens)
        except CeilingOutOfReach as error:
            view = error.result.messages  # over the limit, but the model's window may have room
        response, calls = send(view)
        if not calls:
            return response.output_text
        input_tokens = response.usage.input_tokens
        history += response.output
        for call in calls:
            history.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": result_of(call, functions)}
            )


def result_of(call, functions):
    try:
        return functions[call.name](**json.loads(call.arguments))
    except Exception as error:  # the model can mend its call
        return f"Error: {error!r}"
