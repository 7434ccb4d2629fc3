"""Making the view from a step, and folding a new change into that step."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ..core.edits import Edit, Edits, Patch, patches
from ..core.model import Entry
from ..formats.base import REMOVED
from ..formats.transcript import Rebuilt, Transcript
from ..pipeline import Compaction
from .steps import Change, Step, settled_length, summary_place

INSERTED = -1  # the origin of a summary


class View:
    """What a step leaves of a history.

    The messages are made from the caller's present ones, so they have its objects, its fields and its cache marks.

    Attributes:
        messages: What the model gets.
        origins: The index in the history of each.
    """

    def __init__(self, history: Transcript, step: Step) -> None:
        self.history = history
        self.step = step
        items = _replayed(history, step)
        self.origins = [index for index in step.kept if items[index] is not REMOVED]
        self.origins += range(step.length, len(items))
        self.messages = [items[index] for index in self.origins]
        if step.summary:
            place = summary_place(history.entries)
            inserted = [*history.format.between_user_messages(), items[step.summary_index]]
            self.messages[place:place] = inserted
            self.origins[place:place] = [INSERTED] * len(inserted)

    def entries(self) -> list[Entry]:
        entries = []
        for origin, message in zip(self.origins, self.messages):
            is_as_read = origin != INSERTED and (
                message is self.history.items[origin] or not self.history.entries[origin].role
            )
            entries.append(self.history.entries[origin] if is_as_read else self.history.format.read(message))
        return entries

    def edited(self, compaction: Compaction, edits: Edits, rebuilt: Rebuilt) -> View:
        """The view after edits that were made on its messages."""
        changes = {(each.index, each.half, each.position): each for each in self.step.changes}
        for place, patch in patches(compaction.calls, edits):
            index = self.origins[place]
            for half in ("uses", "outputs"):
                # Halves that an earlier step dropped have a position in the history, but none in the view.
                keys = [(index, half, position) for position in range(len(getattr(self.history.entries[index], half)))]
                keys = [key for key in keys if key not in changes or not changes[key].drop]
                for key, part in zip(keys, getattr(compaction.entries[place], half)):
                    if (edit := getattr(patch, half).get(part.slot)) is not None:
                        earlier = changes[key].arguments if key in changes else None
                        arguments = earlier if edit.input is None else list(map(str, edit.input))
                        changes[key] = Change(*key, edit.drop, edit.text, arguments)
        return self._after(rebuilt.items, replace(self.step, changes=list(changes.values())))

    def summarised(self, reading: Transcript, places: Collection[int], summary: str, rests_on_opening: bool) -> View:
        """The view with a summary for the messages at these places, and for any earlier summary."""
        items = [REMOVED if place in places else message for place, message in enumerate(self.messages)]
        reading.mend(items, first_change=summary_place(self.history.entries))
        index = self.step.summary_index if self.step.summary else self.origins[min(places)]
        return self._after(
            items, replace(self.step, summary=summary, summary_index=index, rests_on_opening=rests_on_opening)
        )

    def without_bound_thinking(self, reading: Transcript) -> View:
        """The view with no thinking that is signed over what precedes it."""
        items = list(self.messages)
        reading.mend(items, first_change=0)
        return self._after(items, self.step)

    def _after(self, items: Sequence[Any], step: Step) -> View:
        """`items` line up with the messages of this view."""
        length = settled_length(self.history.entries)
        left = {origin: item for origin, item in zip(self.origins, items) if item is not REMOVED}
        kept = [origin for origin in left if 0 <= origin < length]
        altered = [origin for origin in kept if left[origin] is not self.history.items[origin]]
        changes = [change for change in step.changes if change.index in left]
        return View(self.history, replace(step, length=length, kept=kept, altered=altered, changes=changes))


def _replayed(history: Transcript, step: Step) -> list[Any]:
    """The history's items after the step. Only those that it keeps, and its summary, are of use."""
    items = list(history.items)
    if not step.length:
        return items
    gone = set(range(step.length)).difference(step.kept)
    mended = [REMOVED if index in gone else item for index, item in enumerate(items)]
    for index, patch in _patches(history.entries, step.changes).items():
        mended[index] = history.format.patch(items[index], patch)
    first_change = min([*gone, *step.altered], default=len(items))
    if step.summary:
        items[step.summary_index] = history.format.user_message(step.summary, like=items[step.summary_index])
        mended[step.summary_index] = items[step.summary_index]
        first_change = min(first_change, summary_place(history.entries) - 1)
    history.mend(mended, first_change)

    # Thinking that came after a step was signed over what that step left, so only what a step altered is taken.
    for index in step.altered:
        items[index] = mended[index]
    if step.summary and mended[step.summary_index] is not REMOVED:
        items[step.summary_index] = mended[step.summary_index]
    return items


def _patches(entries: Sequence[Entry], changes: Sequence[Change]) -> dict[int, Patch]:
    by_index: dict[int, Patch] = defaultdict(lambda: Patch({}, {}))
    for change in changes:
        part = getattr(entries[change.index], change.half)[change.position]
        arguments = None
        if change.half == "uses" and change.arguments is not None:
            arguments = {name: value for name, value in part.input.items() if str(name) in change.arguments}
        getattr(by_index[change.index], change.half)[part.slot] = Edit(change.text, arguments, change.drop)
    return by_index
