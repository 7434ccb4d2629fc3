"""Which old calls stay whole whatever the size, and what each of the others may quote."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..archive.archiver import Archiver
from ..core.model import ToolCall
from ..core.notes import CUT, GAP, OPENING, RESULT_LABEL, Remains, can_be_named, label
from ..core.result import Reason
from ..core.text import flatten
from .activity import Activity
from .changes import OLD_TEXT_KEYS, Change, changes_in, old_text_in, replaced_in, rewrites_file
from .outline import Stretch

LONG_ARGUMENT = 500
SHORT_RESULT, SHORT_ERROR = 150, 500

_SHORT_OLD_TEXT = 60
_MOST_CHANGES = 50  # a file that has had more since counts as rewritten
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md")
_UNCHANGED = (
    r"(?i)unchanged|not (?:been )?(?:changed|modified)|already (?:been )?read|(?:earlier|previous) (?:read|result)"
)
_FAILED_EDIT = r"(?i)\b(?:error|failed|denied|not found|could not|no replacement|did not)\b"
_LOOKS_LIKE_A_MARK = rf"(?m)^(?:{CUT}|{re.escape(OPENING)}).*\n?"


class Source(NamedTuple):
    """A text that an excerpt may quote: a result or a removed argument, or what an earlier compaction left of one."""

    name: str  # the argument's, or RESULT_LABEL
    text: str
    holes: Sequence[Stretch]
    offset: int | None  # of `text` in the result as it is now; None for an argument that is still in the input
    is_excerpt: bool

    @property
    def is_result(self) -> bool:
        return self.name == RESULT_LABEL


class Candidate(NamedTuple):
    call: ToolCall
    activity: Activity
    age: int  # how many calls are newer
    remains: Remains  # its note already names the arguments that any edit would remove
    input: dict[str, Any] | None  # without those arguments, if there are any
    sources: list[Source]  # the result is the last
    is_edited_since: bool

    @property
    def is_short(self) -> bool:
        """Whether the result is too short to be worth cutting."""
        return self.remains.is_whole and len(self.remains.result) <= (
            SHORT_ERROR if self.call.is_error else SHORT_RESULT
        )


def held_calls(calls: Sequence[ToolCall], activities: Sequence[Activity]) -> dict[str, Reason]:
    """The calls that stay whole, by id, with the reason."""
    newest: dict[tuple[Reason, str], str] = {}  # of the calls that supersede one another
    newest_views: dict[tuple[str, ...], str] = {}
    last_edits = {file: at for at, each in enumerate(activities) if each.kind == "edit" for file in each.files}
    for at, (call, activity) in enumerate(zip(calls, activities)):
        if call.is_error:
            continue
        if activity.kind == "tasks":
            newest["task_list", call.tool] = call.id
        elif activity.kind == "skill":
            newest["instructions", call.use.input_json] = call.id
        elif activity.kind == "view" and activity.files:
            if call.result_chars < SHORT_ERROR and re.search(_UNCHANGED, call.output.text):
                if call.pinned and activity.files in newest_views:
                    newest["still_current", call.id] = newest_views[activity.files]
                continue
            newest_views[activity.files] = call.id
            # A file that the agent goes on to edit is its work, not its instructions.
            if all(file.endswith(_INSTRUCTION_FILES) and last_edits.get(file, 0) <= at for file in activity.files):
                newest["instructions", call.use.input_json] = call.id
    held = {call_id: reason for (reason, _), call_id in newest.items()}
    held.update((call.id, call.held) for call in calls if call.held)
    return held


def candidates_among(
    calls: Sequence[ToolCall], activities: Sequence[Activity], held: dict[str, Reason], archiver: Archiver
) -> list[Candidate]:
    """The calls that are not held, oldest first."""
    candidates = []
    later_changes: dict[str, list[Change]] = defaultdict(list)  # by file
    rewritten: set[str] = set()
    for age, (call, activity) in enumerate(zip(reversed(calls), reversed(activities))):
        failed = activity.kind == "edit" and _has_failed(call)
        if call.id not in held:
            files = activity.files if activity.kind in ("view", "edit") else ()
            changes = [change for file in files for change in later_changes.get(file, ())]
            is_outdated = not rewritten.isdisjoint(files) or len(changes) > _MOST_CHANGES
            # A failed edit's text never reached the file.
            candidates.append(_candidate(call, activity, age, archiver, None if is_outdated or failed else changes))
        if activity.kind == "edit" and not failed:
            if rewrites_file(call, activity):
                rewritten.update(activity.files)
            made = list(changes_in(call.input))[: _MOST_CHANGES + 1] or [Change([], frozenset())]
            for file in activity.files:
                if len(later_changes[file]) <= _MOST_CHANGES:
                    later_changes[file] += made
    return candidates[::-1]


def _has_failed(call: ToolCall) -> bool:
    opening = call.output.text[:SHORT_RESULT].partition("\n")[0]
    return call.is_error or re.search(_FAILED_EDIT, re.sub(r"\S*[/.]\w\S*", "", opening)) is not None


def _candidate(
    call: ToolCall, activity: Activity, age: int, archiver: Archiver, changes: Sequence[Change] | None
) -> Candidate:
    """`changes` are those made to the call's files since, or None if nothing that it shows of them is current."""
    remains = archiver.remains_of(call)
    removed = _arguments_to_remove(call)
    sources = []
    for source in _sources(call, activity, remains, removed):
        shows_file = activity.kind == ("view" if source.is_result else "edit")
        if shows_file and changes is None:
            source = source._replace(holes=[(0, len(source.text))])
        elif changes:
            source = source._replace(holes=[*source.holes, *replaced_in(source.text, changes)])
        sources.append(source)
    kept_input = None
    if removed:
        kept_input = {name: value for name, value in call.input.items() if name not in removed}
        names = ", ".join(filter(None, [remains.note.arguments, *removed]))
        chars = remains.note.argument_chars + sum(map(len, removed.values()))
        remains = remains._replace(note=remains.note._replace(arguments=names, argument_chars=chars))
    return Candidate(call, activity, age, remains, kept_input, sources, changes is None or bool(changes))


