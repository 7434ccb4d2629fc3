"""What the user names, such as a plan, an issue or a record, is the work's brief, and outranks the rest."""

from __future__ import annotations

import re
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from .activity import base_name, is_document
from .candidates import Candidate

# What a model could not guess: an id, a file name, the number of an issue, or a proper name in mid-sentence.
_WORD = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@-]*[A-Za-z0-9_]")
_WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits)  # other scripts may put no space beside a name
_UNLIKE_PROSE = re.compile(
    r"[_@]"  # render_row
    r"|\w\w\.[a-z]"  # plan.md
    r"|[a-z][A-Z]"  # renderRow
    r"|[A-Za-z]-?[0-9]|[0-9][A-Za-z]"  # ABC-12, or 3fa
    r"|^[0-9]{3}"  # 1017
)
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})+")  # two or more words with capitals
_ISSUE = re.compile(r"(?:#|(?:issue|ticket|pr|pull|order)s?[ /])([0-9]+)\b")  # "#12", "ticket 12" or "pull/12"

_MOST_NAMES = 8  # a prompt with more is a pasted document or log, and points at nothing in particular
_MOST_PROMPTS = 4  # besides the first
_MOST_MENTIONS = 6  # a name that is everywhere points nowhere
_SHORTEST_IN_TEXT = 3  # a shorter name counts only in a call's arguments
_PROMPT_CHARS, _ARGUMENT_CHARS = 2000, 300  # that are searched for names


class Mention(NamedTuple):
    """Where a name stands in a source."""

    call_id: str
    source_index: int
    place: int


class Brief(NamedTuple):
    fetched: set[str]  # the ids of the calls that asked for a named thing, or wrote a named document
    mentions: dict[str, list[Mention]]  # by call id

    def names(self, candidate: Candidate) -> bool:
        return candidate.call.id in self.fetched or candidate.call.id in self.mentions

    def places_in(self, candidate: Candidate, source_index: int) -> list[int]:
        """Where names stand in one source."""
        mentions = self.mentions.get(candidate.call.id, [])
        return [mention.place for mention in mentions if mention.source_index == source_index]


def brief_of(prompts: Sequence[str], candidates: Sequence[Candidate]) -> Brief:
    """Find what the user named among the candidates."""
    brief = Brief(fetched=_named_documents(prompts, candidates), mentions={})
    for name in sorted(_current_names(prompts)):
        fetchers = [each.call.id for each in candidates if _fetched(each, name) and not each.since.is_repeated]
        if len(fetchers) <= _MOST_MENTIONS:
            brief.fetched.update(fetchers)
        mentions = list(islice(_mentions(name, candidates), _MOST_MENTIONS + 1))
        if len(mentions) <= _MOST_MENTIONS:
            for mention in mentions:
                brief.mentions.setdefault(mention.call_id, []).append(mention)
    return brief


def _named_documents(prompts: Sequence[str], candidates: Sequence[Candidate]) -> set[str]:
    """The calls that show or wrote a document whose file a prompt names, in any case and among any other names."""
    current = [*prompts[:1], *prompts[1:][-_MOST_PROMPTS:]]
    said = "\n".join(prompt[:_PROMPT_CHARS] for prompt in current).lower()
    ids_by_name = defaultdict(list)
    for each in candidates:
        holds_its_text = each.activity.kind == "view" or (each.activity.kind == "edit" and len(each.sources) > 1)
        if holds_its_text and is_document(each.activity) and not (each.since.is_repeated or each.since.is_outdated):
            ids_by_name[base_name(each.activity.files[0]).lower()].append(each.call.id)
    named = set()
    for name, ids in ids_by_name.items():
        if len(ids) <= _MOST_MENTIONS and next(_places(name, said), None) is not None:
            named.update(ids)
    return named


def _current_names(prompts: Sequence[str]) -> set[str]:
    """The names in the first prompt, and in the newest that name anything."""
    if not prompts:
        return set()
    first, *later = prompts
    names = _names_in(first)
    prompts_used = 0
    for prompt in reversed(later):
        if found := _names_in(prompt):
            names |= found
            prompts_used += 1
            if prompts_used == _MOST_PROMPTS:
                break
    return names


def _names_in(prompt: str) -> set[str]:
    text = prompt[:_PROMPT_CHARS]
    names = set(filter(_UNLIKE_PROSE.search, _WORD.findall(text)))
    names.update(_PROPER_NAME.findall(text), _ISSUE.findall(text.lower()))
    return names if len(names) <= _MOST_NAMES else set()


def _fetched(candidate: Candidate, name: str) -> bool:
    """Whether a call asked for the thing by name. Code that is being edited is the work, and not its brief."""
    activity = candidate.activity
    if name not in activity.text or activity.kind == "edit":
        return False
    if candidate.since.edits and not is_document(activity):
        return False
    return next(_places(name, activity.text[:_ARGUMENT_CHARS]), None) is not None


def _mentions(name: str, candidates: Sequence[Candidate]) -> Iterator[Mention]:
    if len(name) < _SHORTEST_IN_TEXT:
        return
    for candidate in candidates:
        for index, source in enumerate(candidate.sources):
            if name in source.text:
                for place in _places(name, source.text):
                    yield Mention(candidate.call.id, index, place)


def _places(name: str, text: str) -> Iterator[int]:
    """Where a name stands as a whole word. A line's number is no mention."""
    place = text.find(name)
    while place >= 0:
        end = place + len(name)
        before, after = text[place - 1 : place], text[end : end + 1]
        is_line_number = name.isdigit() and after in ("\t", "→") and before == " "
        if not (before in _WORD_CHARACTERS or after in _WORD_CHARACTERS or after == "_" or is_line_number):
            yield place
        place = text.find(name, end)
