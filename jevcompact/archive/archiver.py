"""One compaction's dealings with the archive."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from ..core.edits import Edit
from ..core.errors import ArchiveError
from ..core.lists import CallList, Line
from ..core.model import ToolCall
from ..core.notes import Note, read_note, split_ending, split_note
from . import entries
from .store import RECORD_DIGITS, Archive, check_archive, read_intact, save_entries

_REF_DIGITS = 10


class Archiver:
    """Hands out references while a rule plans, and writes nothing until `save`. With no archive, it hands out none."""

    def __init__(self, archive: Archive | None) -> None:
        if archive is not None:
            check_archive(archive)
        self.archive = archive
        self._unsaved: dict[str, str] = {}  # entries, by reference
        self._recalled: dict[tuple[str, str], str] = {}  # by a `recall` call's id and text; checking one is slow

    def has(self, ref: str) -> bool:
        return self._entry(ref) is not None

    def first_ref(self, call: ToolCall) -> str:
        """The reference in the call's note, unless the archive shows that it is not this call's."""
        note, body = split_note(call.output.text)
        if note is None or call.output.images:
            return ""
        if self.archive is None:
            return note.ref
        entry = self._entry(note.ref)
        excerpt, _ = split_ending(body)
        is_held = entry is not None and entries.holds(entry, call, excerpt)
        return note.ref if is_held or note.ref == self._recalled_ref(call) else ""

    def ref_of(self, call: ToolCall, is_changed: bool = False, has_gaps: bool = False) -> str:
        """The reference under which the call can be recalled. With `is_changed`, recall says that its file changed.

        A recalled text keeps its first reference, unless it is to have gaps, which number the lines of its own result.
        """
        ref = ("" if has_gaps else self._recalled_ref(call)) or self.first_ref(call)
        if ref or self.archive is None:
            return self.changed_ref(ref) if is_changed else ref
        entry = entries.call_entry(call)
        if is_changed:
            entry = entries.marked_changed(entry)
        ref = self.reserve(entry)
        for image_ref, image in entries.image_entries(call).items():
            if not self.has(image_ref):
                self._unsaved.update({ref: entry, image_ref: image})  # `save` reaches an image through its call
        return ref

    def changed_ref(self, ref: str) -> str:
        """The reference of the same entry, with a mark that its file has changed."""
        entry = self._entry(ref)
        return ref if entry is None else self.reserve(entries.marked_changed(entry))

    def note_for(self, call: ToolCall, is_changed: bool = False, has_gaps: bool = True) -> Note:
        """The note for a call of which no text is left. An earlier note's sizes count only if its reference does."""
        ref = self.ref_of(call, is_changed, has_gaps)
        earlier = read_note(call.output.text)
        if earlier is not None and (self.archive is None or self.first_ref(call)):
            return replace(earlier, shown=0, is_changed=is_changed or earlier.is_changed, ref=ref)
        return Note(call.result_chars, images=call.output.images, is_changed=is_changed, ref=ref)

    def list_ref(self, lines: Iterable[Line]) -> str:
        """The reference of a list. Each line has that of a call, an earlier list or a summary."""
        if self.archive is None:
            return ""
        return self.reserve(entries.list_entry(f"{line.ref} {line.text}" for line in lines))

    def vouches_for(self, call_list: CallList) -> bool:
        """Whether a list was written with this archive, and is no imitation. With no archive we cannot tell."""
        if self.archive is None:
            return True
        saved = entries.parse(self._entry(call_list.ref) or "")
        if saved is None or saved.kind != entries.LIST:  # a call's entry holds tool output, which can imitate links
            return False
        return {(line.ref, line.text) for line in call_list.lines} <= set(saved.links)

    def reserve(self, entry: str) -> str:
        """The start of the entry's hash, longer only if another entry has that start. A damaged entry is replaced."""
        digest = entries.digest_of(entry)
        for digits in range(_REF_DIGITS, RECORD_DIGITS):
            ref = digest[:digits]
            taken_by = self._unsaved.get(ref) or self._entry(ref)
            if taken_by is None:
                self._unsaved[ref] = entry
                return ref
            if taken_by == entry:
                return ref
        raise ArchiveError(f"the archive holds something else under {digest}")

    def save(self, edits: Iterable[Edit]) -> None:
        """Write the entries that the edits name, and all that those link to."""
        wanted = [ref for edit in edits for ref in (edit.list_ref, edit.ref)]
        new = {}
        while wanted:
            ref = wanted.pop()
            if ref in self._unsaved:
                new[ref] = self._unsaved.pop(ref)
                wanted += entries.listed_refs(new[ref])
        if self.archive is not None:
            save_entries(self.archive, new)

    def _entry(self, ref: str) -> str | None:
        return read_intact(self.archive, ref) if ref and self.archive is not None else None

    def _recalled_ref(self, call: ToolCall) -> str:
        """The reference that a call of `recall` asked for, if asking again gives all that the call shows."""
        if self.archive is None or not re.fullmatch(entries.RECALL_NAME, call.tool):
            return ""
        key = call.id, call.output.text
        if key not in self._recalled:
            from .reading import recall_with_images  # slow to import, and most transcripts have no such call

            answer = recall_with_images(self.archive, **{str(name): value for name, value in call.input.items()})
            excerpt, _ = split_ending(split_note(call.output.text)[1])
            is_same = entries.is_excerpt(excerpt, answer.text) and call.output.images <= len(answer.images)
            self._recalled[key] = answer.ref if is_same else ""
        return self._recalled[key]
