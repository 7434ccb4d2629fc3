"""What the user names, such as a plan, an issue or a record, is the work's brief, and outranks the rest."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from .activity import is_document
from .blocks import Layout
from .candidates import Candidate

Place = tuple[int, int, int]  # of a block: the indexes of its candidate, of its source, and its own

# What a model could not guess: an id, a file name, a number of an issue, or a proper noun in mid-sentence.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*[A-Za-z0-9_]|(?<=#)[0-9]")
_UNLIKE_PROSE = re.compile(r"[_@]|\w\w\.[a-z]|[a-z][A-Z]|[A-Za-z]-?[0-9]|[0-9][A-Za-z]|^[0-9]{3}")
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})+")
_ISSUE = re.compile(r"(?i)(?:#|\b(?:issue|ticket|pr|pull|order)s?[ /])([0-9]+)\b")

_MOST_NAMES = 8  # a prompt with more is a pasted document or log, and points at nothing in particular
_MOST_PROMPTS = 4
_MOST_PLACES = 3  # a name that is everywhere points nowhere
_PROMPT_CHARS, _ARGUMENT_CHARS = 20_000, 300


def names_in(prompts: Sequence[str]) -> list[str]:
    """The names in the first prompt, and in the newest that name anything."""
    by_prompt = []
    for prompt in prompts:
        text = prompt[:_PROMPT_CHARS]
        names = {word for word in _WORD.findall(text) if _UNLIKE_PROSE.search(word)}
        names.update(_PROPER_NOUN.findall(text), _ISSUE.findall(text))
        by_prompt.append(names if len(names) <= _MOST_NAMES else set())
    newest = list(filter(None, by_prompt[1:]))[-_MOST_PROMPTS:]
    return sorted(set().union(*by_prompt[:1], *newest))


def named_blocks(
    names: Sequence[str], candidates: Sequence[Candidate], layouts: Sequence[Sequence[Layout]]
) -> set[Place]:
    """The blocks of each call that fetched a named thing, and the few blocks that hold a name."""
    places: set[Place] = set()
    for name in names:
        fetchers = [at for at, candidate in enumerate(candidates) if _fetched(candidate, name)]
        # Of calls that are the same, the newest has the current answer.
        newest = {candidates[at].activity.text: at for at in fetchers}.values()
        if len(newest) <= _MOST_PLACES:
            for at in newest:
                result = len(layouts[at]) - 1
                places.update((at, result, block) for block in range(len(layouts[at][result].blocks)))
        places.update(_holders(name, candidates, layouts))
    return places


def _fetched(candidate: Candidate, name: str) -> bool:
    """Whether a call asked for the thing by name. Source code is the work itself, and is scored like the rest."""
    activity = candidate.activity
    if activity.kind == "edit" or (activity.kind == "view" and candidate.is_edited_since and not is_document(activity)):
        return False
    return any(True for _ in _positions(name, activity.text[:_ARGUMENT_CHARS]))


def _holders(name: str, candidates: Sequence[Candidate], layouts: Sequence[Sequence[Layout]]) -> set[Place]:
    places: set[Place] = set()
    if len(name) < 3:
        return places
    for call, candidate in enumerate(candidates):
        for at, (source, layout) in enumerate(zip(candidate.sources, layouts[call])):
            if name not in source.text or not layout.blocks:
                continue
            starts = [block.start for block in layout.blocks]
            for position in _positions(name, source.text):
                places.add((call, at, max(bisect_right(starts, position) - 1, 0)))
                if len(places) > _MOST_PLACES:
                    return set()
    return places


def _positions(name: str, text: str) -> Iterator[int]:
    """Where a name stands as a whole word. A line's number is no mention."""
    position = text.find(name)
    while position >= 0:
        end = position + len(name)
        before, after = text[position - 1 : position], text[end : end + 1]
        if not (before.isalnum() or after.isalnum() or after in ("_", "\t", "→")):
            yield position
        position = text.find(name, end)
