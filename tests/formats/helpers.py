"""Short ways to force one action on every call."""

from jevcompact import CompactOptions, ScriptedAsker, compact, compact_to_budget
from jevcompact.core.notes import Note

LONG = "".join(f"line {number} of the listing\n" for number in range(100))
CUT = f"{LONG[:10]}\n{Note(len(LONG), shown=10).line()}"
IMAGE_NOTE = Note(0, shown=0, images=1).line()


def drop(messages, *call_ids, recent=0, **keywords):
    """Ask for the calls named, such as `t1`, to be dropped, or for all of them."""
    answers = {f"{question}_{call_id}": 0 for call_id in call_ids for question in ("call", "result")}
    options = CompactOptions(preserve_recent_messages=recent, truncate_head_chars=10)
    return compact(messages, ScriptedAsker(answers, default=1 if call_ids else 0), options, **keywords)


def truncate(messages, recent=0, **keywords):
    asker = ScriptedAsker({f"call_t{number}": 1 for number in range(1, 10)}, default=0)
    return compact(messages, asker, CompactOptions(preserve_recent_messages=recent, truncate_head_chars=10), **keywords)


def squeeze(messages, **keywords):
    """Room for each call, but not for a long argument."""
    return compact_to_budget(messages, keep=0.3, preserve_recent_messages=0, **keywords)


def reasons(result):
    return [decision.reason for decision in result.decisions]


def user(content="Fix the build."):
    return {"role": "user", "content": content}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def text(words="Looking."):
    return {"type": "text", "text": words}


def thinking(signature="s"):
    return {"type": "thinking", "thinking": "", "signature": signature}


def tool_use(call_id="a", **fields):
    return {"type": "tool_use", "id": call_id, "name": "read", "input": {"path": "a.py"}, **fields}


def tool_result(call_id="a", content=LONG, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}
