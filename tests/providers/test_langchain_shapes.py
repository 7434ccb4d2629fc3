"""LangChain reads back what we make of each way in which it writes messages as dicts."""

from functools import partial

import pytest
from langchain_core.load import dumpd, load
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
    messages_from_dict,
    messages_to_dict,
)

from tests.formats.helpers import LONG, drop, truncate


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (messages_to_dict, messages_from_dict),
        (lambda messages: [each.model_dump() for each in messages], convert_to_messages),
        (dumpd, partial(load, allowed_objects="messages")),
    ],
    ids=["messages_to_dict", "model_dump", "dumpd"],
)
@pytest.mark.parametrize("rule", [drop, truncate])
def test_langchain_reads_back_each_of_its_dict_shapes(write, read, rule):
    reply = AIMessage("Looking.", tool_calls=[{"name": "read_file", "args": {}, "id": "a"}])
    messages = [HumanMessage("Go."), reply, ToolMessage(LONG, tool_call_id="a", id="m3"), HumanMessage("Thanks.")]
    assert read(rule(write(messages)).messages) == rule(messages).messages != messages
