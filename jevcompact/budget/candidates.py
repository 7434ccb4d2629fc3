"""The old calls that can shrink, and the texts that each may quote."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ..archive.archiver import Archiver
from ..core.model import ToolCall
from ..core.notes import OPENING, RESULT_LABEL, Note, Remains, can_be_named, label
from ..core.sizes import CALL_CHARS, call_size
from ..core.text import flatten, to_json
from .activity import READS, Activity
from .changes import OLD_TEXT_KEYS, FileEdit, has_failed, says_what_it_replaced

SHORT_ERROR = 500  # characters, up to which an error stays whole

_SHORT_RESULT = 150  # the same for any other result
_LONG_ARGUMENT = 500  # a longer one is removed from the input
_SHORT_OLD_TEXT = 60
_MOST_LATER_EDITS = 40  # a file that has had more counts as rewritten
# The end of a tool's or a file's name, as in "get_logs", "build.log.1" or "output.txt".
_LOG = re.compile(r"(?:^|[/._-])(?:logs?|out|output|terminal)(?:\.txt|[0-9._-]*)$")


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

    calls: int  # how many are newer
    edits: Sequence[FileEdit]  # of the files that it shows
    is_outdated: bool  # nothing that it shows of them is current
    is_repeated: bool  # an equal call has a newer answer


class Candidate(NamedTuple):
    """An old call that can shrink."""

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


def candidates_among(
    calls: Sequence[ToolCall], activities: Sequence[Activity], held: Collection[str], archiver: Archiver
) -> list[Candidate]:
    """The calls that are not held and can shrink, oldest first."""
    candidates = []
    newer = _NewerCalls()
    for call, activity in zip(reversed(calls), reversed(activities)):
        is_failed_edit = activity.kind == "edit" and has_failed(call)
        if call.id not in held and _can_shrink(call):
            since = newer.since(call, activity, is_failed_edit)
            candidates.append(_candidate(call, activity, archiver.remains_of(call), since))
        newer.add(call, activity, is_failed_edit)
    candidates.reverse()
    return candidates


class _NewerCalls:
    """What the calls after the one in hand did. They are added from the newest back."""

    def __init__(self) -> None:
        self._count = 0
        self._edits: dict[str, list[FileEdit]] = defaultdict(list)  # by file
        self._rewritten: set[str] = set()  # the files of which any line may have changed
        self._answered: set[tuple[str, str]] = set()  # a tool, and its input

    def since(self, call: ToolCall, activity: Activity, is_failed_edit: bool) -> Since:
        files = activity.files if activity.kind in (*READS, "edit") else ()
        # A failed edit's text never reached the file.
        is_outdated = is_failed_edit or not self._rewritten.isdisjoint(files)
        edits: list[FileEdit] = []
        if not is_outdated:
            for file in files:
                edits += self._edits[file]
        is_repeated = (call.tool, call.use.input_json) in self._answered
        return Since(self._count, edits, is_outdated, is_repeated)

    def add(self, call: ToolCall, activity: Activity, is_failed_edit: bool) -> None:
        self._count += 1
        if not call.is_error and call.result_chars > _SHORT_RESULT:  # a short answer may only point to an earlier one
            self._answered.add((call.tool, call.use.input_json))
        if activity.kind == "edit" and not is_failed_edit:
            edit = FileEdit(call.input)
            is_understood = says_what_it_replaced(call, activity)
            for file in activity.files:
                self._edits[file].append(edit)
                if not is_understood or len(self._edits[file]) > _MOST_LATER_EDITS:
                    self._rewritten.add(file)
        self._rewritten.update(activity.overwritten)  # even if the call failed, which may have been afterwards


def _can_shrink(call: ToolCall) -> bool:
    output = call.output
    if output.images or not _is_short(output.text, call) or OPENING in output.text:
        return True
    return bool(_arguments_to_remove(call))


def _is_short(result: str, call: ToolCall) -> bool:
    """Whether a result is too short to be worth cutting."""
    return len(result) <= (SHORT_ERROR if call.output.is_error else _SHORT_RESULT)


def _candidate(call: ToolCall, activity: Activity, remains: Remains, since: Since) -> Candidate:
    removed = _arguments_to_remove(call)
    sources = list(_sources(call, remains, removed))
    kept_input, input_json = None, call.use.input_json
    if removed:
        kept_input = {name: value for name, value in call.input.items() if name not in removed}
        input_json = to_json(kept_input)
        remains = remains._replace(note=_naming(remains.note, removed))
    least_size = CALL_CHARS + len(input_json) + len(remains.note.showing(0).line())
    return Candidate(call, activity, since, remains, kept_input, sources, call_size(call), least_size)


def _naming(note: Note, removed: dict[str, str]) -> Note:
    """The note, with these arguments added to any that went earlier."""
    names = list(removed)
    if note.arguments:
        names.insert(0, note.arguments)
    chars = note.argument_chars + sum(map(len, removed.values()))
    return note._replace(arguments=", ".join(names), argument_chars=chars)


def _arguments_to_remove(call: ToolCall) -> dict[str, str]:
    """The long arguments, flattened. The text that an edit replaced goes with them, lest it stand alone."""
    if len(call.use.input_json) <= _LONG_ARGUMENT or not call.may_remove_arguments:
        return {}
    long, old = {}, {}
    for name, value in call.input.items():
        text = flatten(value)
        if len(text) > _LONG_ARGUMENT and can_be_named(name):
            long[name] = text
        elif len(text) > _SHORT_OLD_TEXT and name in OLD_TEXT_KEYS:
            old[name] = text
    return {**old, **long} if long else {}


def _sources(call: ToolCall, remains: Remains, removed: dict[str, str]) -> Iterator[Source]:
    """The quotes that an earlier compaction left, the arguments that go now, and last the result."""
    offset = 0
    for name, quote in remains.quotes:
        offset = call.output.text.index(label(name), offset) + len(label(name))
        yield Source(name, quote, offset, is_excerpt=True)
    for name, text in removed.items():
        if name not in OLD_TEXT_KEYS:
            yield Source(name, text, None, is_excerpt=False)
    offset = 0 if remains.is_start else len(call.output.text) - len(remains.result)
    yield Source(RESULT_LABEL, remains.result, offset, is_excerpt=not remains.is_whole)
