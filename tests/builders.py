"""Small transcripts in the plain format."""

import itertools

from jevcompact import collect_tool_calls

_ids = itertools.count(1)


def say(role, text):
    return {"role": role, "text": text, "toolUses": []}


def step(tool, arguments, result, *, text="", error=False, call_id=None):
    """One call and its result, as two messages."""
    call_id = call_id or f"use_{next(_ids)}"
    return [
        {**say("assistant", text), "toolUses": [{"tool_use_id": call_id, "tool": tool, "input": arguments}]},
        {**say("user", ""), "toolResults": [{"tool_use_id": call_id, "text": result, "isError": error}]},
    ]


def session(*steps, prompt="Fix the build."):
    """A prompt, the steps, and enough talk after them that none is pinned."""
    talk = [say("assistant", "Done so far."), say("user", "Go on.")] * 3
    return [say("user", prompt), *(message for each in steps for message in each), *talk]


def listing(lines, seed=0):
    """A numbered source file, with a name of its own on each line."""
    return "\n".join(f"{n:6}\tvalue_{seed}_{n} = compute({n}, limit) + offset" for n in range(1, lines + 1))


def reads(count, lines=60):
    return [step("Read", {"file_path": f"src/m{n}.py"}, listing(lines, n)) for n in range(count)]


def results_of(messages):
    return [call.output.text for call in collect_tool_calls(messages)]
