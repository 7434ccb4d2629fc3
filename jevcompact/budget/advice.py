"""Asking the agent's own model which passages of the old calls it still needs, and reading its reply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..core.errors import InvalidAdvice
from ..core.model import ToolCall
from ..core.options import check_text, is_number
from ..core.sizes import call_size
from ..core.text import clip, one_line
from .labels import labels_of

SURE = 9  # the highest chance

_MOST_CALLS = 400  # the prompt joins a context that is nearly full
_TOOL_CHARS, _LABEL_CHARS, _GOAL_CHARS = 40, 70, 2000
_MOST_OBJECTS = 100  # that are tried in a reply, since each try may read all of it
_MOST_QUOTES, _SHORTEST_QUOTE = 20, 3

# "{}" at the end of a line, alone or after a sentence, so that it is no part of code.
_NOTHING_IS_NEEDED = r"(?m)(?:^|(?<!\")[:.] )[ `]*\{\s*\}[ `.\r]*$"

_PROMPT = """\
Pause the work, and call no tool. To save space, the old tool calls below will be removed, except for what you choose: \
about {room:,} characters of them in all. All that was said stays, and so do the newest calls.{goal}

Think of your next 30 steps, and of your final answer. What in these calls will you need then that stands nowhere \
else? Look for: the task, plan or rules that you follow; code that you will edit, call or imitate; what you wrote; \
data, ids and paths; commands that worked; and how things turned out. The calls are in order, each with an id, its \
tool, its arguments and its size in characters.

{calls}

Reply with one JSON object only, of under 2,000 characters. For each call that you may need, the most important \
first, give its id and the chance that you will, from 1 (unlikely) to 9 (sure). That alone keeps the whole call. If \
you need only parts of a result, add those passages, and the rest of it goes. Give a passage as a few exact words \
from where it starts, then " ... ", then a few from where it ends; for a single line, give a few words from it. Keep \
rules that you follow whole if they fit, since you would fetch them again to check the gaps. Make passages generous, \
and give doubtful calls a low chance rather than leave them out: if you choose too much, the lowest chances go first. \
The form:
{{"tN": [9], "tM": [6, "## Rollout ... ship on Friday", "def render_row ... return row", "3 failed"]}}"""


@dataclass(frozen=True)
class Opinion:
    """What the model said of one call."""

    chance: float  # from 1 to 9
    quotes: Sequence[str]  # each points at a passage
    place: int  # how many opinions stand before it in the reply


Advice = dict[str, Opinion]  # by call id


def prompt_for(calls: Sequence[ToolCall], room: float, goal: str | None) -> str:
    """The question about these calls. If there are too many, the smallest are left out."""
    if not calls:
        return ""
    largest = {call.id for call in sorted(calls, key=call_size, reverse=True)[:_MOST_CALLS]}
    calls = [call for call in calls if call.id in largest]
    lines = []
    for call, label in zip(calls, labels_of(calls)):
        tool = one_line(call.tool.rpartition("__")[2], _TOOL_CHARS)
        lines.append(f"{call.id} {tool} {clip(label, _LABEL_CHARS)} ({call_size(call)})")
    goal = f" What matters now: {one_line(goal, _GOAL_CHARS)}" if goal else ""
    return _PROMPT.format(room=int(round(room, -2)), goal=goal, calls="\n".join(lines))


def parse(reply: str) -> Advice:
    """The last object in a reply that is about calls. Members that make no sense are ignored."""
    check_text("advice", reply)
    found = None
    for value in _objects_in(reply):
        if any(re.fullmatch("t[0-9]+", key) for key in value):
            found = value
    if found is None and re.search(_NOTHING_IS_NEEDED, reply):
        return {}
    if found is None:
        raise InvalidAdvice(f'the advice holds no JSON object such as {{"t3": [9]}}: {one_line(reply, 80)!r}')
    advice: Advice = {}
    for call_id, member in found.items():
        if (opinion := _opinion(member, place=len(advice))) is not None:
            advice[call_id] = opinion
    return advice


def _objects_in(reply: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in a text, inner ones too, in the order in which they start."""
    text = re.sub(r"(?<=[\]0-9]),\s*\}", "}", reply)  # models leave a comma after the last member
    decoder = json.JSONDecoder(strict=False)  # and copy tabs and line breaks as they are
    for start in islice(re.finditer(r'\{(?=\s*")', text), _MOST_OBJECTS):
        try:
            yield decoder.raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue


def _opinion(member: object, place: int) -> Opinion | None:
    """Read `[6, "first words ... last words"]`, or a chance alone."""
    parts: list[Any] = member if isinstance(member, list) and member else [member]
    chance, *others = parts
    if not is_number(chance, 1, SURE):
        return None
    quotes = [quote for quote in others if isinstance(quote, str) and len(quote.strip()) >= _SHORTEST_QUOTE]
    return Opinion(chance, quotes[:_MOST_QUOTES], place)
