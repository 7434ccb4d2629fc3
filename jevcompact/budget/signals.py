"""What is known about each source, passage and name. `weights` has a number for every signal here."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from math import fsum, log, log1p
from operator import attrgetter
from typing import Any

from ..core.model import Entry, ToolCall
from ..core.text import flatten
from ..core.user_text import recent_prompts
from .activity import EDIT, RUN, SEARCH, VIEW, Activity, quoted_texts
from .drafts import Draft
from .passages import Passage, Source
from .terms import foreign_words, is_name, spaced, subwords

Columns = dict[str, Iterable[float]]

_RECENT_TEXTS, _RECENT_CALLS, _RECENT_EDITS = 3, 6, 20
_FOCUS_CHARS = 6000  # of each text that says what the agent is doing now
_NEARBY = 3  # passages on either side
_IMPORT = re.compile(r"""(?: *[0-9]+[\t→])?\s*(?:import |from \S+ import |use |#include |"[\w./-]+"\n)""")
_IMPORTS_END = 1200
_MOST_WORDS, _MOST_NAMES = 100_000, 20  # remembered at once, and in one passage: a dump of ids must not fill the memory
_SOURCE, _CUE = attrgetter("source"), attrgetter("cue")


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
        focus_words = _words([focus])
        self.focus_subwords = set(subwords(b" ".join(focus_words)))
        self.said_words = _words(entry.text for entry in entries)
        self.pinned_words = _words(call.output.text for call in calls if call.pinned)

        drafted = {draft.call.id for draft in drafts}
        fixed = (f"{each.text}\n{c.output.text}" for c, each in zip(calls, activities) if c.id not in drafted)
        kept = (f"{flatten(draft.input)}\n{draft.result.text if draft.is_short else ''}" for draft in drafts)
        self.visible = self.said_words | _words(fixed) | _words(kept)

        self.passages_of: dict[bytes, list[Passage]] = {}
        self.familiarity: dict[Source, float] = {}
        cues = {word for word in focus_words if len(word) >= 4} | set(filter(is_name, self.said_words))
        self._index(_Notable(cues | {word.capitalize() for word in cues if word.islower()}), foreign_words(focus))

        newest = activities[-_RECENT_EDITS:]
        file_chars = sum(len(source.text) for draft, source in self.sources if draft.holds_file(source))
        self.of_session: dict[str, float] = {
            "always": 1,
            "quoted_lately": any(any(quoted_texts(call.input)) for call in calls[-_RECENT_EDITS:]),
            "share_of_file_text": file_chars / (sum(len(source.text) for _, source in self.sources) or 1),
            "share_of_recent_runs": sum(each.kind == RUN for each in newest) / _RECENT_EDITS,
            "has_one_tool": len({call.tool for call in calls}) == 1,
        }

    def of_source(self, draft: Draft, source: Source) -> dict[str, float]:
        kind, files = draft.activity.kind, draft.activity.files
        basenames = {file.rpartition("/")[2].encode("ascii", "replace") for file in files}
        edited_since = any(self.edit_ages.get(file, draft.age) < draft.age for file in files)
        return {
            "is_file_text": draft.holds_file(source),
            "is_argument": source is not draft.result,
            "is_search": kind == SEARCH,
            "is_documentation": any(file.endswith((".md", ".rst", ".txt")) for file in files),
            "is_test": any("test" in file for file in files),
            "age": log1p(draft.age),
            "size": log(len(source.text)),
            "familiarity": self.familiarity[source],
            "since_last_prompt": draft.call.call_index > self.last_prompt,
            "viewed_but_not_yet_edited": kind == VIEW and not edited_since,
            "file_type_edited_lately": not self.edited_types.isdisjoint(map(_extension, files)),
            "file_spoken_of": not basenames.isdisjoint(self.said_words),
            "file_in_newest_results": not basenames.isdisjoint(self.pinned_words),
        }

    def of_passages(self, source: Source) -> Columns:
        passages = source.passages
        sums = [0.0] * (_NEARBY + 1) + list(accumulate([passage.cue for passage in passages]))
        sums += sums[-1:] * _NEARBY
        return {
            "length": [log(passage.end - passage.start) for passage in passages],
            "cues_nearby": [log(0.1 + later - earlier) for earlier, later in zip(sums, sums[2 * _NEARBY + 1 :])],
            "imports": [p.start < _IMPORTS_END and _IMPORT.match(source.text, p.start) is not None for p in passages],
        }

    def of_names(self) -> Columns:
        """In the order of `passages_of`."""
        names, places = self.passages_of.keys(), self.passages_of.values()
        arguments = {source for draft, source in self.sources if source is not draft.result}
        return {
            "passages": map(log, map(len, places)),
            "written_by_agent": (log1p(len(arguments.intersection(map(_SOURCE, each)))) for each in places),
            "cues_beside": (log(0.05 + max(map(_CUE, each))) for each in places),
            "parts_in_focus": (_share_in(subwords(name), self.focus_subwords) for name in names),
            "length": map(log, map(len, names)),
            "is_file_name": (b"." in name for name in names),
            "is_number_or_hash": (not name.strip(b"0123456789abcdef-") for name in names),
            "starts_with_digit": (name[:1].isdigit() for name in names),
        }

    def _index(self, notable: _Notable, foreign_cues: set[str]) -> None:
        cued: list[tuple[Passage, tuple[Any, ...]]] = []
        cues, look_up, visible, passages_of = notable.cues, notable.__getitem__, self.visible, self.passages_of
        known_or_plain = visible | {cue for cue in cues if not is_name(cue)}
        for _, source in self.sources:
            text = spaced(source.text)
            in_source: set[bytes] = set()
            for passage in source.passages:
                words = dict.fromkeys(filter(None, map(look_up, text[passage.start : passage.end].split())))
                found: tuple[Any, ...] = ()
                if words:
                    in_source.update(words if len(in_source) < _MOST_WORDS else ())
                    passage.names = tuple([word for word in words if word not in known_or_plain][:_MOST_NAMES])
                    for name in passage.names:
                        passages_of.setdefault(name, []).append(passage)
                    found = tuple(cues.intersection(words))
                if foreign_cues:
                    found += tuple(foreign_cues & foreign_words(passage.text))
                if found:
                    cued.append((passage, found))
            known = len(in_source & visible)
            self.familiarity[source] = log((known + 1) / (len(in_source) - known + 3))
        spread = Counter(chain.from_iterable(found for _, found in cued))
        rarity = {cue: 1 / count for cue, count in spread.items()}  # a word that is everywhere points nowhere
        for passage, found in cued:
            passage.cue = fsum(map(rarity.__getitem__, found))


class _Notable(dict[bytes, bytes]):
    """Maps a name or a cue to one shared copy of itself, and any other word to nothing."""

    def __init__(self, cues: set[bytes]) -> None:
        self.cues = cues

    def __missing__(self, word: bytes) -> bytes:
        if len(self) > _MOST_WORDS:
            self.clear()
        self[word] = notable = word if word in self.cues or is_name(word) else b""
        return notable


def _words(texts: Iterable[str]) -> set[bytes]:
    return set(spaced("\n".join(texts)).split())


def _extension(file: str) -> str:
    return file.rpartition(".")[2]


def _share_in(parts: Sequence[bytes], known: set[bytes]) -> float:
    return sum(map(known.__contains__, parts)) / len(parts) if parts else 0.0
