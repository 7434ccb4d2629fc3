"""The stages that no size depends on, in order: from calls to scored blocks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..archive.archiver import Archiver
from ..core.model import Entry, ToolCall
from ..core.result import Reason
from ..core.user_text import recent_prompts
from . import brief, scores
from .activity import Activity, activities_of
from .blocks import layout_of
from .candidates import candidates_among, held_calls
from .scores import Appraisal
from .signals import describe, present_of


class Survey(NamedTuple):
    """Every call is either held or appraised."""

    held: dict[str, Reason]  # by call id
    appraisals: list[Appraisal]


def survey(entries: Sequence[Entry], calls: Sequence[ToolCall], goal: str | None, archiver: Archiver) -> Survey:
    activities = activities_of(calls)
    held = held_calls(calls, activities)
    candidates = candidates_among(calls, activities, held, archiver)
    layouts = [[layout_of(source, candidate) for source in candidate.sources] for candidate in candidates]

    prompts = recent_prompts(entries, count=len(entries)) + ([goal] if goal else [])
    present = present_of(entries, calls, activities, prompts)
    descriptions = describe(candidates, layouts, present, _visible_texts(entries, calls, activities, held))
    named = brief.named_blocks(brief.names_in(prompts), candidates, layouts)
    return Survey(held, scores.offline(candidates, layouts, descriptions, named))


def _visible_texts(
    entries: Sequence[Entry], calls: Sequence[ToolCall], activities: Sequence[Activity], held: dict[str, Reason]
) -> Iterator[str]:
    """What stays whatever is chosen."""
    yield "\n".join(entry.text for entry in entries)
    for call, activity in zip(calls, activities):
        if call.id in held:
            yield from (activity.text, call.output.text)
