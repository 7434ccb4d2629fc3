"""Asking the agent's own model which old calls it still needs, and reading its reply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..core.errors import InvalidAdvice
from ..core.model import ToolCall
from ..core.options import check_text, is_number
from ..core.sizes import call_size
from ..core.text import clip, flatten, one_line
from ..core.tokens import context_tokens
from .activity import Activity, command_of

_MOST_CALLS = 400  # the prompt joins a context that is nearly full
_LINE_TOKENS, _LINE_CHARS = 23, 90  # the most for each call
_TOOL_CHARS, _FILE_CHARS, _DETAIL_CHARS = 24, 40, 200  # the most of each part that goes into a call's line
_SEARCHED_CHARS = 1000  # of a command or a URL
_MOST_OBJECTS = 100  # that are tried in a reply, since each try may read all of it
_MOST_WORDS, _SHORTEST_WORD, _LONGEST_WORD = 5, 3, 200
_NAMING_KEYS = ("description", "subject", "title", "pattern", "query", "url")

# "{}" at the end of a line, alone or after a sentence, so that it is no part of code.
_NOTHING_IS_NEEDED = r"(?m)(?:^|(?<!\")[:.] )[ `]*\{\s*\}[ `.\r]*$"
# These say little about a call. The last two parts of a path or a URL tell it from others.
_LEADING_CD = r"^cd \S+ *(?:&&|;) *"
_START_OF_PATH = r"(?<![^\s'\"=])(?:[\w.~-]*/)+(?=[\w.-]+/[\w.-])"
_START_OF_URL = r"^https?://(?:.*/(?=[^/]+/[^/]+/?$))?"

_PROMPT = """\
Pause the work, and call no tool. To save space, the old tool calls below will be cut to about {share} of their size. \
All that was said stays, and so do the newest calls. Think of your next 30 steps: which of these calls hold something \
that you will need then and that stands nowhere else, such as a plan, code to edit or call, what you wrote, or data?

{calls}

Reply with one JSON object only. For each call that you may need, give its id and the chance from 1 to 9 that you \
will. Not all can stay, so rank them. For a long call, add up to five exact words or short phrases, each from a \
different passage that matters. Leave out the other calls. The form:
{{"tN": [9], "tM": [6, "a heading", "a_function_name"]}}"""


class Opinion(NamedTuple):
    chance: float  # from 1 to 9
    words: list[str]


Advice = dict[str, Opinion]  # by call id


def prompt_for(calls: Sequence[tuple[ToolCall, Activity]], share: float) -> str:
    """The question about the calls at stake. If there are too many to list, the smallest are left out."""
    if not calls:
        return ""
    by_size = sorted((call for call, _ in calls), key=call_size, reverse=True)
    listed = {call.id for call in by_size[:_MOST_CALLS]}
    lines = [_line(call, activity) for call, activity in calls if call.id in listed]
    return _PROMPT.format(share=f"{share:.0%}", calls="\n".join(lines))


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
    advice = {}
    for call_id, member in found.items():
        if (opinion := _opinion(member)) is not None:
            advice[call_id] = opinion
    return advice


def _objects_in(reply: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in a text, inner ones too, in the order in which they start."""
    text = re.sub(r",\s*\}", "}", reply)  # models leave a comma after the last member
    for start in islice(re.finditer(r'\{(?=\s*")', text), _MOST_OBJECTS):
        try:
            yield json.JSONDecoder().raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            continue


def _opinion(member: object) -> Opinion | None:
    """Read `[6, "a word"]`, or a chance alone."""
    parts: list[Any] = member if isinstance(member, list) and member else [member]
    chance, *words = parts
    if not is_number(chance, 1, 9):
        return None
    usable = [word for word in words if isinstance(word, str) and _SHORTEST_WORD <= len(word) <= _LONGEST_WORD]
    return Opinion(chance, usable[:_MOST_WORDS])


def _line(call: ToolCall, activity: Activity) -> str:
    """Enough for the model to find the call in its context."""
    tool = one_line(call.tool.rpartition("__")[2], _TOOL_CHARS)
    line = one_line(f"{call.id} {tool} {_subject(call, activity)}", _LINE_CHARS)
    while (tokens := context_tokens(line)) > _LINE_TOKENS:
        in_proportion = len(line) * _LINE_TOKENS // tokens + 1
        line = clip(line, min(in_proportion, len(line) - 1))
    return line


def _subject(call: ToolCall, activity: Activity) -> str:
    """What a call was about: its command, its file, or the argument that names it best."""
    if command := command_of(call.input):
        command = re.sub(_LEADING_CD, "", command[:_SEARCHED_CHARS])
        return re.sub(_START_OF_PATH, "", command)
    if activity.files and activity.kind in ("view", "edit"):
        last_parts = activity.files[0].split("/")[-2:]
        name = "/".join(last_parts)[-_FILE_CHARS:]
        details = []
        for value in call.input.values():
            if not isinstance(value, bool) and not flatten(value).endswith(name):
                details.append(value)
        return f"{name} {flatten(details)[:_DETAIL_CHARS]}"
    for key in _NAMING_KEYS:
        if isinstance(call.input.get(key), str):
            return re.sub(_START_OF_URL, "", call.input[key][:_SEARCHED_CHARS])
    return activity.text
