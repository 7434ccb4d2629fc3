"""An Anthropic agent loop whose history stays under a ceiling."""

from pathlib import Path

from jevcompact import compact_to_budget

READ_FILE = {
    "name": "read_file",
    "description": "Return a file's text.",
    "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
}


def run(client, model, task, token_limit=100_000):
    """`client` is an `anthropic.Anthropic`."""
    history = [{"role": "user", "content": task}]
    while True:
        history = compact_to_budget(history, token_limit=token_limit).messages
        response = client.messages.create(model=model, max_tokens=4096, tools=[READ_FILE], messages=history)
        history.append({"role": "assistant", "content": response.content})
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": Path(block.input["path"]).read_text()}
            for block in response.content
            if block.type == "tool_use"
        ]
        if not results:
            return "".join(block.text for block in response.content if block.type == "text")
        history.append({"role": "user", "content": results})
