"""All that the rule finds out about a transcript's calls before it shares out the room."""

from __future__ import annotations

from collections.abc import Sequence

from ..archive.archiver import Archiver
from ..archive.lister import Lister
from ..core.lists import CHANGED, Line
from ..core.model import Entry, ToolCall
from ..core.sizes import call_size
from ..core.user_text import recent_prompts
from . import history, names
from .activity import READS, activities_of
from .advice import Advice
from .candidates import Candidate, line_start
from .holds import held_calls
from .labels import labels_of


class Survey:
    """Attributes:

    lister: It has taken the earlier lists off their calls, and writes the new one.
    earlier_lines: The lines of those lists, brought up to date.
    held: The reason for each call that stays whole whatever the size, by id.
    candidates: The other calls, oldest first.
    """

    def __init__(
        self, entries: Sequence[Entry], calls: Sequence[ToolCall], goal: str | None, advice: Advice, archiver: Archiver
    ) -> None:
        self.lister = Lister(entries, calls, archiver)
        calls = self.lister.calls
        activities = activities_of(calls)
        self.held = held_calls(calls, activities)

        later = slice(self.lister.first_carrier + 1, None)
        changed = history.lines_changed_since(self.lister.lines, calls[later], activities[later])
        self.earlier_lines = [
            Line(line.text + CHANGED, archiver.changed_ref(line.ref)) if line in changed else line
            for line in self.lister.lines
        ]
        listed_reads = {line.text: line.ref for line in self.earlier_lines if line.is_read}

        unheld = [call for call in calls if call.id not in self.held]
        named = names.names_in(recent_prompts(entries, count=len(entries)), goal or "")
        asked_for, mentions = names.asked_for(named, unheld), names.mentions(named, unheld)

        self.candidates = []
        for call, activity, since, label in zip(
            calls, activities, history.since_each(calls, activities), labels_of(calls)
        ):
            if call.id in self.held:
                continue
            # With an archive, the same reference shows that the answer was the same too.
            listed_ref = listed_reads.get(line_start(call, label)) if activity.kind in READS else None
            was_listed = listed_ref is not None and listed_ref == archiver.ref_of(call)
            candidate = Candidate(
                call=call,
                activity=activity,
                since=since,
                label=label,
                archiver=archiver,
                size=call_size(call),
                opinion=advice.get(call.id),
                mentions=mentions.get(call.id, ()),
                is_named=call.id in asked_for,
                is_refetched=was_listed or activity.kind == "recall",
                is_foreign=call.id in self.lister.foreign,
            )
            self.candidates.append(candidate)
