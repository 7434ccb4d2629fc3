"""An old call that is not held, and what it looks like in each state."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..archive.archiver import Archiver
from ..archive.lister import without_list
from ..core.edits import Edit, Span
from ..core.lists import ARROW, CHANGED, LONGEST_LINE, Line
from ..core.model import ToolCall
from ..core.notes import ENDED, Note, read_note, split_ending, split_note
from ..core.sizes import call_size
from ..core.text import clip, flatten, one_line, plural
from .activity import READS, Activity
from .advice import Opinion
from .history import Since
from .outcomes import TINY, outcome_of, with_failure
from .passages import Range, excerpt, find_passage

_LONG_ARGUMENT = 500  # characters, beyond which a call that has to stay loses an argument

# The most opening characters that come with passages. What is no file may have a warning in any words there.
_OPENING_OF_A_FILE, _OPENING = 160, 300
_TOOL_CHARS = 64
_LINE_ROOM = LONGEST_LINE - len(str(Line("", "0" * 12)))


def line_start(call: ToolCall, label: str) -> str:
    return f"{one_line(call.tool, _TOOL_CHARS)} {label}".strip().replace(ARROW, " ")


@dataclass(eq=False)
class Candidate:
    """Each state is worked out when it is first wanted. As an edit, None means the call as it is."""

    call: ToolCall
    activity: Activity
    since: Since
    label: str
    archiver: Archiver
    size: int
    opinion: Opinion | None
    mentions: Sequence[Range]  # where its result has a name from the user's prompt
    is_named: bool  # its arguments have such a name
    is_refetched: bool  # the agent has had to fetch it again
    is_foreign: bool  # it ends in a list that this archive does not know

    @property
    def is_read(self) -> bool:
        return self.activity.kind in READS or self.activity.kind == "tasks"  # the newest task list is held

    @property
    def has_long_arguments(self) -> bool:
        return len(self.call.use.input_json) > _LONG_ARGUMENT

    @cached_property
    def earlier_note(self) -> Note | None:
        return read_note(self.call.output.text)

    @property
    def is_only_a_note(self) -> bool:
        """Then a line says as much, in less room."""
        if self.earlier_note is None or self.has_long_arguments:
            return False
        body, _ = split_ending(split_note(self.call.output.text)[1])
        return not body

    @cached_property
    def may_stay_whole(self) -> bool:
        """An earlier note must go if it offers what this archive lacks, or hides that its file has changed."""
        note = self.earlier_note
        if note is None or self.is_foreign:
            return not self.is_foreign
        is_outdated = self.since.is_changed and not note.is_changed
        return not is_outdated and note.ref == self.archiver.first_ref(self.call)

    @cached_property
    def ref(self) -> str:
        return self.archiver.ref_of(self.call, self.since.is_changed)

    @cached_property
    def dropped(self) -> Edit:
        return Edit("", drop=True, ref=self.ref)

    @cached_property
    def line(self) -> Line:
        images = self.earlier_note.images if self.earlier_note else self.call.output.images
        ending = f", {plural(images, 'image')}" if images else ""
        if self.since.is_changed:
            ending += CHANGED
        if not self.is_read:
            ending += ARROW + self._outcome
        elif self.call.is_error or (self.call.result_chars <= TINY and self._outcome.endswith('"')):
            ending += f" = {self._outcome}".replace(ARROW, " ")
        return Line(clip(line_start(self.call, self.label), _LINE_ROOM - len(ending)) + ending, self.ref)

    @cached_property
    def bare(self) -> Edit | None:
        """The least that can stay: a note, and how the call ended."""
        call = self.call
        if not call.output.holds_text:
            return None
        note = self.archiver.note_for(call, self.since.is_changed, has_gaps=False)
        kept_input, removed = self._without_long_arguments()
        if removed:
            names = ", ".join(filter(None, [note.arguments, *removed]))
            note = replace(note, arguments=names, argument_chars=note.argument_chars + sum(removed.values()))
        if call.result_chars <= TINY and self.earlier_note is None and not self.is_foreign:
            text = "\n".join(filter(None, [replace(note, shown=note.chars).line(), call.output.text]))
            return self._if_smaller(Edit(text, kept_input, kept=(Span(None, 0, call.result_chars),), ref=note.ref))
        text = note.line()
        if call.is_error or (not self.is_read and not self._outcome.endswith(" chars")):
            text += f"\n{ENDED}{self._outcome}"
        return self._if_smaller(Edit(text, kept_input, ref=note.ref))

    @cached_property
    def passages(self) -> Edit | None:
        """The result cut to what is pointed at. A passage in the arguments needs none, since those stay whole."""
        call, text = self.call, self.call.output.text
        if self.earlier_note is not None or self.is_foreign or not call.output.holds_text:
            return None
        quotes = self.opinion.quotes if self.opinion else ()
        found = [passage for quote in quotes if (passage := find_passage(quote, text))]
        if self.opinion and not found and not any(find_passage(quote, self.activity.text) for quote in quotes):
            return None  # it wants the whole call, or we cannot tell which part
        opening = min(_OPENING_OF_A_FILE if self.activity.kind in ("view", "edit") else _OPENING, len(text) // 4)
        note = self.archiver.note_for(call, self.since.is_changed)
        edit = excerpt(text, [*found, *self.mentions], note, opening, closing=opening // 2)
        if call.is_error or not self.is_read:
            edit = with_failure(edit, self._outcome)
        return self._if_smaller(edit)

    @cached_property
    def _outcome(self) -> str:
        return outcome_of(without_list(self.call), self.activity)

    def _if_smaller(self, edit: Edit) -> Edit | None:
        return edit if call_size(self.call, edit) < self.size or not self.may_stay_whole else None

    def _without_long_arguments(self) -> tuple[dict[str, Any] | None, dict[str, int]]:
        """The input that is left, if any argument goes, and the length of each that does."""
        call = self.call
        if not self.has_long_arguments or not call.may_remove_arguments:
            return None, {}
        kept, removed = {}, {}
        for name, value in call.input.items():
            length = len(flatten(value))
            if length > _LONG_ARGUMENT and str(name).replace("-", "_").isidentifier():  # so that a note can name it
                removed[name] = length
            else:
                kept[name] = value
        return (kept if removed else None), removed
