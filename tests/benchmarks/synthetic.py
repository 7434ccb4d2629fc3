"""Sessions of any length and format, in which an agent reads the standard library. Nothing is fitted on them."""

import base64
import hashlib
import json
import random
import sysconfig
from pathlib import Path

from tests import builders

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


def bedrock(call_id, text, tool, arguments, result):
    use = {"toolUse": {"toolUseId": call_id, "name": tool, "input": arguments}}
    yield {"role": "assistant", "content": [{"text": text}, use] if text else [use]}
    yield {"role": "user", "content": [{"toolResult": {"toolUseId": call_id, "content": [{"text": result}]}}]}


def google_genai(call_id, text, tool, arguments, result):
    use = {"function_call": {"id": call_id, "name": tool, "args": arguments}}
    response = {"id": call_id, "name": tool, "response": {"output": result}}
    yield {"role": "model", "parts": [{"text": text}, use] if text else [use]}
    yield {"role": "user", "parts": [{"function_response": response}]}


def pydantic_ai(call_id, text, tool, arguments, result):
    call = {"tool_name": tool, "tool_call_id": call_id}
    use = {"part_kind": "tool-call", **call, "args": arguments}
    yield {"kind": "response", "parts": [{"part_kind": "text", "content": text}, use] if text else [use]}
    yield {"kind": "request", "parts": [{"part_kind": "tool-return", **call, "content": result}]}


PROMPT = "Tidy the error handling in lib/."
WRITERS = {
    "plain": (plain, {"role": "user", "text": PROMPT, "toolUses": []}),
    "openai-chat": (openai_chat, {"role": "user", "content": PROMPT}),
    "anthropic": (anthropic, {"role": "user", "content": PROMPT}),
    "openai-responses": (openai_responses, {"role": "user", "content": PROMPT}),
    "langchain": (langchain, {"type": "human", "content": PROMPT}),
    "bedrock": (bedrock, {"role": "user", "content": [{"text": PROMPT}]}),
    "google-genai": (google_genai, {"role": "user", "parts": [{"text": PROMPT}]}),
    "pydantic-ai": (pydantic_ai, {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": PROMPT}]}),
}
LOGS = ("claude-code", "codex")
FORMATS = (*WRITERS, *LOGS)


def session(format, calls, result_lines=60):
    if format == "codex":
        items = session("openai-responses", calls, result_lines)
        return [{"type": "response_item", "payload": item} for item in items]
    if format == "claude-code":
        return [
            {"parentUuid": f"u{at - 1}" if at else None, "type": message["role"], "message": message, "uuid": f"u{at}"}
            for at, message in enumerate(session("anthropic", calls, result_lines))
        ]
    write, prompt = WRITERS[format]
    return [prompt, *(item for step in steps(calls, result_lines) for item in write(*step))]


def as_file(format, items):
    text = "".join(f"{json.dumps(row)}\n" for row in items) if format in LOGS else json.dumps(items)
    return text.encode()


def _one_result(text):
    return builders.session(builders.step("Bash", {"command": "make"}, text))


def _records(count):
    return [{"id": number, "state": {"health": "ok"}} for number in range(count)]


def _hashes(count):
    return [hashlib.sha256(b"%d" % number).hexdigest() for number in range(count)]


def _parallel_calls(count):
    """One reply with all the calls, and one message with all their results."""
    pairs = [builders.step("Read", {"file_path": f"m{n}.py"}, builders.listing(20, n)) for n in range(count)]
    uses = [reply["toolUses"][0] for reply, _ in pairs]
    results = [answer["toolResults"][0] for _, answer in pairs]
    return [{"role": "assistant", "text": "", "toolUses": uses}, {"role": "user", "text": "", "toolResults": results}]


def _pinned_parallel_calls(count):
    """As many old calls as there are calls in the newest reply."""
    return builders.session(*builders.reads(count, 20)) + _parallel_calls(count)


# Each shape makes plain messages of about `size` bytes.
ODD_SHAPES = {
    "one long line": lambda size: _one_result("some words and a name_1, " * (size // 25)),
    "empty lines": lambda size: _one_result("\n" * (size // 2)),
    "nothing but spaces": lambda size: _one_result(" " * size),
    "JSON on one line": lambda size: _one_result(json.dumps(_records(size // 48))),
    "indented JSON": lambda size: _one_result(json.dumps(_records(size // 72), indent=1)),
    "lines of hashes": lambda size: _one_result("\n".join(_hashes(size // 66))),
    "base64": lambda size: _one_result(base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()),
    "one long argument": lambda size: builders.session(
        builders.step("Write", {"file_path": "a.py", "content": builders.listing(size // 56)}, "Done.")
    ),
    "one command, repeated": lambda size: builders.session(
        *(builders.step("Bash", {"command": "make"}, builders.listing(20)) for _ in range(size // 1250))
    ),
    "parallel calls": lambda size: builders.session(_parallel_calls(size // 1200)),
    "pinned parallel calls": lambda size: _pinned_parallel_calls(size // 2500),
}
