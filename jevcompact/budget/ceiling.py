"""Bringing a transcript under a token limit, in one large step so that the prompt cache breaks rarely."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..archive.archiver import Archiver
from ..archive.dropped import Group, with_drops
from ..core.edits import Edit, Edits, droppable_groups
from ..core.model import Entry, Output, ToolCall, Use
from ..core.notes import read_remains
from ..core.sizes import IMAGE_CHARS, call_size, input_json
from ..core.tokens import entry_tokens
from . import appraisal
from .activity import READS, Activity
from .appraisal import Appraisal
from .candidates import SHORT_ERROR, Candidate
from .rendering import edits_for

LANDING = 0.7  # of the limit

_NEAR_ENOUGH = 1.03
_LEAST_PROGRESS = 0.95
_BARE_SHARE = 2 / 3  # once calls must go, enough reads go to leave the rest of the room to excerpts
_LEAST_SAVING = 0.1  # of the transcript, for a step that cannot reach the limit
_LARGEST_BELIEVED_LOSS = 1000  # times what is left of a result: a note's sizes may be forged

_READ, _MAY_HAVE_CHANGED_SOMETHING, _SHORT_ERROR = range(3)  # the order in which calls are dropped


class Context(NamedTuple):
    """The transcript, as far as counting its tokens goes."""

    entries: Sequence[Entry]
    count: Callable[[str], int]
    tokens_after: Callable[[Edits], int]  # exact, but it rebuilds the transcript


class Floor(NamedTuple):
    """The smallest that the transcript can be, and the way there."""

    tokens: int
    limit: int
    edits: Edits
    bare: Edits  # the same with no call dropped
    calls: list[ToolCall]  # all that are not held
    drop_order: list[tuple[int, list[ToolCall]]]  # the groups that can go, each after its turn

    @property
    def fits(self) -> bool:
        return self.tokens <= self.limit


def floor_of(
    unheld: Sequence[tuple[ToolCall, Activity]],
    candidates: Sequence[Candidate],
    limit: int,
    context: Context,
    archiver: Archiver,
) -> Floor:
    calls = [call for call, _ in unheld]
    turns = {call.id: _turn_to_go(call, activity) for call, activity in unheld}
    groups = droppable_groups(context.entries, calls)
    drop_order = sorted(((max(turns[call.id] for call in group), group) for group in groups), key=lambda each: each[0])
    bare = edits_for(appraisal.bare(candidates), 0)
    edits = with_drops(bare, [group for _, group in drop_order], calls, lambda call: bare.get(call.id), archiver)
    return Floor(context.tokens_after(edits), limit, edits, bare, calls, drop_order)


def under_limit(
    appraisals: Sequence[Appraisal], room: float, floor: Floor, context: Context, archiver: Archiver
) -> Edits:
    """Edits that leave the candidates at most `room` characters, and fewer if that is not near the landing point."""

    def tokens_of(calls: Iterable[ToolCall], edits: Edits) -> int:
        return sum(_call_tokens(call, edits.get(call.id), context.count) for call in calls)

    # From here on, tokens are added up call by call. What is fixed is text and held calls.
    fixed = floor.tokens - tokens_of(floor.calls, floor.edits)
    target = max(LANDING * floor.limit, floor.tokens + (1 - LANDING) * (floor.limit - floor.tokens))
    allowed = target - fixed

    bare_tokens = tokens_of(floor.calls, floor.bare)
    dropped: list[Group] = []

    def dropping(edits: Edits) -> Edits:
        return with_drops(edits, dropped, floor.calls, lambda call: floor.bare.get(call.id), archiver)

    for turn, group in floor.drop_order if bare_tokens > allowed else ():
        is_enough = bare_tokens <= allowed * (_BARE_SHARE if turn == _READ else 1)
        # A few tiny calls are not worth a note, and would all stay.
        if is_enough and any(edit.drop for edit in dropping(floor.bare).values()):
            break
        dropped.append(group)
        bare_tokens -= tokens_of(group, floor.bare)

    gone = {call.id for group in dropped for call in group}
    left = [each for each in appraisals if each.candidate.call.id not in gone]
    while True:
        edits = dropping(edits_for(left, room))
        tokens, chars, bare_chars = tokens_of(floor.calls, edits), _size(left, edits), _size(left, floor.bare)
        if fixed + tokens <= min(_NEAR_ENOUGH * target, floor.limit) or room <= bare_chars:
            break
        share = (allowed - bare_tokens) / max(tokens - bare_tokens, 1)  # tokens follow characters only roughly
        room = int(bare_chars + (min(room, chars) - bare_chars) * min(share, _LEAST_PROGRESS))

    # The sums miss thinking that goes only with an edit which the floor makes and these edits do not.
    if context.tokens_after(edits) <= floor.limit:
        return edits
    edits = dropping(floor.bare)
    return edits if context.tokens_after(edits) <= floor.limit else floor.edits


def room_out_of_reach(
    candidates: Sequence[Candidate], fixed_size: int, keep: float, floor: Floor, context: Context
) -> float | None:
    """The candidates' room when the limit cannot be met, or None if the step would be too small to be worth it.

    `keep` applies to the original sizes here, or each turn would wear the calls down further.
    """
    room = keep * (fixed_size + sum(map(_original_size, candidates))) - fixed_size
    size = sum(candidate.size for candidate in candidates)
    bare_size = sum(call_size(each.call, floor.bare.get(each.call.id)) for each in candidates)
    if size <= max(room, bare_size):
        return None
    before = context.tokens_after({})
    saving = (before - context.tokens_after(floor.bare)) * min((size - room) / (size - bare_size), 1)
    return room if saving >= _LEAST_SAVING * before else None


def _turn_to_go(call: ToolCall, activity: Activity) -> int:
    if call.is_error and call.result_chars <= SHORT_ERROR:
        return _SHORT_ERROR
    return _READ if activity.kind in READS else _MAY_HAVE_CHANGED_SOMETHING


def _size(appraisals: Iterable[Appraisal], edits: Edits) -> int:
    return sum(call_size(each.candidate.call, edits.get(each.candidate.call.id)) for each in appraisals)


def _call_tokens(call: ToolCall, edit: Edit | None, count: Callable[[str], int]) -> int:
    if edit is None:
        use, output = call.use, call.output
    elif edit.drop:
        return 0
    else:
        use, output = Use(0, "", "", {}, input_json(call, edit)), Output(0, "", edit.text)
    return entry_tokens(Entry("assistant", uses=[use], outputs=[output]), count)


def _original_size(candidate: Candidate) -> int:
    """At least the size before any compaction, so that a second one finds nothing to do."""
    earlier = read_remains(candidate.call.output.text)
    if earlier is None:
        return candidate.size
    # An argument is larger as JSON than its note says.
    lost = earlier.note.chars + 1.2 * earlier.note.argument_chars + IMAGE_CHARS * earlier.note.images
    return (
        candidate.size
        - candidate.call.result_chars
        + int(min(lost, _LARGEST_BELIEVED_LOSS * candidate.call.result_chars))
    )