def _arguments_to_remove(call: ToolCall) -> dict[str, str]:
    """The long arguments, flattened. The text that an edit replaced goes with them, lest it stand alone."""
    if len(call.use.input_json) <= LONG_ARGUMENT or not call.may_remove_arguments:
        return {}
    texts = {name: flatten(value) for name, value in call.input.items() if can_be_named(name)}
    if all(len(text) <= LONG_ARGUMENT for text in texts.values()):
        return {}
    longest_kept = dict.fromkeys(OLD_TEXT_KEYS, _SHORT_OLD_TEXT)
    return {name: text for name, text in texts.items() if len(text) > longest_kept.get(name, LONG_ARGUMENT)}


def _sources(call: ToolCall, activity: Activity, remains: Remains, removed: dict[str, str]) -> Iterator[Source]:
    offset = 0
    for name, quote in remains.quotes:
        offset = call.output.text.index(label(name), offset) + len(label(name))
        yield Source(name, quote, _marks_in(quote, is_excerpt=True), offset, is_excerpt=True)
    for name, text in removed.items():
        if name not in OLD_TEXT_KEYS:
            old_text = old_text_in(call.input[name]) if activity.kind == "edit" else ()
            yield Source(name, text, [*_marks_in(text, is_excerpt=False), *old_text], None, is_excerpt=False)
    text, is_excerpt = remains.result, not remains.is_whole
    offset = 0 if remains.is_start else len(call.output.text) - len(text)
    yield Source(RESULT_LABEL, text, _marks_in(text, is_excerpt), offset, is_excerpt)


def _marks_in(text: str, is_excerpt: bool) -> list[Stretch]:
    """An excerpt's gaps; or the lines of an original that would be taken for our own marks."""
    if CUT not in text and OPENING not in text:
        return []
    return [match.span() for match in re.finditer(rf"{GAP}\n?" if is_excerpt else _LOOKS_LIKE_A_MARK, text)]
