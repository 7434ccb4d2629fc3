"""The last resort: a summary takes the place of the oldest turns, which the archive gets word for word."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from ..archive.archiver import Archiver
from ..archive.entries import talk_entry
from ..archive.store import Archive
from ..core.edits import Edit
from ..core.lists import Line, references
from ..core.model import ToolCall
from ..core.notes import REF
from ..core.text import one_line
from ..formats.base import REMOVED
from ..formats.rounds import replaceable_rounds
from ..pipeline import Compaction
from .gauge import newest_reply
from .questions import Asking, Question, ask
from .steps import opening_length

_PROMPT = """\
Pause the work, and call no tool. To make room, the older turns of this conversation will be replaced by a summary \
that you write now. The first message and the newest turns stay. In at most {words} words, say what the user has asked \
for and ruled out, in their own words where these matter; what was decided and why; what is done and how it turned \
out; what is still open; and the names, paths, ids and figures that you will need. Carry over what still matters of \
any earlier summary. Reply with the summary alone."""
_HEADING = "[jevcompact: earlier turns were replaced by your own summary, below; recall ref={ref} searches them word for word]"
_HEADING_PATTERN = re.compile(rf"\[jevcompact: [^\n]*?recall ref=({REF})")
_NO_OPENING = "(The first message is not shown here. It will stay as it is.)"

# Shares of the limit.
_NEWEST_TURNS = 0.25
_LONGEST_SUMMARY = 0.25
_LEAST_SAVING = 0.15
_WORDS_PER_TOKEN = 0.03

_MOST_WORDS = 1500
_LINE_CHARS = 100


@dataclass(frozen=True)
class Plan:
    places: list[int]  # of the messages that go
    shown: int  # how many messages the writer is shown
    saving: int  # the tokens of `places`
    least_tokens: int  # that would be left if all that can go did

    def is_worthwhile(self, floor: int, limit: int) -> bool:
        return bool(self.places) and (self.saving > _LEAST_SAVING * limit or floor > limit >= floor - self.saving)


def plan(reading: Compaction, held: Sequence[ToolCall], limit: int) -> Plan:
    """The oldest rounds without a held call go, as far as one request can show them."""
    entries = reading.entries
    totals = [0, *accumulate(map(reading.tokens_of, entries))]
    staying = {call.call_index for call in held}
    reply = newest_reply(entries)
    opening = opening_length(entries)
    rounds = replaceable_rounds(reading.transcript)
    # The last request is in the provider's cache. It fits, unless the history has never been compacted.
    shown = max((end for end in [reply, *(each.start for each in rounds)] if totals[end] <= limit), default=0)

    # The newest turns get what the rest leaves of half of the limit, at most.
    fixed = totals[opening] + sum(reading.count(call.output.text) for call in held)
    newest_tokens = min(_NEWEST_TURNS * limit, limit / 2 - fixed)
    places: list[int] = []
    for each in rounds:
        if places and (totals[reply] - totals[each.start] <= newest_tokens or each.stop > shown):
            break
        if staying.isdisjoint(each):
            places += [place for place in each if entries[place].role not in ("", "system")]
    saving = sum(totals[place + 1] - totals[place] for place in places)
    first = next(index for index, entry in enumerate(entries) if entry.role not in ("", "system"))
    if places and first < opening < places[0] and _HEADING_PATTERN.match(entries[opening].text):
        places.insert(0, opening)
    return Plan(places, shown, saving, 0)


def written(plan: Plan, reading: Compaction, limit: int, may_show_opening: bool) -> Asking[str]:
    """Ask for the summary. Where the opening varies, it is written without that, so that it holds under any."""
    transcript = reading.transcript
    messages = list(transcript.items)
    if not may_show_opening:
        opening = [place for place in range(opening_length(reading.entries)) if reading.entries[place].role]
        for place in opening:
            messages[place] = REMOVED
        messages[opening[0]] = transcript.format.user_message(_NO_OPENING, like=transcript.items[opening[0]])
        transcript.mend(messages, first_change=0)
    messages = [message for message in messages[: plan.shown] if message is not REMOVED]
    prompt = _PROMPT.format(words=min(int(_WORDS_PER_TOKEN * limit), _MOST_WORDS))
    text = (yield from ask(Question("summary", messages, prompt))).strip()
    if (tokens := reading.count(text)) > _LONGEST_SUMMARY * limit:
        raise ValueError(f"the summary takes {tokens} tokens, which leaves too little of {limit}")
    return text


def archived(plan: Plan, reading: Compaction, text: str, archive: Archive) -> str:
    """Save all that is in the messages that go, and return the message that takes their place."""
    archiver, places = Archiver(archive), set(plan.places)
    calls = [call for call in reading.calls if call.call_index in places]
    paired = {half for call in calls for half in (call.use, call.output)}
    talk, earlier = [], []
    for entry in (reading.entries[place] for place in plan.places):
        for use in entry.uses:
            if use not in paired:
                talk.append(f"--- call of {use.tool} ---\n{use.input_json}")
        for output in entry.outputs:
            earlier += references(output.text)
            if output not in paired:
                talk.append(f"--- result ---\n{output.text}")
        if said := "\n".join(filter(None, [entry.aside, entry.text])):
            talk.append(f"--- {entry.role} ---\n{said}")
        if entry.role == "user" and (heading := _HEADING_PATTERN.match(entry.text)):
            earlier.append(heading[1])

    lines = [Line(one_line(f"{c.tool} {c.use.input_json}", _LINE_CHARS), archiver.ref_of(c)) for c in calls]
    refs = [ref for ref in dict.fromkeys(earlier) if archiver.has(ref)]
    lines.append(Line("what was said in the turns that a summary replaced", archiver._reserve(talk_entry("\n".join(talk), refs))))
    ref = archiver.list_ref(lines)
    archiver.save([Edit("", list_ref=ref)])
    return f"{_HEADING.format(ref=ref)}\n{text}"
