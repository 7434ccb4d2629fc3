"""What the user names in a prompt, such as a plan, a ticket or a record, and where that stands in the calls."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ..core.model import ToolCall
from .passages import Range

# What a model could not guess: a file's name, an id, or the number of a ticket.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*[A-Za-z0-9_]")
_UNLIKE_PROSE = re.compile(
    r"[_@]"  # render_row
    r"|\w\w\.[a-z]"  # plan.md
    r"|[a-z][A-Z]"  # renderRow
    r"|[A-Za-z]-?[0-9]|[0-9][A-Za-z]"  # ABC-12, or 3fa
    r"|^[0-9]{3}"  # 1017
)
_PROMPT_CHARS, _ARGUMENT_CHARS = 2000, 300  # that are searched
_MOST_PROMPTS = 3
_MOST_NAMES = 8  # a prompt with more is a pasted document or log, and points at nothing in particular
_MOST_MENTIONS = 6  # a name that is everywhere points nowhere
_RECORD_CHARS = 250  # on either side of a name, so that its record stays with it


def names_in(prompts: Sequence[str], goal: str) -> list[str]:
    """The names in the goal, in the first prompt, and in the newest few prompts that name anything."""
    newest = islice(filter(None, map(_names_in, reversed(prompts))), _MOST_PROMPTS)
    return sorted(_names_in(goal).union(*map(_names_in, prompts[:1]), *newest))


def _names_in(prompt: str) -> set[str]:
    names = set(filter(_UNLIKE_PROSE.search, _WORD.findall(prompt[:_PROMPT_CHARS])))
    return names if len(names) <= _MOST_NAMES else set()


def asked_for(names: Sequence[str], calls: Sequence[ToolCall]) -> set[str]:
    """The ids of the calls that have a name in their arguments."""
    found = set()
    for name in names:
        ids = [call.id for call in calls if name in call.use.input_json[:_ARGUMENT_CHARS]]
        if len(ids) <= _MOST_MENTIONS:
            found.update(ids)
    return found


def mentions(names: Sequence[str], calls: Sequence[ToolCall]) -> dict[str, list[Range]]:
    """The passages of each result that hold a name, by call id."""
    found = defaultdict(list)
    for name in names:
        places = list(islice(_places(name, calls), _MOST_MENTIONS + 1))
        if len(places) <= _MOST_MENTIONS:
            for call, position in places:
                end = min(position + len(name) + _RECORD_CHARS, call.result_chars)
                found[call.id].append((max(position - _RECORD_CHARS, 0), end))
    return found


def _places(name: str, calls: Sequence[ToolCall]) -> Iterator[tuple[ToolCall, int]]:
    """Where a name stands as a whole word."""
    for call in calls:
        text = call.output.text
        position = text.find(name)
        while position >= 0:
            end = position + len(name)
            if not re.search("[A-Za-z0-9_]", text[position - 1 : position] + text[end : end + 1]):
                yield call, position
            position = text.find(name, end)
