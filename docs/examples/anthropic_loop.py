"""An Anthropic agent loop under a ceiling, in which the model advises on what to keep."""

from functools import partial
from pathlib import Path

from jevcompact import RECALL_TOOL, Compactor, recall

READ_FILE = {
    "name": "read_file",
    "description": "Return a file's text.",
    "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def run(client, model, task, token_limit=100_000):
    """`client` is an `anthropic.Anthropic`."""
    archive = {}
    functions = {"read_file": lambda path: Path(path).read_text(), RECALL_TOOL["name"]: partial(recall, archive)}
    send = partial(
        client.messages.create,
        model=model,
        max_tokens=4096,
        tools=[READ_FILE, RECALL_TOOL],
        cache_control={"type": "ephemeral"},
    )

    def advisor(messages, prompt):
        # With the same model and tools as any other request, the history is read from the prompt cache.
        return text_of(send(messages=[*messages, {"role": "user", "content": prompt}]))

    compactor = Compactor(token_limit, archive=archive, advisor=advisor)
    history = [{"role": "user", "content": task}]
    while True:
        history = compactor(history)
        response = send(messages=history)
        history.append({"role": "assistant", "content": response.content})
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": functions[block.name](**block.input)}
            for block in response.content
            if block.type == "tool_use"
        ]
        if not results:
            return text_of(response)
        history.append({"role": "user", "content": results})


def text_of(response):
    return "".join(block.text for block in response.content if block.type == "text")
