"""The text of an archive entry. It is plain, so that an agent with no `recall` tool can read or search the file.

A call's entry starts with its result, so that line 12 of the result is line 12 of the entry:

    3 failed, 41 passed
    --- end of the result of Bash ---
    --- argument command ---
    pytest -q
    --- end of the call (jevcompact archive, version 2) ---

A list of dropped calls has a line for each, which starts with its reference. The last line tells the two kinds apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ..core.lines import line_starts
from ..core.model import ToolCall
from ..core.notes import CUT, GAP, REF, Remains
from ..core.numbers import encode_as_spelled
from ..core.text import flatten, one_line, plural, to_json

_END_OF_CALL = "--- end of the call (jevcompact archive, version 2) ---\n"
_END_OF_LIST = "--- end of the list (jevcompact archive, version 2) ---\n"
_LIST_LINE_CHARS = 100


def call_entry(call: ToolCall) -> str:
    arguments = [_argument(name, value) for name, value in call.input.items()]
    return "".join([_result(call), *arguments, _END_OF_CALL])


def first_lines(call: ToolCall) -> dict[str, int]:
    """The number, in the call's entry, of each argument's first line."""
    numbers = {}
    lines = len(line_starts(_result(call)))
    for name, value in call.input.items():
        numbers[name] = lines + 2  # past the argument's heading
        lines += len(line_starts(_argument(name, value)))
    return numbers


def covers(entry: str, call: ToolCall, remains: Remains) -> bool:
    """Whether an entry holds all that a compacted call still shows, so that more of it can be removed safely."""
    if not entry.endswith(_END_OF_CALL):
        return False
    for name, value in call.input.items():
        if _argument(name, value) not in entry:
            return False
    excerpts = [remains.result] + [quote for _, quote in remains.quotes]
    return all(excerpt in entry or _is_excerpt_of(entry, excerpt) for excerpt in excerpts)


def list_line(ref: str, call: ToolCall) -> str:
    use = one_line(f"{call.tool} {call.use.input_json}", _LIST_LINE_CHARS)
    return f"{ref} {use}"


def earlier_list_line(ref: str, calls: int) -> str:
    return f"{ref} a list of {plural(calls, 'call')} that went earlier"


def list_entry(lines: Iterable[str]) -> str:
    return "\n".join(["These calls were removed from the conversation. Each has its own ref.", *lines, _END_OF_LIST])


def listed_refs(entry: str) -> list[str]:
    """The references that a list of dropped calls names. A call's entry names none."""
    if not entry.endswith(_END_OF_LIST):
        return []
    return re.findall(rf"(?m)^{REF}(?= )", entry)


def _result(call: ToolCall) -> str:
    kind = "error" if call.is_error else "result"
    ending = f"end of the {kind} of {one_line(call.tool, _LIST_LINE_CHARS)}"
    if call.output.images:
        ending += f"; its {plural(call.output.images, 'image')} could not be saved"
    return f"{call.output.text}\n--- {ending} ---\n"


def _argument(name: object, value: Any) -> str:
    text = f"--- argument {name} ---\n{flatten(value)}\n"
    if isinstance(value, (dict, list, tuple)):  # flattening made it readable, but lost its keys
        text += f"--- argument {name}, as JSON ---\n{encode_as_spelled(value, to_json)}\n"
    return text


def _is_excerpt_of(entry: str, excerpt: str) -> bool:
    """Whether the excerpt's lines stand in the entry, in order."""
    position = 0
    for line in re.sub(GAP, "", excerpt).split("\n"):
        position = entry.find(line.strip(CUT), position)
        if position < 0:
            return False
    return True
