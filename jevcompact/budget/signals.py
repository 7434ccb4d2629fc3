"""What is known about each source, passage and name. `weights` has a number for every signal here."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from math import fsum, log, log1p
from typing import Any

from ..core.model import Entry, ToolCall
from ..core.text import flatten
from ..core.user_text import recent_prompts
from .activity import EDIT, REPORT, RUN, SEARCH, VIEW, Activity
from .drafts import Draft
from .passages import Passage, Source
from .terms import foreign_words, names_among, spaced, subwords

Columns = dict[str, Iterable[float]]

_RECENT_TEXTS, _RECENT_CALLS, _RECENT_EDITS = 3, 6, 20
_FOCUS_CHARS = 6000  # of each text that says what the agent is doing now
_NEARBY = 3  # passages on either side
_IMPORT = re.compile(r"""(?: *[0-9]+[\t→])?\s*(?:import |from \S+ import |use |#include |"[\w./-]+"\n)""")
_IMPORTS_END = 2000


class Signals:
    """Reads a whole transcript once, and gives each passage its `names` and its `cue`.

    Names are those that only passages hold. Cues are the words that a passage shares with the present work.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        calls: Sequence[ToolCall],
        activities: Sequence[Activity],
        drafts: Sequence[Draft],
        goal: str | None,
    ) -> None:
        self.sources = [(draft, source) for draft in drafts for source in draft.sources if source.passages]
        self.last_prompt = max((i for i, entry in enumerate(entries) if entry.role == "user" and entry.text), default=0)
        edits = [(len(calls) - 1 - at, each.files) for at, each in enumerate(activities) if each.kind == EDIT]
        self.edit_ages = {file: age for age, files in edits for file in files}
        self.edited_types = {_extension(file) for file, age in self.edit_ages.items() if age < _RECENT_EDITS}

        told = [entry.text for entry in entries if entry.role == "assistant" and entry.text]
        searches = [each.text for each in activities if each.kind == SEARCH]
        recent = [
            *told[-_RECENT_TEXTS:],
            *(each.text for each in activities[-_RECENT_CALLS:]),
            *searches[-_RECENT_CALLS:],
        ]
        focus = "\n".join(text[:_FOCUS_CHARS] for text in [*recent_prompts(entries), goal or "", *recent])
        self.focus_words = _words([focus])
        self.focus_subwords = set(subwords(b" ".join(self.focus_words)))
        self.said_words = _words(entry.text for entry in entries)
        self.pinned_words = _words(call.output.text for call in calls if call.pinned)

        drafted = {draft.call.id for draft in drafts}
        fixed = (f"{each.text}\n{c.output.text}" for c, each in zip(calls, activities) if c.id not in drafted)
        kept = (f"{flatten(draft.input)}\n{draft.result.text if draft.is_short else ''}" for draft in drafts)
        self.visible = self.said_words | _words(fixed) | _words(kept)

        self.passages_of: dict[bytes, list[Passage]] = defaultdict(list)
        self.familiarity: dict[Source, float] = {}
        cues = {word for word in self.focus_words if len(word) >= 4} | names_among(self.said_words)
        self._index(cues | {word.capitalize() for word in _words([goal or ""])}, foreign_words(focus))

    def of_source(self, draft: Draft, source: Source) -> dict[str, float]:
        """Signals that the agent will quote from this source, as it must to edit a file."""
        files = draft.activity.files
        basenames = {file.rpartition("/")[2].encode("ascii", "replace") for file in files}
        edited_since = any(self.edit_ages.get(file, draft.age) < draft.age for file in files)
        return {
            "is_file_text": draft.holds_file(source),
            "age": log1p(draft.age),
            "size": log(len(source.text)),
            "since_last_prompt": draft.call.call_index > self.last_prompt,
            "viewed_but_not_yet_edited": draft.activity.kind == VIEW and not edited_since,
            "file_type_edited_lately": not self.edited_types.isdisjoint(map(_extension, files)),
            "file_spoken_of": not basenames.isdisjoint(self.said_words),
            "file_in_focus": not basenames.isdisjoint(self.focus_words),
            "file_in_newest_results": not basenames.isdisjoint(self.pinned_words),
        }

    def of_passages(self, source: Source) -> Columns:
        passages = source.passages
        sums = [0.0] * (_NEARBY + 1) + list(accumulate(passage.cue for passage in passages))
        sums += sums[-1:] * _NEARBY
        return {
            "cues_nearby": (log(0.1 + later - earlier) for earlier, later in zip(sums, sums[2 * _NEARBY + 1 :])),
            "repeated_later": (p.repeated > 0.8 * (p.end - p.start) for p in passages),
            "imports": (p.start < _IMPORTS_END and _IMPORT.match(source.text, p.start) is not None for p in passages),
        }

    def of_names(self, heat: Mapping[Source, float]) -> Columns:
        """Signals that a name will be used again, in the order of `passages_of`. `heat` scores the sources."""
        draft_of = {source: draft for draft, source in self.sources}
        names, places = self.passages_of.keys(), self.passages_of.values()
        sources = [tuple({passage.source: None for passage in passages}) for passages in places]
        newest = [draft_of[each[-1]] for each in sources]
        return {
            "passages": (log(len(passages)) for passages in places),
            "files": (log(len({draft_of[s].activity.files or s for s in each})) for each in sources),
            "written_by_agent": (log1p(sum(s is not draft_of[s].result for s in each)) for each in sources),
            "age": (log1p(draft.age) for draft in newest),
            "since_last_prompt": (draft.call.call_index > self.last_prompt for draft in newest),
            "last_seen_in_report": (draft.activity.kind == REPORT for draft in newest),
            "last_seen_in_search": (draft.activity.kind == SEARCH for draft in newest),
            "source_heat": (max(map(heat.__getitem__, each)) for each in sources),
            "source_familiarity": (max(map(self.familiarity.__getitem__, each)) for each in sources),
            "cues_beside": (log(0.05 + max([passage.cue for passage in passages])) for passages in places),
            "parts_in_focus": (_share_in(subwords(name), self.focus_subwords) for name in names),
            "last_seen_in_docs": (any(f.endswith(".md") for f in draft.activity.files) for draft in newest),
            "last_seen_in_tests": (any("test" in f for f in draft.activity.files) for draft in newest),
            "last_seen_in_script": (d.activity.kind == RUN and s[-1] is not d.result for d, s in zip(newest, sources)),
            "file_was_edited": (any(f in self.edit_ages for f in draft.activity.files) for draft in newest),
            "in_header": (any(p.after and p.after.header is p for p in passages) for passages in places),
            "has_digit": (not name.translate(None, b"0123456789") == name for name in names),
            "length": (log(len(name)) for name in names),
            "is_file_name": (b"." in name for name in names),
            "is_constant": (name.isupper() for name in names),
            "is_hyphenated": (b"-" in name for name in names),
            "is_number_or_hash": (not name.strip(b"0123456789abcdef-") for name in names),
            "starts_with_digit": (name[:1].isdigit() for name in names),
            "is_test_name": (name[:4].lower() == b"test" for name in names),
        }

    def _index(self, cues: set[bytes], foreign_cues: set[str]) -> None:
        hits: list[tuple[Passage, tuple[Any, ...]]] = []
        spread: Counter[Any] = Counter()
        for _, source in self.sources:
            text = spaced(source.text)
            words = [set(text[passage.start : passage.end].split()) for passage in source.passages]
            names = names_among(set().union(*words))
            hidden = names - self.visible
            self.familiarity[source] = log((len(names) - len(hidden) + 1) / (len(hidden) + 3))
            for passage, own in zip(source.passages, words):
                passage.names = tuple(own & hidden)
                for name in passage.names:
                    self.passages_of[name].append(passage)
                found = (*(own & cues), *(foreign_cues and foreign_cues & foreign_words(passage.text)))
                if found:
                    hits.append((passage, found))
        spread.update(cue for _, found in hits for cue in found)
        rarity = {cue: 1 / count for cue, count in spread.items()}  # a word that is everywhere points nowhere
        for passage, found in hits:
            passage.cue = fsum(map(rarity.__getitem__, found))


def _words(texts: Iterable[str]) -> set[bytes]:
    return set(spaced("\n".join(texts)).split())


def _extension(file: str) -> str:
    return file.rpartition(".")[2]


def _share_in(parts: Sequence[bytes], known: set[bytes]) -> float:
    return sum(map(known.__contains__, parts)) / len(parts) if parts else 0.0
