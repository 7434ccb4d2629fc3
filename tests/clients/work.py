"""Work for a scripted model to do, and ways to look at the requests that follow."""

import base64
import json
from pathlib import Path

from jevcompact.core.lists import references, split_list

from .models import calls, says

NOTE = "[jevcompact: "
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def source(name, lines=200):
    """About 13 kB: the client shows the model only a preview of much more."""
    return "".join(f"def {name}_step{n}(order): return settle(order, ledger, attempt={n})\n" for n in range(lines))


def new_file(folder, lines=200):
    name = f"module{len(list(folder.glob('module*')))}"
    path = folder / f"{name}.py"
    path.write_text(source(name, lines))
    return path


def read(folder):
    return calls("Read", file_path=str(new_file(folder)))


def read_image(folder):
    path = folder / f"picture{len(list(folder.glob('picture*')))}.png"
    path.write_bytes(base64.b64decode(PIXEL))
    return calls("Read", file_path=str(path))


def reads(folder, count):
    return [[read(folder)] for _ in range(count)]


def small_talk():
    """Enough to fill the pinned newest messages."""
    return [[says("Checking."), calls("Bash", command="echo fine")] for _ in range(3)]


def size(messages):
    return len(json.dumps(messages))


def blocks(messages, kind):
    contents = [message["content"] for message in messages if isinstance(message["content"], list)]
    return [block for content in contents for block in content if block["type"] == kind]


def result_of(messages, call):
    [result] = [block for block in blocks(messages, "tool_result") if block["tool_use_id"] == call["id"]]
    content = result["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def list_in(messages):
    """The one list of removed calls."""
    found = [split_list(result_of(messages, use))[1] for use in blocks(messages, "tool_use")]
    [call_list] = filter(None, found)
    return call_list


def all_calls(messages):
    """How many calls are there or are counted by the list."""
    return len(call_ids(messages)) + list_in(messages).count


def ref_of(messages, read):
    """The reference of a Read: in its note if it is still there, or else in its line of the list."""
    if read["id"] in call_ids(messages):
        return references(result_of(messages, read))[0]
    name = Path(read["input"]["file_path"]).name
    [line] = [line for line in list_in(messages).lines if name in line.text]
    return line.ref


def recalls(ref, **arguments):
    return calls("mcp__jevcompact__recall", ref=ref, **arguments)


def recalled(chat, ref, **arguments):
    """Has the model recall `ref` in a turn of its own. Returns what it gets."""
    call = recalls(ref, **arguments)
    return result_of(chat.say("Look it up.", [call]), call)


def delegates(prompt):
    return calls("Agent", description="Help", prompt=prompt, run_in_background=False)


def call_ids(messages):
    """Of the calls, each of which must have its result."""
    ids = sorted(block["id"] for block in blocks(messages, "tool_use"))
    assert ids == sorted(block["tool_use_id"] for block in blocks(messages, "tool_result"))
    return ids
