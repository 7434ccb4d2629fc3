"""A Pydantic AI agent under a ceiling."""

from pathlib import Path

from pydantic_ai import Agent, Tool
from pydantic_ai.capabilities import ProcessHistory

from jevcompact import RECALL_TOOL, Compactor, recall


def read_file(path: str) -> str:
    """Return a file's text."""
    return Path(path).read_text()


def run(model, task, token_limit=100_000):
    """`model` is a model's name, or a `pydantic_ai.models.Model`."""
    archive = {}
    compactor = Compactor(token_limit, archive=archive)
    recall_tool = Tool.from_schema(
        lambda **arguments: recall(archive, **arguments),
        RECALL_TOOL["name"],
        RECALL_TOOL["description"],
        RECALL_TOOL["input_schema"],
    )
    agent = Agent(model, tools=[read_file, recall_tool], capabilities=[ProcessHistory(compactor)])
    return agent.run_sync(task).output
