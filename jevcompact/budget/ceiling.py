"""Bringing a transcript under a token limit, in one large step so that the prompt cache breaks rarely.

First the *floor* is found, with every call bare or dropped. If that fits, the step aims at a *target* well under the
limit. Calls are dropped only if they would pass the target even when bare, and the rest share the room that is left.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from ..archive.archiver import Archiver
from ..archive.dropped import Group, with_drops
from ..core.edits import Edit, Edits, droppable_groups
from ..core.model import Entry, Output, ToolCall, Use
from ..core.notes import read_remains
from ..core.sizes import IMAGE_CHARS, call_size, input_json
from ..core.tokens import entry_tokens, unspoken_tokens
from . import appraisal
from .activity import READS, Activity
from .appraisal import Appraisal
from .candidates import SHORT_ERROR, Candidate
from .rendering import edits_for

LANDING = 0.7  # of the limit: the target, unless the floor is near it or above it

_NEAR_ENOUGH = 1.03  # times the target
_LEAST_PROGRESS = 0.95  # each try leaves the excerpts at most this share of what they had
_BARE_SHARE = 2 / 3  # once calls must go, enough reads go to leave the rest of the room to excerpts
_LEAST_SAVING = 0.1  # of the transcript, for a step that cannot reach the limit
_LARGEST_BELIEVED_LOSS = 1000  # times what is left of a result: a note's sizes may be forged
_JSON_GROWTH = 1.2  # an argument is larger as JSON than its note says

# Calls are dropped in the order of these ranks.
_READ, _MAY_HAVE_CHANGED_SOMETHING, _SHORT_ERROR = range(3)


class Context(NamedTuple):
    """The transcript, as far as counting its tokens goes."""

    entries: Sequence[Entry]
    count: Callable[[str], int]
    entries_after: Callable[[Edits], Sequence[Entry]]  # slow, since it rebuilds the transcript
    tokens_of: Callable[[Sequence[Entry]], int]

    def tokens_after(self, edits: Edits) -> int:
        """The exact count."""
        return self.tokens_of(self.entries_after(edits))


class Floor(NamedTuple):
    """The smallest that the transcript can be, and the way there."""

    tokens: int
    limit: int
    edits: Edits
    bare: Edits  # the same with no call dropped
    calls: list[ToolCall]  # all that are not held
    drop_order: list[tuple[int, list[ToolCall]]]  # the groups that can go, each with its rank
    thinking_tokens: Counter[str]  # by call id: what a reply loses when that call is the last of it to go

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
    """Make every candidate bare, drop every call that can go, and count the tokens."""
    calls = [call for call, _ in unheld]
    ranks = {call.id: _drop_rank(call, activity) for call, activity in unheld}
    drop_order = []
    for group in droppable_groups(context.entries, calls):
        drop_order.append((max(ranks[call.id] for call in group), group))
    drop_order.sort(key=itemgetter(0))  # which is stable, so the oldest of a rank go first

    bare = edits_for(appraisal.bare(candidates), room=0)
    groups = [group for _, group in drop_order]
    edits = with_drops(bare, groups, calls, lambda call: bare.get(call.id), archiver)
    at_floor = context.entries_after(edits)
    thinking_tokens = _thinking_tokens(groups, bare, at_floor, context)
    return Floor(context.tokens_of(at_floor), limit, edits, bare, calls, drop_order, thinking_tokens)


def _thinking_tokens(groups: Sequence[Group], bare: Edits, at_floor: Sequence[Entry], context: Context) -> Counter[str]:
    """The thinking that bare calls leave and dropping removes. A reply's is put down to the last of its calls to go."""
    if not any(entry.opaque_tokens or entry.aside for entry in context.entries):
        return Counter()
    by_turn: Counter[int] = Counter()
    for when_bare, when_dropped in zip(context.entries_after(bare), at_floor):
        lost = unspoken_tokens(when_bare, context.count) - unspoken_tokens(when_dropped, context.count)
        by_turn[when_bare.turn] += lost
    last_to_go = {context.entries[call.call_index].turn: call.id for group in groups for call in group}
    return Counter({call_id: by_turn[turn] for turn, call_id in last_to_go.items()})


