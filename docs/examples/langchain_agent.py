"""A LangChain agent whose history stays under a ceiling."""

from pathlib import Path

from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain.messages import RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from jevcompact import compact_to_budget


def read_file(path: str) -> str:
    """Return a file's text."""
    return Path(path).read_text()


def run(model, task, token_limit=100_000):
    """`model` is a chat model, such as a `ChatAnthropic` or a `ChatOpenAI`."""

    @before_model
    def compact_history(state, runtime):
        messages = compact_to_budget(state["messages"], token_limit=token_limit).messages
        # LangGraph merges by message id, so a shorter list alone would delete nothing.
        return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *messages]}

    agent = create_agent(model, tools=[read_file], middleware=[compact_history])
    return agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"][-1].text
