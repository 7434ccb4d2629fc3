"""Bringing a transcript under a token limit, in one large step so that the prompt cache breaks rarely."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..archive.archiver import Archiver
from ..archive.dropped import announce
from ..core.edits import DROP, Edit, Edits, droppable_groups
from ..core.model import Entry, Output, ToolCall, Use
from ..core.notes import read_remains
from ..core.sizes import IMAGE_CHARS, call_size, input_json
from ..core.tokens import entry_tokens
from .activity import READS
from .candidates import Candidate
from .rendering import edits_for
from .scores import Appraisal

LANDING = 0.7  # of the limit

_NEAR_ENOUGH = 1.03
_LEAST_PROGRESS = 0.95
_BARE_SHARE = 2 / 3  # once calls must go, enough reads go to leave the rest of the room to excerpts
_LEAST_SAVING = 0.1  # of the transcript, for a step that cannot reach the limit
_LARGEST_BELIEVED_LOSS = 100_000  # characters: a note's sizes may be forged


class Context(NamedTuple):
    """The transcript, as far as counting its tokens goes."""

    entries: Sequence[Entry]
    count: Callable[[str], int]
    tokens_after: Callable[[Edits], int]  # exact, but it rebuilds the transcript


class Floor(NamedTuple):
    """The smallest that the transcript can be, and the way there."""

    edits: Edits
    tokens: int
    limit: int
    bare: Edits  # with no call dropped
    drop_order: list[list[ToolCall]]


def floor_of(appraisals: Sequence[Appraisal], limit: int, context: Context, archiver: Archiver) -> Floor:
    candidates = {each.candidate.call.id: each.candidate for each in appraisals}
    groups = droppable_groups(context.entries, [each.call for each in candidates.values()])
    groups.sort(key=lambda group: max(_reluctance(candidates[call.id]) for call in group))
    bare = edits_for(appraisals, 0)
    edits = _with_drops(bare, groups, appraisals, bare, archiver)
    return Floor(edits, context.tokens_after(edits), limit, bare, groups)


def under_limit(
    appraisals: Sequence[Appraisal], room: float, floor: Floor, context: Context, archiver: Archiver
) -> Edits:
    """Edits that leave at most `room` characters in the calls, and fewer if that is not near the landing point."""
    limit = floor.limit
    target = max(LANDING * limit, floor.tokens + (1 - LANDING) * (limit - floor.tokens))
    calls = [each.candidate.call for each in appraisals]

    def tokens_of(some_calls: Sequence[ToolCall], edits: Edits) -> int:
        return sum(_call_tokens(call, edits.get(call.id), context.count) for call in some_calls)

    # Text, and held calls. From here on, tokens are added up call by call rather than by rebuilding.
    fixed = floor.tokens - tokens_of(calls, floor.edits)
    allowed = target - fixed
    bare_tokens = tokens_of(calls, floor.bare)
    reads = {each.candidate.call.id for each in appraisals if not _reluctance(each.candidate)}
    dropped = []
    if bare_tokens > allowed:
        for group in floor.drop_order:
            if bare_tokens <= allowed * (_BARE_SHARE if all(call.id in reads for call in group) else 1):
                break
            dropped.append(group)
            bare_tokens -= tokens_of(group, floor.bare)

    gone = {call.id for group in dropped for call in group}
    left = [each for each in appraisals if each.candidate.call.id not in gone]
    bare_chars = sum(call_size(call, floor.bare.get(call.id)) for call in calls if call.id not in gone)
    while True:
        edits = _with_drops(edits_for(left, room), dropped, appraisals, floor.bare, archiver)
        tokens = tokens_of(calls, edits)
        if fixed + tokens <= min(_NEAR_ENOUGH * target, limit) or room <= bare_chars:
            break
        # Tokens follow characters only roughly.
        chars = min(room, sum(call_size(call, edits.get(call.id)) for call in calls))
        share = (allowed - bare_tokens) / max(tokens - bare_tokens, 1)
        room = int(bare_chars + (chars - bare_chars) * min(share, _LEAST_PROGRESS))

    # The sums miss thinking that goes only with an edit which the floor makes and these edits do not.
    for attempt in (edits, _with_drops(floor.bare, dropped, appraisals, floor.bare, archiver)):
        if context.tokens_after(attempt) <= limit:
            return attempt
    return floor.edits


def best_effort(appraisals: Sequence[Appraisal], keep: float, held_size: int, context: Context) -> Edits:
    """The limit is out of reach, so no call is dropped for it, and no small step breaks the cache.

    `keep` applies to the original sizes here, or each turn would wear the calls down further.
    """
    original = held_size + sum(_original_size(each.candidate) for each in appraisals)
    edits = edits_for(appraisals, keep * original - held_size)
    is_worth_it = context.tokens_after(edits) <= (1 - _LEAST_SAVING) * context.tokens_after({})
    return edits if is_worth_it else {}


def _with_drops(
    edits: Edits,
    dropped: Sequence[Sequence[ToolCall]],
    appraisals: Sequence[Appraisal],
    bare: Edits,
    archiver: Archiver,
) -> Edits:
    refs = {each.candidate.call.id: each.candidate.remains.note.ref for each in appraisals}
    drops = {call.id: DROP._replace(ref=refs[call.id]) for group in dropped for call in group}
    calls = [each.candidate.call for each in appraisals]
    return announce(dropped, calls, {**edits, **drops}, lambda call: bare.get(call.id), archiver)


def _reluctance(candidate: Candidate) -> int:
    """Reads go first, then calls that may have changed something, and short errors last."""
    if candidate.call.is_error and candidate.is_short:
        return 2
    return 0 if candidate.activity.kind in READS else 1


def _call_tokens(call: ToolCall, edit: Edit | None, count: Callable[[str], int]) -> int:
    if edit is None:
        use, output = call.use, call.output
    elif edit.drop:
        return 0
    else:
        use, output = Use(0, "", "", {}, input_json(call, edit)), Output(0, "", edit.text)
    return entry_tokens(Entry("assistant", uses=[use], outputs=[output]), count)


def _original_size(candidate: Candidate) -> int:
    """About the size before any compaction, and the same after each."""
    earlier = read_remains(candidate.call.output.text)
    if earlier is None:
        return call_size(candidate.call)
    lost = earlier.note.chars + earlier.note.argument_chars + IMAGE_CHARS * earlier.note.images
    return call_size(candidate.call) - candidate.call.result_chars + min(lost, _LARGEST_BELIEVED_LOSS)
