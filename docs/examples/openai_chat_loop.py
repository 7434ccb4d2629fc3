"""An OpenAI Chat Completions agent loop under a token limit."""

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


def run(client, model, task, token_limit=100_000):
    """`client` is an `openai.OpenAI`. A model that always reasons, such as gpt-6.1-sol, needs the Responses API."""
    archive = {}  # it lasts as long as the history does; if you store that, use a FolderArchive
    functions = {"read_file": lambda path: Path(path).read_text(), "recall": partial(recall, archive)}

    def send(messages):
        # GPT-5.6 and later refuse tools here unless reasoning is off. For a model that cannot reason, leave it out.
        response = client.chat.completions.create(model=model, messages=messages, tools=TOOLS, reasoning_effort="none")
        choice = response.choices[0]
        if choice.message.refusal or choice.finish_reason not in ("stop", "tool_calls"):
            raise RuntimeError(f"The reply is unfinished: {choice.message.refusal or choice.finish_reason}")
        return choice.message, response.usage

    def ask(messages, prompt):
        message, _ = send([*messages, {"role": "user", "content": prompt}])
        return None if message.tool_calls else message.content

    compactor = Compactor(token_limit, archive=archive, advisor=ask, summarizer=ask)
    history, usage = [{"role": "user", "content": task}], None
    while True:
        try:
            history = compactor(history, usage.prompt_tokens if usage else None)
        except CeilingOutOfReach as error:
            history = error.result.messages  # over the limit, but the model's window may have room
        message, usage = send(history)
        if not message.tool_calls:
            return message.content
        history.append(message)
        for call in message.tool_calls:
            history.append({"role": "tool", "tool_call_id": call.id, "content": result_of(call.function, functions)})


def result_of(call, functions):
    try:
        return functions[call.name](**json.loads(call.arguments))
    except Exception as error:  # the model can mend its call
        return f"Error: {error!r}"
