"""OpenAI Responses: a flat list of messages, reasoning, calls and outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.edits import Patch
from ..core.model import Entry, Use
from .arguments import is_indirect, kept_arguments, read_encoded_use, read_free_text_use, read_use
from .base import REMOVED, Format
from .computer_use import read_computer_use, read_screenshot
from .content import read_content, read_result_message, signature_of, weigh, with_text
from .exchanges import drop_together, relate_messages
from .records import LIST, fields_of, get, get_list, get_text, kind_of, need, updated
from .thinking import judge_thinking
from .turns import forbid_dropping, forget_replaced_history, number_turns, same_side

# Calls to the tools that OpenAI defines and the client runs: the tool's name, and the field that holds its arguments.
_BUILT_IN_CALLS = {
    "shell_call": ("shell", "action"),
    "local_shell_call": ("local_shell", "action"),
    "apply_patch_call": ("apply_patch", "operation"),
}
_CALLS = frozenset({"function_call", "custom_tool_call", "computer_call", *_BUILT_IN_CALLS})
_OUTPUTS = frozenset(f"{call}_output" for call in _CALLS)
_CHAT_ID = "__fake_id__"  # of the items that the Agents SDK makes of a Chat reply
_DISTINCTIVE_ENDINGS = ("_call", "_output", "reasoning", "_reference", "compaction")


class OpenAIResponses(Format):
    name = "openai-responses"

    def claims(self, item: Any) -> bool:
        kind = kind_of(item)
        if kind in ("tool_call", "tool_output"):  # common in other formats, and not OpenAI's
            return False
        return kind.startswith("mcp_") or kind.endswith(_DISTINCTIVE_ENDINGS)

    def read(self, item: Any) -> Entry:
        kind = kind_of(item)
        if kind in ("", "message"):
            return read_content(need(item, "role", str), get(item, "content"))
        if kind in _CALLS:
            return Entry("assistant", uses=[_read_call(kind, item)])
        if kind in _OUTPUTS and (entry := _read_output(kind, item)):
            return entry
        entry = Entry("user" if kind.endswith(("_output", "_response", "_result", "agent_message")) else "assistant")
        weigh(entry, item)
        if kind == "reasoning":
            _judge_reasoning(entry, item)
        return entry

    def relate(self, items: Sequence[Any], entries: list[Entry]) -> None:
        # The compact endpoint returns the user's messages ahead of its summary, so those may still be read.
        forget_replaced_history(entries, keep=lambda entry: entry.role == "user" and bool(entry.text))
        number_turns(entries, same_side)
        for reply in _reasoned_replies(items, entries):
            if not reply[0].is_needed_later and all(entry.uses or entry.thinking_blocks for entry in reply):
                drop_together([use for entry in reply for use in entry.uses])
                continue
            for previous, entry in zip(reply, reply[1:]):  # the reasoning stays, and so must what follows it
                if previous.thinking_blocks or previous is reply[0]:
                    forbid_dropping(entry.uses)
        if any(get(item, "id") == _CHAT_ID for item in items):  # so they will be sent as Chat messages
            relate_messages(entries, same_side)

    def patch(self, item: Any, patch: Patch) -> Any:
        edit = (patch.uses or patch.outputs)[0]
        if edit.drop:
            return REMOVED
        if patch.uses:
            return updated(item, arguments=kept_arguments(get(item, "arguments"), edit))
        if kind_of(item) == "shell_call_output":
            return updated(item, output=_shell_outputs_with(get(item, "output"), edit.text))
        return updated(item, output=with_text(get(item, "output"), edit.text, "input_text"))

    def user_message(self, text: str, like: Any) -> Any:
        return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        return self.unless_empty(item)  # reasoning is an item of its own


def _judge_reasoning(entry: Entry, item: Any) -> None:
    """The Agents SDK holds Claude's thinking as a reasoning item."""
    origin = get(item, "provider_data")
    model, blocks = get_text(origin, "model"), get_list(origin, "thinking_blocks")
    if blocks or "claude" in model.lower():
        judge_thinking(entry, model, signature_of(blocks[0]) if blocks else get(item, "encrypted_content"))


