"""A Google GenAI agent loop under a ceiling."""

from functools import partial
from pathlib import Path

from google.genai import types

from jevcompact import RECALL_TOOL, Compactor, recall

READ_FILE = types.FunctionDeclaration(
    name="read_file",
    description="Return a file's text.",
    parameters_json_schema={"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
RECALL = types.FunctionDeclaration(
    name=RECALL_TOOL["name"],
    description=RECALL_TOOL["description"],
    parameters_json_schema=RECALL_TOOL["input_schema"],
)
CONFIG = types.GenerateContentConfig(tools=[types.Tool(function_declarations=[READ_FILE, RECALL])])


def run(client, model, task, token_limit=100_000):
    """`client` is a `genai.Client`. Automatic function calling has no hook between requests, so the loop is ours."""
    archive = {}
    functions = {"read_file": lambda path: Path(path).read_text(), RECALL.name: partial(recall, archive)}
    compactor = Compactor(token_limit, archive=archive)
    history = [types.UserContent(task)]
    while True:
        history = compactor(history)
        response = client.models.generate_content(model=model, contents=history, config=CONFIG)
        history.append(response.candidates[0].content)
        if not response.function_calls:
            return response.text
        results = []
        for call in response.function_calls:
            output = functions[call.name](**call.args)
            result = types.FunctionResponse(id=call.id, name=call.name, response={"output": output})
            results.append(types.Part(function_response=result))
        history.append(types.Content(role="user", parts=results))
