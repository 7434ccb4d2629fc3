"""Filling a room of so many characters: the state in which each candidate ends."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from math import inf

from ..core.edits import Edit, Edits
from ..core.model import Reason
from ..core.sizes import call_size
from .advice import SURE
from .candidates import Candidate
from .lineup import Lineup
from .survey import Survey

TRACES = 0.15  # of the room: for the list, and for showing a call in each reply that speaks
_TURNS = 0.5  # of the room: the most for showing a call in each turn
_HEADER_CHARS = 110  # of a list
_BARE_CHARS = 200  # set aside for a call that is to stay with only a note


class State(IntEnum):
    GONE = 0
    LINE = 1
    BARE = 2
    PASSAGES = 3
    WHOLE = 4


class Filling:
    """One way to fill a room. Candidates only ever move up, from gone towards whole, and only while they fit."""

    def __init__(self, survey: Survey, lineup: Lineup, room: float) -> None:
        self.survey = survey
        self.lineup = lineup
        self.states = dict.fromkeys(lineup.in_order, State.GONE)
        self.why_bare: dict[Candidate, Reason] = {}
        self.used = 0
        self.carrier: Candidate | None = None  # of the list
        self._earlier_lines: set[int] = set()  # the indexes of those that stay in view

        for candidate in lineup.required:
            self._leave_bare(candidate, "call_required", inf)
        free = max(room - self.used - _HEADER_CHARS - _BARE_CHARS, 0)
        for_turns = min(_BARE_CHARS * max(len(lineup.turns) - 1, 0), _TURNS * free)
        self._keep_best(self.used + free - for_turns - TRACES * free)
        self._choose_carrier()
        self._show_work(lineup.turns, min(self.used + _TURNS * free, room))
        self._leave_traces(min(self.used + TRACES * free, room))
        self._keep_best(room)

    def edits(self) -> Edits:
        edits, described = {}, {}
        shown = [self.survey.earlier_lines[index] for index in sorted(self._earlier_lines)]
        for candidate, state in self.states.items():
            if (edit := _edit(candidate, state)) is not None:
                edits[candidate.call.id] = edit
                if edit.ref:
                    described[candidate.call.id] = candidate.line
            if state == State.LINE:
                shown.append(candidate.line)
        carrier = self.carrier
        return self.survey.lister.with_list(edits, carrier.call if carrier else None, shown, described)

    def _keep_best(self, ceiling: float) -> None:
        """In order of rank: first what was pointed at, and then whole calls."""
        for candidate in self.lineup.ranked:
            if candidate.is_refetched and candidate.opinion and candidate.opinion.chance == SURE:
                self._raise(candidate, State.WHOLE, ceiling)  # or the agent would fetch it again, to check the gaps
            if candidate.opinion or candidate.mentions:
                self._raise(candidate, State.PASSAGES if candidate.passages else State.WHOLE, ceiling)
        for candidate in self.lineup.ranked:
            if not candidate.is_only_a_note:
                self._raise(candidate, State.WHOLE, ceiling)

    def _choose_carrier(self) -> None:
        """The newest call that is not whole. A list near the end leaves more of the prompt cache to the next step."""
        able = [each for each, state in self.states.items() if state < State.WHOLE and each.call.output.holds_text]
        self.carrier = min(reversed(able), key=self._drawbacks_as_carrier, default=None)
        if self.carrier is not None:
            self.used += _HEADER_CHARS
            self._leave_bare(self.carrier, "lists_dropped", inf)

    def _drawbacks_as_carrier(self, candidate: Candidate) -> tuple[bool, ...]:
        """The worst first."""
        call, would_go = candidate.call, self.states[candidate] == State.GONE
        brings_others = would_go and call.use.bond is not None
        return candidate.has_long_arguments, candidate.opinion is not None, brings_others, call.is_error

    def _leave_traces(self, ceiling: float) -> None:
        self._list(ceiling, is_read=False)
        replies = [[each for each in reply if not each.has_long_arguments] for reply in self.lineup.replies]
        self._show_work(replies, ceiling)
        self._list(ceiling, is_read=True)

    def _list(self, ceiling: float, is_read: bool) -> None:
        """Give lines to the reads or to the other calls, from the newest back, as far as they fit."""
        for candidate in reversed(self.lineup.in_order):
            wants_a_line = candidate.is_read == is_read and self.states[candidate] == State.GONE
            if wants_a_line and (self.carrier is None or not self._raise(candidate, State.LINE, ceiling)):
                return
        for index, line in reversed(list(enumerate(self.survey.earlier_lines))):
            if line.is_read == is_read:
                if self.used + len(str(line)) + 1 > ceiling:
                    return
                self.used += len(str(line)) + 1
                self._earlier_lines.add(index)

    def _show_work(self, groups: Sequence[Sequence[Candidate]], ceiling: float) -> None:
        """Let one call of each group stay. A model that sees reports of work with no calls goes on to invent them."""
        for group in reversed(groups):
            if group and all(self.states[candidate] <= State.LINE for candidate in group):
                plainest = min(group, key=lambda candidate: len(candidate.call.use.input_json))
                if not self._leave_bare(plainest, "shows_work", ceiling):
                    return

    def _leave_bare(self, candidate: Candidate, reason: Reason, ceiling: float) -> bool:
        if is_raised := self._raise(candidate, State.BARE, ceiling):
            self.why_bare[candidate] = reason
        return is_raised

    def _raise(self, candidate: Candidate, state: State, ceiling: float) -> bool:
        """Move a candidate up to `state`, unless that would take the room in use over `ceiling`."""
        before = self.states[candidate]
        if state <= before or (state == State.WHOLE and (candidate is self.carrier or not candidate.may_stay_whole)):
            return False
        growth = _size(candidate, state) - _size(candidate, before)
        if self.used + growth > ceiling:
            return False
        bonded = self._bonded_to(candidate) if before <= State.LINE < state else []
        growth += sum(_size(each, State.BARE) - _size(each, self.states[each]) for each in bonded)
        if self.used + growth > ceiling:
            return False
        self.used += growth
        self.states[candidate] = state
        for each in bonded:
            self.states[each], self.why_bare[each] = State.BARE, "call_required"
        return True

    def _bonded_to(self, candidate: Candidate) -> Iterable[Candidate]:
        return [each for each in self.lineup.bonds.get(candidate.call.use.bond, ()) if each is not candidate]


def _edit(candidate: Candidate, state: State) -> Edit | None:
    if state == State.GONE:
        return candidate.dropped
    if state == State.LINE:
        return Edit("", drop=True, ref=candidate.ref, line=str(candidate.line))
    if state == State.BARE:
        return candidate.bare
    return candidate.passages if state == State.PASSAGES else None


def _size(candidate: Candidate, state: State) -> int:
    if state == State.WHOLE:
        return candidate.size
    if state == State.GONE:
        return 0
    if state == State.LINE:
        return len(str(candidate.line)) + 1
    return call_size(candidate.call, _edit(candidate, state))
