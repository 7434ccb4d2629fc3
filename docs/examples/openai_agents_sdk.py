"""An OpenAI Agents SDK agent under a ceiling."""

import asyncio
import json
from collections import defaultdict
from pathlib import Path

from agents import Agent, FunctionTool, RunConfig, Runner, function_tool
from agents.run import ModelInputData

from jevcompact import RECALL_TOOL, Compactor, recall


@function_tool
def read_file(path: str) -> str:
    """Return a file's text."""
    return Path(path).read_text()


def run(model, task, token_limit=100_000):
    """`model` is a model's name, or an `agents.Model`."""
    archive = {}
    # An agent that is used as a tool inherits the filter, and has a conversation of its own.
    compactors = defaultdict(lambda: Compactor(token_limit, archive=archive))

    async def compact(data):
        items = await asyncio.to_thread(compactors[data.agent.name], data.model_data.input)
        return ModelInputData(input=items, instructions=data.model_data.instructions)

    async def call_recall(context, arguments):
        return recall(archive, **json.loads(arguments))

    recall_tool = FunctionTool(
        RECALL_TOOL["name"],
        RECALL_TOOL["description"],
        RECALL_TOOL["input_schema"],
        call_recall,
        strict_json_schema=False,  # a strict schema has no optional arguments
    )
    agent = Agent(name="Reader", model=model, tools=[read_file, recall_tool])
    config = RunConfig(call_model_input_filter=compact)
    return Runner.run_sync(agent, task, run_config=config, max_turns=200).final_output