def under_limit(
    appraisals: Sequence[Appraisal], room: float, floor: Floor, context: Context, archiver: Archiver
) -> Edits:
    """Edits that leave the candidates at most `room` characters, and fewer if that is not near the target."""
    target = max(LANDING * floor.limit, floor.tokens + (1 - LANDING) * (floor.limit - floor.tokens))
    # An exact count is slow, so tokens are added up call by call. What is fixed is text and held calls.
    fixed_tokens = floor.tokens - _tokens(floor.calls, floor.edits, floor, context)
    allowed_tokens = target - fixed_tokens
    dropped, bare_tokens = _groups_to_drop(allowed_tokens, floor, context, archiver)

    dropped_ids = {call.id for group in dropped for call in group}
    staying = [each for each in appraisals if each.candidate.call.id not in dropped_ids]
    candidates = [each.candidate for each in staying]
    bare_size = _size(candidates, floor.bare)
    while True:
        edits = _dropping(dropped, edits_for(staying, room), floor, archiver)
        tokens = _tokens(floor.calls, edits, floor, context)
        if fixed_tokens + tokens <= min(_NEAR_ENOUGH * target, floor.limit) or room <= bare_size:
            break
        # Shrink the excerpts to the share of their tokens that fits. Tokens follow characters only roughly.
        share = (allowed_tokens - bare_tokens) / max(tokens - bare_tokens, 1)
        excerpts_size = min(room, _size(candidates, edits)) - bare_size
        room = int(bare_size + excerpts_size * min(share, _LEAST_PROGRESS))

    # The sums can be too low: an edit that only the floor makes may also remove thinking.
    if context.tokens_after(edits) <= floor.limit:
        return edits
    edits = _dropping(dropped, floor.bare, floor, archiver)
    if context.tokens_after(edits) <= floor.limit:
        return edits
    return floor.edits


def room_out_of_reach(
    candidates: Sequence[Candidate], fixed_size: int, keep: float, floor: Floor, context: Context
) -> float | None:
    """The candidates' room when the limit cannot be met, or None if the step would be too small to be worth it.

    `keep` applies to the original sizes here, or each turn would wear the calls down further.
    """
    room = keep * (fixed_size + sum(map(_original_size, candidates))) - fixed_size
    size = sum(candidate.size for candidate in candidates)
    bare_size = _size(candidates, floor.bare)
    if size <= max(room, bare_size):
        return None
    before = context.tokens_after({})
    saving_if_bare = before - context.tokens_after(floor.bare)
    saving = saving_if_bare * min((size - room) / (size - bare_size), 1)
    return room if saving >= _LEAST_SAVING * before else None


def _groups_to_drop(
    allowed_tokens: float, floor: Floor, context: Context, archiver: Archiver
) -> tuple[list[Group], int]:
    """The groups that must go for the other calls to fit when bare, and the tokens that those then take."""
    dropped: list[Group] = []
    bare_tokens = _tokens(floor.calls, floor.bare, floor, context)
    if bare_tokens <= allowed_tokens:
        return dropped, bare_tokens
    for rank, group in floor.drop_order:
        share = _BARE_SHARE if rank == _READ else 1
        if bare_tokens <= share * allowed_tokens:
            # That is enough, unless the calls are too few and tiny to be worth a note, and would all stay.
            edits = _dropping(dropped, floor.bare, floor, archiver)
            if any(edit.drop for edit in edits.values()):
                break
        dropped.append(group)
        bare_tokens -= _tokens(group, floor.bare, floor, context)
    return dropped, bare_tokens


def _dropping(groups: Sequence[Group], edits: Edits, floor: Floor, archiver: Archiver) -> Edits:
    """`edits`, with these groups dropped. One that is spared to be the carrier is left bare."""
    return with_drops(edits, groups, floor.calls, lambda call: floor.bare.get(call.id), archiver)


def _drop_rank(call: ToolCall, activity: Activity) -> int:
    if call.is_error and call.result_chars <= SHORT_ERROR:
        return _SHORT_ERROR
    return _READ if activity.kind in READS else _MAY_HAVE_CHANGED_SOMETHING


def _size(candidates: Iterable[Candidate], edits: Edits) -> int:
    return sum(call_size(each.call, edits.get(each.call.id)) for each in candidates)


def _tokens(calls: Iterable[ToolCall], edits: Edits, floor: Floor, context: Context) -> int:
    """The tokens of the calls that stay, with the thinking that would go with them."""
    tokens = 0
    for call in calls:
        edit = edits.get(call.id)
        if edit is None or not edit.drop:
            tokens += _call_tokens(call, edit, context.count) + floor.thinking_tokens[call.id]
    return tokens


def _call_tokens(call: ToolCall, edit: Edit | None, count: Callable[[str], int]) -> int:
    if edit is None:
        use, output = call.use, call.output
    else:
        use, output = Use(0, "", "", {}, input_json(call, edit)), Output(0, "", edit.text)
    return entry_tokens(Entry("assistant", uses=[use], outputs=[output]), count)


def _original_size(candidate: Candidate) -> int:
    """At least the size before any compaction, so that a second one finds nothing to do."""
    earlier = read_remains(candidate.call.output.text)
    if earlier is None:
        return candidate.size
    note, result_chars = earlier.note, candidate.call.result_chars
    by_the_note = note.chars + _JSON_GROWTH * note.argument_chars + IMAGE_CHARS * note.images
    believed = int(min(by_the_note, _LARGEST_BELIEVED_LOSS * result_chars))
    return candidate.size - result_chars + believed
