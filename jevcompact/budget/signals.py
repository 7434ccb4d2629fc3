"""What is known about each block, as numbers. `weights` has a weight for each signal, under the same name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import fsum, log, log1p
from typing import NamedTuple

from ..core.model import Entry, ToolCall
from .activity import Activity
from .blocks import Layout
from .candidates import Candidate, Source
from .outline import LINE_NUMBER
from .words import topic_of, words_in

_RECENT_REPLIES, _RECENT_PROMPTS, _RECENT_CALLS, _RECENT_TASKS = 3, 3, 8, 12
_TOPIC_CHARS = 3000  # of each call that says what the work is about
_PROSE_CHARS = 30_000  # of each prompt or reply that does
_TYPICAL_BLOCK = 600
_TELLING_LINE = 12  # shorter lines, such as a closing brace, recur everywhere
_MOST_LINES = 200_000  # remembered, so that a huge transcript does not fill the memory
_LINE_BREAK = re.compile(rf"\n(?:{LINE_NUMBER}|[+-])?[ \t]*")


class SourceSignals(NamedTuple):
    age: float  # the logarithm of how many calls are newer
    size: float  # the logarithm of its characters
    is_current_view: bool  # it shows a file that has not been edited since
    is_written_text: bool  # the agent wrote it into a file
    is_other_argument: bool  # such as a script, or a subagent's prompt
    is_before_commit: bool  # the work that it was for may be finished
    file_in_prompts: bool
    file_in_replies: bool


class BlockSignals(NamedTuple):
    on_topic: float  # it has rare words of the prompts, the task list, and the newest replies and calls
    repeated: float  # the share of its lines that stand in a newer call, or in text that stays anyway
    short_lines: float  # as code and lists have, and prose has not


class Description(NamedTuple):
    """Of one source."""

    source: SourceSignals
    blocks: list[BlockSignals]


class Present(NamedTuple):
    """What the agent is doing now."""

    prompts: str
    replies: str
    topic: frozenset[bytes]
    calls_since_commit: int


def present_of(
    entries: Sequence[Entry], calls: Sequence[ToolCall], activities: Sequence[Activity], prompts: Sequence[str]
) -> Present:
    replies = [entry.text for entry in entries if entry.role == "assistant" and entry.text]
    tasks = [each for call, each in zip(calls, activities) if re.search("(?i)task_?[cu]|todo|plan", call.tool)]
    asked = "\n".join(text[:_PROSE_CHARS] for text in [*prompts[:1], *prompts[-_RECENT_PROMPTS - 1 :]])
    told = "\n".join(text[:_PROSE_CHARS] for text in replies[-_RECENT_REPLIES:])
    done = [each.text[:_TOPIC_CHARS] for each in [*tasks[-_RECENT_TASKS:], *activities[-_RECENT_CALLS:]]]
    ages = (age for age, each in enumerate(reversed(activities)) if "git commit" in each.text[:_TOPIC_CHARS])
    return Present(asked, told, topic_of("\n".join([asked, told, *done])), next(ages, len(calls)))


def describe(
    candidates: Sequence[Candidate], layouts: Sequence[Sequence[Layout]], present: Present, visible: Iterable[str]
) -> list[list[Description]]:
    """A description of each source of each candidate. `visible` is the text that stays whatever is chosen."""
    sources = [
        (candidate, source, layout)
        for candidate, of_call in zip(candidates, layouts)
        for source, layout in zip(candidate.sources, of_call)
    ]
    on_topic = _on_topic(_texts(sources), present.topic)
    seen = set(chain.from_iterable(map(_telling_lines, visible)))
    descriptions = []
    for candidate, source, layout in reversed(sources):  # newest first, so that `seen` holds what is newer
        blocks = []
        own_lines: list[str] = []
        for block in reversed(layout.blocks):
            text = source.text[block.start : block.end]
            lines = _telling_lines(text)
            own_lines += lines if len(seen) + len(own_lines) < _MOST_LINES else []
            repeated = sum(map(seen.__contains__, lines)) / max(len(lines), 1)
            blocks.append(BlockSignals(on_topic.pop(), repeated, log1p(_per_block(text.count("\n"), len(text)))))
        seen.update(own_lines)
        descriptions.append(Description(_of_source(candidate, source, present), blocks[::-1]))
    return [[descriptions.pop() for _ in candidate.sources] for candidate in candidates]


def _of_source(candidate: Candidate, source: Source, present: Present) -> SourceSignals:
    kind = candidate.activity.kind
    file_names = [name for file in candidate.activity.files if (name := file.rpartition("/")[2])]
    return SourceSignals(
        age=log1p(candidate.age),
        size=log1p(len(source.text)),
        is_current_view=kind == "view" and not candidate.is_edited_since,
        is_written_text=kind == "edit" and not source.is_result,
        is_other_argument=kind != "edit" and not source.is_result and source.name != "plan",
        is_before_commit=candidate.age > present.calls_since_commit,
        file_in_prompts=any(name in present.prompts for name in file_names),
        file_in_replies=any(name in present.replies for name in file_names),
    )


def _texts(sources: Sequence[tuple[Candidate, Source, Layout]]) -> Iterator[str]:
    for _, source, layout in sources:
        for block in layout.blocks:
            yield source.text[block.start : block.end]


def _on_topic(texts: Iterable[str], topic: frozenset[bytes]) -> list[float]:
    """For each text, how many of the topic's words it has. A word counts for less the more texts have it."""
    number_of = {word: number for number, word in enumerate(topic)}  # numbers are shared, and words would be copies
    found = [(len(text), [number_of[word] for word in topic.intersection(words_in(text))]) for text in texts]
    holders = Counter(chain.from_iterable(words for _, words in found))
    rarity = {word: log(len(found) / count) / 5 for word, count in holders.items()}
    return [log1p(_per_block(fsum(map(rarity.__getitem__, words)), chars)) for chars, words in found]


def _per_block(amount: float, chars: int) -> float:
    return amount * _TYPICAL_BLOCK / (chars + _TYPICAL_BLOCK / 3)


def _telling_lines(text: str) -> list[str]:
    return [line for line in _LINE_BREAK.split(f"\n{text}") if len(line) >= _TELLING_LINE]
