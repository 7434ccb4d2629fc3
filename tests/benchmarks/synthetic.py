"""Sessions of any length and format, in which an agent reads the standard library. Nothing is fitted on them."""

import json
import random
import sysconfig
from pathlib import Path

MODULES = sorted(path for path in Path(sysconfig.get_path("stdlib")).glob("*.py") if path.stat().st_size > 20_000)


def steps(count, result_lines=60):
    """Yield (id, narration, tool, arguments, result)."""
    chance = random.Random(count)
    sources = {path.name: path.read_text(encoding="utf-8").split("\n") for path in MODULES}
    for number in range(count):
        name = chance.choice(list(sources))
        start = chance.randrange(len(sources[name]) - 5 * result_lines)
        lines = list(enumerate(sources[name][start : start + chance.randint(10, 3 * result_lines)], start + 1))
        path, call_id = f"lib/{name}", f"call_{number}"
        if number % 4 == 2:
            old = "\n".join(line for _, line in lines[:6])
            yield (
                call_id,
                f"Changing {name}.",
                "Edit",
                {"file_path": path, "old_string": old, "new_string": old + "\n"},
                "Done.",
            )
        elif number % 4 == 3:
            found = "\n".join(f"{path}:{at}:{line}" for at, line in lines[::3])
            yield call_id, "", "Bash", {"command": f"grep -rn self {path}"}, found
        else:
            text = "\n".join(f"{at:6}\t{line}" for at, line in lines)
            yield call_id, "", "Read", {"file_path": path, "offset": start}, text


def plain(call_id, text, tool, arguments, result):
    yield {"role": "assistant", "text": text, "toolUses": [{"tool_use_id": call_id, "tool": tool, "input": arguments}]}
    yield {"role": "user", "text": "", "toolUses": [], "toolResults": [{"tool_use_id": call_id, "text": result}]}


def openai_chat(call_id, text, tool, arguments, result):
    call = {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    yield {"role": "assistant", "content": text or None, "tool_calls": [call]}
    yield {"role": "tool", "tool_call_id": call_id, "content": result}


def anthropic(call_id, text, tool, arguments, result):
    use = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
    yield {"role": "assistant", "content": [{"type": "text", "text": text}, use] if text else [use]}
    yield {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": result}]}


def openai_responses(call_id, text, tool, arguments, result):
    if text:
        yield {"role": "assistant", "content": text}
    yield {"type": "function_call", "call_id": call_id, "name": tool, "arguments": json.dumps(arguments)}
    yield {"type": "function_call_output", "call_id": call_id, "output": result}


def langchain(call_id, text, tool, arguments, result):
    yield {"type": "ai", "content": text, "tool_calls": [{"id": call_id, "name": tool, "args": arguments}]}
    yield {"type": "tool", "tool_call_id": call_id, "content": result}


PROMPT = "Tidy the error handling in lib/."
WRITERS = {
    "plain": (plain, {"role": "user", "text": PROMPT, "toolUses": []}),
    "openai-chat": (openai_chat, {"role": "user", "content": PROMPT}),
    "anthropic": (anthropic, {"role": "user", "content": PROMPT}),
    "openai-responses": (openai_responses, {"role": "user", "content": PROMPT}),
    "langchain": (langchain, {"type": "human", "content": PROMPT}),
}
FORMATS = (*WRITERS, "claude-code", "codex")


def session(format, calls):
    if format == "codex":
        return [{"type": "response_item", "payload": item} for item in session("openai-responses", calls)]
    if format == "claude-code":
        return [
            {"parentUuid": f"u{at - 1}" if at else None, "type": message["role"], "message": message, "uuid": f"u{at}"}
            for at, message in enumerate(session("anthropic", calls))
        ]
    write, prompt = WRITERS[format]
    return [prompt, *(item for step in steps(calls) for item in write(*step))]
