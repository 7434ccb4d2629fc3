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
from collections.abc import Iterable, Iterator
from typing import Any

from ..core.lines import line_starts
from ..core.model import ToolCall
from ..core.notes import CUT, GAP, REF, Remains
from ..core.text import flatten, one_line, plural, to_json

_END_OF_CALL = "--- end of the call (jevcompact archive, version 2) ---\n"
_END_OF_LIST = "--- end of the list (jevcompact archive, version 2) ---\n"
_LIST_LINE_CHARS = 100


def call_entry(call: ToolCall) -> str:
    parts = [call.output.text, "\n", _end_of_result(call)]
    for name, value in call.input.items():
        parts += _argument(name, value)
    return "".join([*parts, _END_OF_CALL])


def first_lines(call: ToolCall) -> dict[str, int]:
    """The number, in the call's entry, of each argument's first line."""
    numbers = {}
    lines = len(line_starts(f"{call.output.text}\n{_end_of_result(call)}"))
    for name, value in call.input.items():
        numbers[name] = lines + 2  # past the argument's heading
        lines += len(line_starts("".join(_argument(name, value))))
    return numbers


def holds(entry: str, call: ToolCall, remains: Remains) -> bool:
    """Whether an entry holds all that a compacted call still shows, so that more of it can be removed safely."""
    if not entry.endswith(_END_OF_CALL):
        return False
    if not all("".join(_argument(name, value)) in entry for name, value in call.input.items()):
        return False
    excerpts = [remains.result, *(quote for _, quote in remains.quotes)]
    return all(excerpt in entry or _is_excerpt_of(entry, excerpt) for excerpt in excerpts)


def list_line(ref: str, call: ToolCall) -> str:
    return f"{ref} {one_line(f'{call.tool} {call.use.input_json}', _LIST_LINE_CHARS)}"


def earlier_list_line(ref: str, calls: int) -> str:
    return f"{ref} a list of {plural(calls, 'call')} that went earlier"


def list_entry(lines: Iterable[str]) -> str:
    return "\n".join(["These calls were removed from the conversation. Each has its own ref.", *lines, _END_OF_LIST])


def listed_refs(entry: str) -> list[str]:
    """The references that a list of dropped calls names. A call's entry names none."""
    return re.findall(rf"(?m)^{REF}(?= )", entry) if entry.endswith(_END_OF_LIST) else []


def _end_of_result(call: ToolCall) -> str:
    line = f"--- end of the {'error' if call.is_error else 'result'} of {one_line(call.tool, _LIST_LINE_CHARS)}"
    if call.output.images:
        line += f"; its {plural(call.output.images, 'image')} could not be saved"
    return f"{line} ---\n"


def _argument(name: object, value: Any) -> Iterator[str]:
    yield from (f"--- argument {name} ---\n", flatten(value), "\n")
    if isinstance(value, (dict, list, tuple)):  # flattening made it readable, but lost its keys
        yield from (f"--- argument {name}, as JSON ---\n", to_json(value), "\n")


def _is_excerpt_of(entry: str, excerpt: str) -> bool:
    position = 0
    for line in re.sub(GAP, "", excerpt).split("\n"):
        position = entry.find(line.strip(CUT), position)
        if position < 0:
            return False
    return True
