"""A LangChain agent under a ceiling."""

from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain.messages import RemoveMessage
from langchain_core.tools import StructuredTool
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from jevcompact import RECALL_TOOL, Compactor, recall


def read_file(path: str) -> str:
    """Return a file's text."""
    return Path(path).read_text()


def build_agent(model, token_limit):
    """`model` is a chat model, such as a `ChatAnthropic` or a `ChatOpenAI`."""
    archive = {}
    compactor = Compactor(token_limit, archive=archive)

    @before_model
    def compact(state, runtime):
        messages = compactor(state["messages"])
        if messages == state["messages"]:
            return None  # every write of the state is saved in a checkpoint
        # LangGraph merges by message id, so a shorter list alone would delete nothing.
        return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *messages]}

    recall_tool = StructuredTool(
        name=RECALL_TOOL["name"],
        description=RECALL_TOOL["description"],
        args_schema=RECALL_TOOL["input_schema"],
        func=lambda **arguments: recall(archive, **arguments),
    )
    return create_agent(model, tools=[read_file, recall_tool], middleware=[compact])


def run(model, task, token_limit=100_000):
    state = build_agent(model, token_limit).invoke({"messages": [{"role": "user", "content": task}]})
    return state["messages"][-1].text
