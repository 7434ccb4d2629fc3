"""An Anthropic agent loop under a token limit."""

from functools import partial
from pathlib import Path

from jevcompact import RECALL_TOOL, CeilingOutOfReach, Compactor, recall

READ_FILE = {
    "name": "read_file",
    "description": "Return a file's text.",
    "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def run(client, model, task, token_limit=100_000):
    """`client` is an `anthropic.Anthropic`."""
    archive = {}  # it lasts as long as the history does; if you store that, use a FolderArchive
    functions = {"read_file": lambda path: Path(path).read_text(), "recall": partial(recall, archive)}

    def send(messages):
        # Thinking counts towards max_tokens, and the SDK allows this many only in a stream.
        options = {"max_tokens": 32_000, "tools": [READ_FILE, RECALL_TOOL], "cache_control": {"type": "ephemeral"}}
        with client.messages.stream(model=model, messages=messages, **options) as stream:
            response = stream.get_final_message()
        if response.stop_reason not in ("end_turn", "tool_use"):
            raise RuntimeError(f"The reply is unfinished: {response.stop_reason}")
        return response

    def ask(messages, prompt):
        # Text straight after tool results can get an empty reply, so a turn of the model's comes first.
        pause = {"role": "assistant", "content": "I am pausing the work here."}
        response = send([*messages, pause, {"role": "user", "content": prompt}])
        return text_of(response) if response.stop_reason == "end_turn" else None

    compactor = Compactor(token_limit, archive=archive, advisor=ask, summarizer=ask)
    history, input_tokens = [{"role": "user", "content": task}], None
    while True:
        try:
            history = compactor(history, input_tokens)
        except CeilingOutOfReach as error:
            history = error.result.messages  # over the limit, but the model's window may have room
        response = send(history)
        if response.stop_reason == "end_turn":
            return text_of(response)
        usage = response.usage
        input_tokens = usage.input_tokens + (usage.cache_read_input_tokens or 0)
        input_tokens += usage.cache_creation_input_tokens or 0
        results = [result_of(block, functions) for block in response.content if block.type == "tool_use"]
        history += [{"role": "assistant", "content": response.content}, {"role": "user", "content": results}]


def result_of(call, functions):
    result = {"type": "tool_result", "tool_use_id": call.id}
    try:
        return {**result, "content": functions[call.name](**call.input)}
    except Exception as error:  # the model can mend its call
        return {**result, "content": f"Error: {error!r}", "is_error": True}


def text_of(response):
    return "".join(block.text for block in response.content if block.type == "text")
