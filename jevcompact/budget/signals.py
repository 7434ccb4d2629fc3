"""What is known about each source and block, as numbers. `weights` has a weight for each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from math import fsum, log, log1p
from typing import NamedTuple

from ..core.model import Entry, ToolCall
from ..core.user_text import recent_prompts
from .activity import Activity
from .blocks import Layout
from .candidates import Candidate, Source
from .outline import LINE_NUMBER
from .words import Topic, topic_of

_RECENT_REPLIES, _RECENT_PROMPTS, _RECENT_CALLS, _RECENT_TASKS = 3, 4, 8, 12
_CALL_CHARS, _PROSE_CHARS = 1500, 12_000  # of each call, and each prompt or reply, that says what the work is about
_TYPICAL_BLOCK = 600
_TELLING_LINE = 12  # shorter lines, such as a closing brace, recur everywhere
_MOST_LINES = 200_000  # remembered, so that a huge transcript does not fill the memory
_LINE_BREAK = re.compile(rf"\n(?:{LINE_NUMBER}|[+-])?[ \t]*")
_PLANNING_TOOL = re.compile("(?i)task_?[cu]|todo|plan")


class SourceSignals(NamedTuple):
    age: float  # the logarithm of how many calls are newer
    size: float  # the logarithm of its characters
    is_current_view: float  # it shows a file that has not been edited since
    is_written_text: float  # the agent wrote it into a file
    is_other_argument: float  # such as a script, or a subagent's prompt
    is_before_commit: float  # the work that it was for may be finished
    file_in_prompts: float
    file_in_replies: float


class BlockSignals(NamedTuple):
    on_topic: float  # it has rare words of the prompts, the task list, and the newest replies and calls
    repeated: float  # the share of its lines that stand in a newer block, or in a call that stays whole
    short_lines: float  # as code and lists have, and prose has not


class Present(NamedTuple):
    """What the agent is doing now, and what it can see whatever is chosen."""

    prompts: list[str]  # all that the user typed, and last the caller's goal
    asked: str  # the first and the newest of them
    told: str  # the newest replies
    topic: Topic
    calls_since_commit: int
    held_texts: list[str]


def present_of(
    entries: Sequence[Entry],
    calls: Sequence[ToolCall],
    activities: Sequence[Activity],
    held: Collection[str],
    goal: str | None,
) -> Present:
    prompts = recent_prompts(entries, count=len(entries)) + ([goal] if goal else [])
    replies = [entry.text for entry in entries if entry.role == "assistant" and entry.text]
    asked = "\n".join(text[:_PROSE_CHARS] for text in prompts[:1] + prompts[1:][-_RECENT_PROMPTS:])
    told = "\n".join(text[:_PROSE_CHARS] for text in replies[-_RECENT_REPLIES:])

    planning = set(filter(_PLANNING_TOOL.search, {call.use.tool for call in calls}))
    tasks = [activity for call, activity in zip(calls, activities) if call.use.tool in planning]
    done = [activity.text[:_CALL_CHARS] for activity in [*tasks[-_RECENT_TASKS:], *activities[-_RECENT_CALLS:]]]
    commits = (age for age, activity in enumerate(reversed(activities)) if "git commit" in activity.text)
    held_texts = [
        f"{activity.text}\n{call.output.text}" for call, activity in zip(calls, activities) if call.id in held
    ]
    topic = topic_of("\n".join([asked, told, *done]))
    return Present(prompts, asked, told, topic, next(commits, len(calls)), held_texts)


def source_signals(candidate: Candidate, source: Source, present: Present) -> SourceSignals:
    kind, files = candidate.activity.kind, candidate.activity.files
    file_name = files[0].rpartition("/")[2] if files else ""
    is_argument = not source.is_result
    return SourceSignals(
        age=log1p(candidate.age),
        size=log1p(len(source.text)),
        is_current_view=kind == "view" and not candidate.later_edits and not candidate.is_outdated,
        is_written_text=is_argument and kind == "edit",
        is_other_argument=is_argument and kind != "edit" and source.name != "plan",
        is_before_commit=candidate.age > present.calls_since_commit,
        file_in_prompts=file_name != "" and file_name in present.asked,
        file_in_replies=file_name != "" and file_name in present.told,
    )


def block_signals(
    candidates: Sequence[Candidate], layouts: Sequence[Sequence[Layout]], present: Present
) -> list[list[list[BlockSignals]]]:
    """For each block of each source of each candidate."""
    by_source = []  # the blocks' texts
    for candidate, of_call in zip(candidates, layouts):
        for source, layout in zip(candidate.sources, of_call):
            if layout.blocks:
                by_source.append([source.text[block.start : block.end] for block in layout.blocks])
    texts = list(chain.from_iterable(by_source))
    short_lines = [log1p(_per_block(text.count("\n"), text)) for text in texts]
    signals = map(BlockSignals, _on_topic(texts, present.topic), _repeated(by_source, present.held_texts), short_lines)
    return [[[next(signals) for _ in layout.blocks] for layout in of_call] for of_call in layouts]


def _on_topic(texts: Sequence[str], topic: Topic) -> list[float]:
    """For each text, how many of the topic's words it has. A word counts for less the more texts have it."""
    found = list(map(topic.found_in, texts))
    texts_with = Counter(chain.from_iterable(found))
    rarity = {word: log(len(texts) / count) / 5 for word, count in texts_with.items()}
    return [log1p(_per_block(fsum(map(rarity.__getitem__, words)), text)) for text, words in zip(texts, found)]


def _repeated(by_source: Sequence[Sequence[str]], held_texts: Iterable[str]) -> list[float]:
    seen = set(chain.from_iterable(map(_telling_lines, held_texts if by_source else ())))
    shares = []
    for texts in reversed(by_source):  # newest first, so that `seen` holds what is newer
        own: list[str] = []
        for text in reversed(texts):
            lines = _telling_lines(text)
            shares.append(sum(map(seen.__contains__, lines)) / max(len(lines), 1))
            if len(seen) + len(own) < _MOST_LINES:
                own += lines
        seen.update(own)
    return shares[::-1]


def _per_block(amount: float, text: str) -> float:
    return amount * _TYPICAL_BLOCK / (len(text) + _TYPICAL_BLOCK / 3)


def _telling_lines(text: str) -> list[str]:
    return [line for line in _LINE_BREAK.split(f"\n{text}") if len(line) >= _TELLING_LINE]
