"""Requests as the shim makes them, from a conversation in the API's form."""

import itertools
import os
from pathlib import Path

_ids = itertools.count(1)


def output(name="report", lines=200):
    return "\n".join(f"{name} line {number} has nothing of note in it" for number in range(lines))


def text(words):
    return {"type": "text", "text": words}


THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


def exchange(*contents, tool="Bash", arguments=None, before=(), after=()):
    """A reply with one call for each of `contents`, and the message with their results."""
    ids = [f"toolu_{next(_ids)}" for _ in contents]
    uses = [{"type": "tool_use", "id": each, "name": tool, "input": arguments or {"command": each}} for each in ids]
    results = [{"type": "tool_result", "tool_use_id": each, "content": one} for each, one in zip(ids, contents)]
    return [{"role": "assistant", "content": [*before, *uses]}, {"role": "user", "content": [*results, *after]}]


def conversation(*exchanges, bulk=4):
    """`exchanges` first, then enough to remove, then enough to pin."""
    filler = [exchange(output(f"bulk{n}")) for n in range(bulk)] + [exchange("fine") for _ in range(3)]
    return [{"role": "user", "content": [text("Mend the build.")]}, *itertools.chain(*exchanges, *filler)]


def folder(session="session", project="project"):
    """A session's archive, in the test's scratch home."""
    return Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", project, session, "jevcompact")


def request(api, context=None, event=None, continued_by="claude-opus-5-6", **options):
    """The event has one message for each block, and shows nothing that is attached to a result."""
    messages = []
    for message in api:
        has_results = message["content"][0]["type"] == "tool_result"
        for block in message["content"]:
            if block["type"] == "tool_result" or not has_results:
                messages.append({"role": message["role"], "text": "", "toolUses": [], **_fields(block)})
                messages[-1]["handle"] = f"row{len(messages)}"
    event = {"trigger": "manual", "messages": messages, **(event or {})}
    options = {"scorer": "local", "compactAtPercent": 60, **options}
    host = {"event": event, "api": api, "model": continued_by, "context": context or {}}
    return {**host, "folder": str(folder()), "options": options}


def rebuilt_results(reply):
    """The texts of the results that an answer changed."""
    rebuilt = [message for message in reply["messages"] if isinstance(message, dict)]
    return [result["text"] for message in rebuilt for result in message["toolResults"]]


def _fields(block):
    if block["type"] == "tool_use":
        return {"toolUses": [{"tool_use_id": block["id"], "tool": block["name"], "input": block["input"]}]}
    if block["type"] == "tool_result":
        content = block["content"]
        shown = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        shown = shown.partition("\n\n<system-reminder>")[0]
        return {"toolResults": [{"tool_use_id": block["tool_use_id"], "text": shown, "isError": False}]}
    return {"text": block.get("text", "")}
