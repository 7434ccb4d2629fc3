"""The old calls that can shrink, and the texts that each may quote."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ..archive.archiver import Archiver
from ..core.model import ToolCall
from ..core.notes import OPENING, RESULT_LABEL, Remains, can_be_named, label
from ..core.sizes import CALL_CHARS, call_size
from ..core.text import flatten, to_json
from .activity import Activity
from .changes import OLD_TEXT_KEYS, FileEdit, has_failed, says_what_it_replaced

LONG_ARGUMENT = 500
SHORT_RESULT, SHORT_ERROR = 150, 500

_SHORT_OLD_TEXT = 60
_MOST_LATER_EDITS = 40  # a file that has had more counts as rewritten
_LOG = re.compile(r"(?:^|[/._-])(?:logs?|out|output|terminal)(?:\.txt|[0-9._-]*)$")  # ends a tool's or a file's name


class Source(NamedTuple):
    """A text that an excerpt may quote: a result or a removed argument, or what an earlier compaction left of one."""

    name: str  # the argument's, or RESULT_LABEL
    text: str
    offset: int | None  # of `text` in the result as it is now; None for an argument that is still in the input
    is_excerpt: bool

    @property
    def is_result(self) -> bool:
        return self.name == RESULT_LABEL


class Since(NamedTuple):
    """What has happened since a call."""

    calls: int
    edits: Sequence[FileEdit]  # of the files that it shows
    is_outdated: bool  # nothing that it shows of them is current
    is_repeated: bool  # an equal call has a newer answer


class Candidate(NamedTuple):
    call: ToolCall
    activity: Activity
    since: Since
    remains: Remains  # its note already names the arguments that any edit would remove
    input: dict[str, Any] | None  # without those arguments, if there are any
    sources: list[Source]  # the result is the last
    size: int  # as it is
    least_size: int  # with its note alone

    @property
    def has_short_result(self) -> bool:
        return self.remains.is_whole and _is_short(self.remains.result, self.call)

    @property
    def is_log(self) -> bool:
        """Whether the result tells how something went, rather than what something holds."""
        return self.activity.kind == "run" or any(map(_LOG.search, (self.call.tool, *self.activity.files)))


def can_shrink(call: ToolCall) -> bool:
    output = call.output
    if output.images or not _is_short(output.text, call) or OPENING in output.text:
        return True
    return bool(_arguments_to_remove(call))


def candidates_among(
    calls: Sequence[ToolCall], activities: Sequence[Activity], held: Collection[str], archiver: Archiver
) -> list[Candidate]:
    """The calls that are not held and can shrink, oldest first."""
    candidates = []
    edits_of: dict[str, list[FileEdit]] = defaultdict(list)  # by file; newer than the call in hand
    rewritten: set[str] = set()
    answered: set[tuple[str, str]] = set()
    for age, (call, activity) in enumerate(zip(reversed(calls), reversed(activities))):
        failed = activity.kind == "edit" and has_failed(call)
        if call.id not in held and can_shrink(call):
            files = activity.files if activity.kind in ("view", "edit") else ()
            # A failed edit's text never reached the file.
            is_outdated = failed or not rewritten.isdisjoint(files)
            later_edits = [] if is_outdated else [edit for file in files for edit in edits_of.get(file, ())]
            since = Since(age, later_edits, is_outdated, is_repeated=(call.tool, call.use.input_json) in answered)
            candidates.append(_candidate(call, activity, archiver.remains_of(call), since))
        if not call.is_error and call.result_chars > SHORT_RESULT:  # a short answer may only point to an earlier one
            answered.add((call.tool, call.use.input_json))
        if activity.kind == "edit" and not failed:
            edit, is_understood = FileEdit(call.input), says_what_it_replaced(call, activity)
            for file in activity.files:
                edits_of[file].append(edit)
                if not is_understood or len(edits_of[file]) > _MOST_LATER_EDITS:
                    rewritten.add(file)
        elif activity.kind == "run" and not call.is_error:
            rewritten.update(activity.overwritten)
    return candidates[::-1]


def _is_short(result: str, call: ToolCall) -> bool:
    """Whether a result is too short to be worth cutting."""
    return len(result) <= (SHORT_ERROR if call.output.is_error else SHORT_RESULT)


def _candidate(call: ToolCall, activity: Activity, remains: Remains, since: Since) -> Candidate:
    removed = _arguments_to_remove(call)
    sources = list(_sources(call, remains, removed))
    kept_input, input_json = None, call.use.input_json
    if removed:
        kept_input = {name: value for name, value in call.input.items() if name not in removed}
        input_json = to_json(kept_input)
        names = ", ".join(filter(None, [remains.note.arguments, *removed]))
        chars = remains.note.argument_chars + sum(map(len, removed.values()))
        remains = remains._replace(note=remains.note._replace(arguments=names, argument_chars=chars))
    least_size = CALL_CHARS + len(input_json) + len(remains.note.showing(0).line())
    return Candidate(call, activity, since, remains, kept_input, sources, call_size(call), least_size)


def _arguments_to_remove(call: ToolCall) -> dict[str, str]:
    """The long arguments, flattened. The text that an edit replaced goes with them, lest it stand alone."""
    if len(call.use.input_json) <= LONG_ARGUMENT or not call.may_remove_arguments:
        return {}
    long, old = {}, {}
    for name, value in call.input.items():
        text = flatten(value)
        if len(text) > LONG_ARGUMENT and can_be_named(name):
            long[name] = text
        elif len(text) > _SHORT_OLD_TEXT and name in OLD_TEXT_KEYS:
            old[name] = text
    return {**old, **long} if long else {}


def _sources(call: ToolCall, remains: Remains, removed: dict[str, str]) -> Iterator[Source]:
    offset = 0
    for name, quote in remains.quotes:
        offset = call.output.text.index(label(name), offset) + len(label(name))
        yield Source(name, quote, offset, is_excerpt=True)
    for name, text in removed.items():
        if name not in OLD_TEXT_KEYS:
            yield Source(name, text, None, is_excerpt=False)
    offset = 0 if remains.is_start else len(call.output.text) - len(remains.result)
    yield Source(RESULT_LABEL, remains.result, offset, is_excerpt=not remains.is_whole)
