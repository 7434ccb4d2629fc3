"""The candidates of one compaction, in the orders and groups in which they compete for room."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from ..core.edits import droppable_groups
from ..core.model import Entry, ToolCall
from .candidates import Candidate
from .ranking import score_of
from .survey import Survey


class Lineup:
    """Attributes:

    in_order, ranked: The candidates, with the oldest first and with the best first.
    required: Those that the provider does not let go.
    bonds: Those that stay or go together, by their bond.
    turns: The candidates between one prompt and the next, unless a held call stands among them.
    replies: The same for those that follow each speech, the user's or the assistant's.
    """

    def __init__(self, survey: Survey, entries: Sequence[Entry], jev_ranks: Mapping[str, float]) -> None:
        candidates = survey.candidates
        held = [call for call in survey.lister.calls if call.id in survey.held]
        self.in_order = candidates
        self.scores = {each: score_of(each, jev_ranks.get(each.call.id, 0)) for each in candidates}
        self.ranked = sorted(candidates, key=self.scores.__getitem__)[::-1]

        groups = droppable_groups(entries, [each.call for each in candidates])
        droppable = {call.id for group in groups for call in group}
        self.required = [each for each in candidates if each.call.id not in droppable]
        self.bonds: dict[Hashable, list[Candidate]] = defaultdict(list)
        for each in candidates:
            if each.call.id in droppable and each.call.use.bond is not None:
                self.bonds[each.call.use.bond].append(each)

        self.turns = _after_each_speech(("user",), candidates, held, entries)
        self.replies = _after_each_speech(("user", "assistant"), candidates, held, entries)


def _after_each_speech(
    roles: Collection[str], candidates: Sequence[Candidate], held: Sequence[ToolCall], entries: Sequence[Entry]
) -> list[list[Candidate]]:
    """The candidates from each speech in these roles to the next, leaving out those beside a held call."""
    speech_at = []  # for each entry, how many there have been
    speeches = 0
    for entry in entries:
        if entry.role in roles and not entry.outputs and entry.text.strip():
            speeches += 1
        speech_at.append(speeches)

    groups = defaultdict(list)
    for candidate in candidates:
        groups[speech_at[candidate.call.call_index]].append(candidate)
    for call in held:
        groups.pop(speech_at[call.call_index], None)
    return list(groups.values())
