"""A format that we do not know is an error, and one that is left out of a copy is not known."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jevcompact
from jevcompact import InvalidTranscript, compact_to_budget

from .helpers import LONG, assistant, text, thinking, user
from .stories import plain_story
from .writers import WRITERS

CHAT_CALL = {"role": "assistant", "tool_calls": [{"type": "function", "function": {"name": "read", "arguments": {}}}]}
FOREIGN = {
    "pi": [user(), assistant({"type": "toolCall", "id": "a"}), {"role": "toolResult", "content": LONG}],
    "AI SDK": [user(), assistant({"type": "tool-call"}), {"role": "tool", "content": [{"type": "tool-result"}]}],
    "AI SDK 4 UI": [user(), {"role": "assistant", "content": "", "toolInvocations": [{"result": LONG}]}],
    "AI SDK 5 UI": [{"role": "user", "parts": [text()]}, {"role": "assistant", "parts": [{"type": "tool-read"}]}],
    "AI SDK 5 UI, no calls": [{"role": "user", "parts": [text()]}],
    "calls as text": [user(), assistant(text("<call>read</call>")), {"role": "tool", "content": LONG}],
    "ShareGPT": [{"from": "human", "value": "Go."}, {"from": "observation", "value": LONG}],
    "AutoGen": [{"type": "SystemMessage", "content": "Be brief."}, {"type": "UserMessage", "content": "Go."}],
    "camel-case Responses": [user(), {"type": "function_call", "callId": "a", "name": "read"}],
    "an event log": [{"type": "tool_call", "tool": "read"}, {"type": "tool_output", "output": LONG}],
    "another agent's log": [{"sessionId": "s"}, {"type": "user", "sessionId": "s", "content": "Go."}],
    "pairs": [("user", "Go.")],
}


@pytest.mark.parametrize("name", FOREIGN)
def test_the_error_says_so_and_lists_the_formats(name):
    with pytest.raises(InvalidTranscript, match=r"message \d: .*formats are anthropic, bedrock, ") as raised:
        compact_to_budget(FOREIGN[name])
    assert "role is missing" not in str(raised.value)


@pytest.mark.parametrize(
    "messages",
    [
        [{"type": "function_call", "id": "a", "name": "read"}, {"type": "function_result", "call_id": "a"}],
        [user([{"text": "Go."}]), {"role": "tool", "content": [{"tool_call_result": {"result": LONG}}]}],
        [{"role": "user", "texts": ["Go."]}, CHAT_CALL, {"role": "tool", "tool_call_results": [LONG]}],
        [user(), CHAT_CALL, {"role": "tool-response", "content": [text(LONG)]}],
    ],
    ids=["Gemini Interactions", "Haystack's dicts", "Haystack's objects", "smolagents"],
)
def test_a_format_that_resembles_one_of_ours_is_not_blamed_on_it(messages):
    with pytest.raises(InvalidTranscript, match="this format is not supported"):
        compact_to_budget(messages)


def test_naming_a_format_does_not_silence_it():
    with pytest.raises(InvalidTranscript, match=r"message 1: this format is not supported: .*'toolCall'"):
        compact_to_budget(FOREIGN["pi"], format="anthropic")


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": "Hello.", "tool_calls": None, "function_call": None},
        {"role": "assistant", "content": "Hello.", "tool_calls": []},
        {"role": "system", "content": "Be brief.", "tools": [{"name": "read"}]},
        {"role": "exit", "content": "Submitted"},
        assistant(thinking(), text()),
        assistant({"type": "server_tool_use", "id": "s"}, {"type": "web_search_tool_result", "tool_use_id": "s"}),
    ],
)
def test_a_conversation_without_calls_is_no_error(message):
    assert compact_to_budget([user(), message]).messages == [user(), message]


TRY_EACH = """
import json, sys, jevcompact
print(sorted(name for name in sys.modules if name.endswith(("bedrock", "anthropic"))))
for messages in json.load(sys.stdin):
    try:
        print(jevcompact.compact_to_budget(messages).changed)
    except jevcompact.InvalidTranscript as error:
        print(error)
"""


def test_formats_load_on_demand_and_may_be_deleted(tmp_path):
    unused = ["plain.py", "anthropic.py", "openai_*.py", "langchain.py", "pydantic_ai.py", "google_genai.py"]
    ignore = shutil.ignore_patterns("__pycache__", "codex.py", "claude_code*.py", *unused)
    shutil.copytree(Path(jevcompact.__file__).parent, tmp_path / "jevcompact", ignore=ignore)
    transcripts = [WRITERS["bedrock"].write(plain_story()), [user()], WRITERS["anthropic"].write(plain_story())]
    command = [sys.executable, "-S", "-c", TRY_EACH]
    printed = subprocess.check_output(command, input=json.dumps(transcripts), cwd=tmp_path, text=True).splitlines()
    assert printed[:3] == ["[]", "True", "False"]
    assert printed[3].endswith("The formats are bedrock")


@pytest.mark.parametrize(
    "call",
    [
        [CHAT_CALL, {"role": "ipython", "content": "A result."}],
        [CHAT_CALL, {"role": "observation", "content": "A result."}],
        [{**CHAT_CALL, "tool_responses": [{"name": "read", "response": "A result."}]}],
        [{"type": "ai", "content": ""}, {"type": "function", "name": "read", "content": "A result."}],
    ],
)
def test_results_in_an_unknown_form_are_an_error_even_if_the_calls_are_known(call):
    with pytest.raises(InvalidTranscript, match="this format is not supported: the result"):
        compact_to_budget([user(), *call])
