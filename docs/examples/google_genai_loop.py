"""A Google GenAI agent loop under a token limit."""

from functools import partial
from pathlib import Path

from google.genai import types

from jevcompact import RECALL_TOOL, CeilingOutOfReach, Compactor, recall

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
    archive = {}  # it lasts as long as the history does; if you store that, use a FolderArchive
    functions = {"read_file": lambda path: Path(path).read_text(), "recall": partial(recall, archive)}

    def send(contents):
        response = client.models.generate_content(model=model, contents=contents, config=CONFIG)
        reason = response.candidates[0].finish_reason if response.candidates else response.prompt_feedback
        if reason != types.FinishReason.STOP:
            raise RuntimeError(f"The reply is unfinished: {reason}")
        return response

    def ask(contents, prompt):
        response = send([*contents, types.UserContent(prompt)])
        return None if response.function_calls else response.text

    compactor = Compactor(token_limit, archive=archive, advisor=ask, summarizer=ask)
    history, input_tokens = [types.UserContent(task)], None
    while True:
        try:
            history = compactor(history, input_tokens)
        except CeilingOutOfReach as error:
            history = error.result.messages  # over the limit, but the model's window may have room
        response = send(history)
        if not response.function_calls:
            return response.text
        input_tokens = response.usage_metadata.prompt_token_count
        results = [result_of(call, functions) for call in response.function_calls]
        history += [response.candidates[0].content, types.Content(role="user", parts=results)]


def result_of(call, functions):
    try:
        outcome = {"output": functions[call.name](**(call.args or {}))}
    except Exception as error:  # the model can mend its call
        outcome = {"error": repr(error)}
    return types.Part(function_response=types.FunctionResponse(id=call.id, name=call.name, response=outcome))