def _read_call(kind: str, item: Any) -> Use:
    if kind == "computer_call":
        return read_computer_use(0, item)
    call_id = need(item, "call_id", str)
    if kind == "function_call":
        use = read_encoded_use(0, call_id, need(item, "name", str), get(item, "arguments"), "arguments")
    elif kind == "custom_tool_call":
        use = read_free_text_use(0, call_id, need(item, "name", str), need(item, "input", str))
    else:
        tool, key = _BUILT_IN_CALLS[kind]
        arguments = {name: value for name, value in fields_of(get(item, key)).items() if value is not None}
        use = read_use(0, call_id, tool, arguments, key)
        use.may_remove_arguments = False  # the API requires them
    runs_on_the_server = kind_of(get(item, "environment")) not in ("", "local")
    use.may_edit = not runs_on_the_server and not is_indirect(item)
    use.signed = bool(get(get(item, "provider_data"), "thought_signature"))  # Gemini's, through the Agents SDK
    return use


def _read_output(kind: str, item: Any) -> Entry | None:
    """The result in an output item, or None if it names no call."""
    id_key = "id" if kind == "local_shell_call_output" and not get(item, "call_id") else "call_id"
    if get(item, id_key) is None:
        return None
    if kind == "computer_call_output":
        return read_screenshot(need(item, "call_id", str), get(item, "output"))
    content, failed = get(item, "output"), get(item, "status") == "failed"
    if kind == "shell_call_output":
        commands = need(item, "output", LIST)
        content, failed = _shell_text(commands), any(map(_failure_of, commands))
    entry = read_result_message(need(item, id_key, str), content, "output")
    entry.outputs[0].is_error = failed
    if kind == "shell_call_output" and not get(item, "output"):  # so there is nowhere to put a note
        entry.outputs[0].may_edit = False
    return entry


def _shell_text(commands: Sequence[Any]) -> str:
    """What the commands printed. Unless that is all on the first one's stdout, a heading names each stream."""
    sections = []
    for number, command in enumerate(commands, 1):
        for stream in ("stdout", "stderr"):
            if text := need(command, stream, str, f"output[{number - 1}].", ""):
                sections.append((f"# command {number}, {stream}{_failure_of(command)}", text))
    if len(sections) == 1 and get_text(commands[0], "stdout"):
        return get_text(commands[0], "stdout")
    return "\n".join(f"{heading}\n{text}" for heading, text in sections)


def _failure_of(command: Any) -> str:
    outcome = get(command, "outcome")
    if kind_of(outcome) == "timeout":
        return ", timed out"
    return f", exit code {get(outcome, 'exit_code')}" if get(outcome, "exit_code") else ""


def _shell_outputs_with(commands: Sequence[Any], text: str) -> list[Any]:
    """Each command keeps its outcome, and the first one's stdout takes the text."""
    first, *others = commands
    return [updated(first, stdout=text, stderr=""), *(updated(each, stdout="", stderr="") for each in others)]


def _may_be_a_parallel_call(item: Any) -> bool:
    """Only an item with the server's id needs its reasoning, and a reply has one computer call at most."""
    return kind_of(item) in _CALLS - {"computer_call"} and get(item, "id") not in (None, _CHAT_ID)


def _reasoned_replies(items: Sequence[Any], entries: Sequence[Entry]) -> list[list[Entry]]:
    """Each reasoning item with the model output after it, which needs it."""
    replies: list[list[Entry]] = []
    reply: list[Entry] = []
    for item, entry in zip(items, entries):
        if entry.role != "assistant":
            if entry.role and not entry.outputs:
                reply = []
        elif reply and reply[-1].turn == entry.turn:
            reply.append(entry)
        elif entry.thinking_blocks or kind_of(item) == "item_reference":  # which may stand for reasoning
            reply = [entry]
            replies.append(reply)
        elif reply and _may_be_a_parallel_call(item):
            reply[0].is_needed_later = True  # a loop that puts each output after its call splits a reply
        else:
            reply = []
    return replies
