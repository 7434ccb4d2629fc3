"""What a rule asks for, and where in the transcript that lands."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .model import Action, Entry, Reason, ToolCall
from .result import Decision


@dataclass(frozen=True)
class Span:
    """A range of the result's text that an edit kept. `argument` is None, since arguments are never quoted."""

    argument: str | None
    start: int
    end: int


@dataclass(frozen=True)
class Edit:
    """What becomes of one call."""

    text: str  # the new result, which replaces its text and its images
    input: dict[str, Any] | None = None  # the new input, if arguments were removed
    drop: bool = False  # both halves go, and the fields above mean nothing
    kept: tuple[Span, ...] = ()
    ref: str = ""  # of the archive entry that holds the original
    list_ref: str = ""  # of the list that this result carries
    line: str = ""  # that the list shows for a dropped call, if any


Edits = dict[str, Edit]  # by call id


@dataclass
class Patch:
    """The edits that fall on one item, by slot."""

    uses: dict[Hashable, Edit]
    outputs: dict[Hashable, Edit]


@dataclass(frozen=True)
class Usage:
    """What a rule asked of Jev: the largest state, and the requests that were answered."""

    state_tokens: int = 0
    state_stage: str = ""
    requests: int = 0


@dataclass(frozen=True)
class Plan:
    """A rule's whole answer."""

    decisions: list[Decision]
    edits: Edits
    usage: Usage
    floor_tokens: int | None = None
    fits: bool = True


def decision(
    call: ToolCall,
    action: Action,
    reason: Reason,
    keep_call: float | None = None,
    keep_result: float | None = None,
    score: float | None = None,
) -> Decision:
    use, indexes = call.use, (call.call_index, call.result_index)
    return Decision(call.id, use.id, use.tool, action, reason, *indexes, keep_call, keep_result, score)


def droppable_groups(entries: Sequence[Entry], calls: Iterable[ToolCall]) -> list[list[ToolCall]]:
    """Those of `calls` that the provider lets go, in the smallest groups that must go together."""
    bond_sizes = Counter(use.bond for entry in entries for use in entry.uses if use.bond is not None)
    groups: dict[Hashable, list[ToolCall]] = defaultdict(list)
    for call in calls:
        if call.may_drop:
            groups[(call.id, None) if call.use.bond is None else (None, call.use.bond)].append(call)
    return [group for group in groups.values() if len(group) == bond_sizes.get(group[0].use.bond, 1)]


def patches(calls: Sequence[ToolCall], edits: Mapping[str, Edit]) -> Iterator[tuple[int, Patch]]:
    """Each item's index and patch. Each is given once it is complete: thousands at once keep the collector busy."""
    edited = [call for call in calls if call.id in edits]
    halves_left = Counter(index for call in edited for index in (call.call_index, call.result_index))
    by_index: dict[int, Patch] = defaultdict(lambda: Patch({}, {}))
    for call in edited:
        edit = edits[call.id]
        by_index[call.result_index].outputs[call.output.slot] = edit
        if edit.drop or edit.input is not None or call.use.mirrored:
            by_index[call.call_index].uses[call.use.slot] = edit
        for index in (call.call_index, call.result_index):
            halves_left[index] -= 1
            if not halves_left[index] and index in by_index:
                yield index, by_index.pop(index)
