"""A Strands agent under a ceiling."""

from pathlib import Path
from typing import Optional

from strands import Agent, tool
from strands.hooks import BeforeModelCallEvent

from jevcompact import RECALL_TOOL, Compactor, recall


@tool
def read_file(path: str) -> str:
    """Return a file's text."""
    return Path(path).read_text()


def run(model, task, token_limit=100_000):
    """`model` is a Bedrock model's id, or a `strands.models.Model`."""
    archive = {}
    compactor = Compactor(token_limit, archive=archive)

    # A hook, because a context strategy's errors are only logged, and the request goes out over the ceiling.
    def compact(event: BeforeModelCallEvent):
        event.agent.messages[:] = compactor(event.agent.messages)

    @tool(
        name=RECALL_TOOL["name"],
        description=RECALL_TOOL["description"],
        inputSchema={"json": RECALL_TOOL["input_schema"]},
    )
    def recall_tool(ref: str, find: Optional[str] = None, start: int = 1):
        return recall(archive, ref, find, start)

    # `context_manager=False` turns off the default sliding window, which discards old messages.
    agent = Agent(model, tools=[read_file, recall_tool], hooks=[compact], context_manager=False)
    return str(agent(task)).strip()
