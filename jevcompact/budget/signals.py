"""What is known about each source and block, as numbers. `weights` has a weight for each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from math import fsum, log, log1p
from typing import NamedTuple

from ..core.model import Entry, ToolCall
from ..core.user_text import recent_prompts
from .activity import Activity, base_name
from .blocks import Layout
from .candidates import Candidate, Source
from .words import Topic, topic_of

_RECENT_REPLIES, _RECENT_PROMPTS, _RECENT_CALLS, _RECENT_TASKS = 3, 4, 8, 12
_CALL_CHARS, _PROSE_CHARS = 1500, 12_000  # of each call, and each prompt or reply, that says what the work is about
_PLANNING_TOOL = re.compile("(?i)task_?[cu]|todo|plan")  # TaskCreate, task_update, TodoWrite, update_plan

_TOPIC_SCALE = 120  # two or three rare words in a block of common size give about 1
_BLOCK_OVERHEAD = 200  # characters, so that a tiny block gains nothing by being tiny


class SourceSignals(NamedTuple):
    age: float  # the logarithm of how many calls are newer
    size: float  # the logarithm of its characters
    is_current_view: float  # it shows a file, and no later call has edited the file or repeated the view
    is_written_text: float  # the agent wrote it into a file
    is_file_spoken_of: float  # lately, by the user or the agent


class Present(NamedTuple):
    """What the agent is doing now."""

    prompts: list[str]  # all that the user typed, and last the caller's goal
    said: str  # the first and the newest of them, and the newest replies
    topic: Topic  # the words of that, of the task list and of the newest calls


def present_of(
    entries: Sequence[Entry], calls: Sequence[ToolCall], activities: Sequence[Activity], goal: str | None
) -> Present:
    prompts = recent_prompts(entries, count=len(entries))
    if goal:
        prompts = [*prompts, goal]
    replies = [entry.text for entry in entries if entry.role == "assistant" and entry.text]
    texts = [*prompts[:1], *prompts[1:][-_RECENT_PROMPTS:], *replies[-_RECENT_REPLIES:]]
    said = "\n".join(text[:_PROSE_CHARS] for text in texts)

    planning_tools = set(filter(_PLANNING_TOOL.search, {call.tool for call in calls}))
    tasks = [activity for call, activity in zip(calls, activities) if call.tool in planning_tools]
    done = [activity.text[:_CALL_CHARS] for activity in [*tasks[-_RECENT_TASKS:], *activities[-_RECENT_CALLS:]]]
    return Present(prompts, said, topic_of("\n".join([said, *done])))


def source_signals(candidate: Candidate, source: Source, present: Present) -> SourceSignals:
    kind, files = candidate.activity.kind, candidate.activity.files
    file_name = base_name(files[0]) if files else ""
    is_superseded = candidate.since.edits or candidate.since.is_outdated or candidate.since.is_repeated
    return SourceSignals(
        age=log1p(candidate.since.calls),
        size=log1p(len(source.text)),
        is_current_view=kind == "view" and not is_superseded,
        is_written_text=kind == "edit" and not source.is_result,
        is_file_spoken_of=file_name != "" and file_name in present.said,
    )


def on_topic(
    candidates: Sequence[Candidate], layouts: Sequence[Sequence[Layout]], topic: Topic
) -> list[list[list[float]]]:
    """For each block of each source of each candidate, how thick it is with the words of the present work.

    A word counts for less the more blocks have it.
    """
    found = []  # the words and the size of every block, in order
    for candidate, of_call in zip(candidates, layouts):
        for source, layout in zip(candidate.sources, of_call):
            for block in layout.blocks:
                found.append((topic.found_in(source.text[block.start : block.end]), block.end - block.start))

    blocks_with = Counter(chain.from_iterable(words for words, _ in found))
    rarity = {word: log(len(found) / count) for word, count in blocks_with.items()}
    values = []
    for words, size in found:
        total_rarity = fsum([rarity[word] for word in words])
        values.append(log1p(_TOPIC_SCALE * total_rarity / (size + _BLOCK_OVERHEAD)))

    # Hand the values back out to the calls and sources that they came from.
    remaining = iter(values)
    by_call = []
    for of_call in layouts:
        by_call.append([list(islice(remaining, len(layout.blocks))) for layout in of_call])
    return by_call
