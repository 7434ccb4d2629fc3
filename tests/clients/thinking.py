"""What Anthropic's API demands of the thinking in a request, as its docs describe it."""

import hashlib
import json

BINDING_MODEL = "claude-opus-5-6"  # Claude Code's default
OLDER_MODEL = "claude-sonnet-4-5"


def signature(request, end):
    """Of thinking that follows `end` messages: it covers the tools and those messages, apart from their thinking."""
    covered = [request.get("tools")]
    for message in request["messages"][:end]:
        for block in _blocks(message):
            if block["type"] != "thinking":
                covered.append({name: value for name, value in block.items() if name != "cache_control"})
    return hashlib.sha512(json.dumps(covered, sort_keys=True).encode()).hexdigest()


def thinking_fault(request):
    """The message of the 400 that this request would get, or None."""
    messages = request["messages"]
    for index, message in enumerate(messages):
        if message["role"] == "assistant" and _blocks(message)[-1]["type"] == "thinking":
            return f"messages.{index}: The final block in an assistant message cannot be `thinking`."
    if request["model"] == BINDING_MODEL:
        return _stale_thinking(request)
    return _missing_thinking(messages)


def _stale_thinking(request):
    for index, message in enumerate(request["messages"]):
        for at, block in enumerate(_blocks(message)):
            if block["type"] == "thinking" and block["signature"] != signature(request, index):
                return (
                    f"messages.{index}.content.{at}: Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation."
                )
    return None


def _missing_thinking(messages):
    """A model that has thought in this conversation wants the open round to start with its thinking."""
    has_thought, opener = False, None
    for message in messages:
        kinds = [block["type"] for block in _blocks(message)]
        has_thought |= "thinking" in kinds
        if message["role"] == "user" and "tool_result" not in kinds:
            opener = None
        elif message["role"] == "assistant":
            opener = opener or kinds[0]
    if has_thought and opener not in (None, "thinking"):
        return "A final `assistant` message must start with a thinking block."
    return None


def _blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
