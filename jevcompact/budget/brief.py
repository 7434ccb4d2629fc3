"""What the user names, such as a plan, an issue or a record, is the work's brief, and outranks the rest."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from .activity import is_document
from .candidates import Candidate

# What a model could not guess: an id, a file name, the number of an issue, or a proper name in mid-sentence.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*[A-Za-z0-9_]")
_UNLIKE_PROSE = re.compile(r"[_@]|\w\w\.[a-z]|[a-z][A-Z]|[A-Za-z]-?[0-9]|[0-9][A-Za-z]|^[0-9]{3}")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})+")
_ISSUE = re.compile(r"(?:#|(?:issue|ticket|pr|pull|order)s?[ /])([0-9]+)\b")

_MOST_NAMES = 8  # a prompt with more is a pasted document or log, and points at nothing in particular
_MOST_PROMPTS = 4
_MOST_PLACES = 6  # a name that is everywhere points nowhere
_SHORTEST_IN_TEXT = 3
_PROMPT_CHARS, _ARGUMENT_CHARS = 2000, 300


class Brief(NamedTuple):
    fetched: set[str]  # the ids of the calls that asked for a named thing
    places: dict[str, list[tuple[int, int]]]  # by call id, where a name stands: a source's index, and a position

    def names(self, candidate: Candidate) -> bool:
        return candidate.call.id in self.fetched or candidate.call.id in self.places


def brief_of(prompts: Sequence[str], candidates: Sequence[Candidate]) -> Brief:
    """By the names in the first prompt, and in the newest that name anything."""
    newest = islice(filter(None, map(_names_in, reversed(prompts[1:]))), _MOST_PROMPTS)
    brief = Brief(set(), defaultdict(list))
    for name in sorted(set().union(*map(_names_in, prompts[:1]), *newest)):
        fetchers = [each.call.id for each in candidates if _fetched(each, name) and not each.since.is_repeated]
        if len(fetchers) <= _MOST_PLACES:
            brief.fetched.update(fetchers)
        places = list(islice(_places(name, candidates), _MOST_PLACES + 1))
        for call_id, source, position in places if len(places) <= _MOST_PLACES else ():
            brief.places[call_id].append((source, position))
    return brief


def _names_in(prompt: str) -> set[str]:
    text = prompt[:_PROMPT_CHARS]
    names = set(filter(_UNLIKE_PROSE.search, _WORD.findall(text)))
    names.update(_PROPER_NAME.findall(text), _ISSUE.findall(text.lower()))
    return names if len(names) <= _MOST_NAMES else set()


def _fetched(candidate: Candidate, name: str) -> bool:
    """Whether a call asked for the thing by name. Code that is being edited is the work, and not its brief."""
    activity = candidate.activity
    if name not in activity.text or activity.kind == "edit" or (candidate.since.edits and not is_document(activity)):
        return False
    return any(True for _ in _positions(name, activity.text[:_ARGUMENT_CHARS]))


def _places(name: str, candidates: Sequence[Candidate]) -> Iterator[tuple[str, int, int]]:
    for candidate in candidates if len(name) >= _SHORTEST_IN_TEXT else ():
        for at, source in enumerate(candidate.sources):
            if name in source.text:
                for position in _positions(name, source.text):
                    yield candidate.call.id, at, position


def _positions(name: str, text: str) -> Iterator[int]:
    """Where a name stands as a whole word. A line's number is no mention."""
    position = text.find(name)
    while position >= 0:
        end = position + len(name)
        before, after = text[position - 1 : position], text[end : end + 1]
        is_line_number = name.isdigit() and after in ("\t", "→") and before == " "
        if not (before.isalnum() or after.isalnum() or after == "_" or is_line_number):
            yield position
        position = text.find(name, end)
