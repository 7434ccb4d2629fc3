"""The last resort: a summary takes the place of the oldest turns, which the archive gets word for word."""

from __future__ import annotations

import json
import re
from binascii import b2a_base64
from collections.abc import Collection, Sequence
from itertools import accumulate

from ..archive.archiver import Archiver
from ..archive.entries import talk_entry
from ..core.edits import Edit
from ..core.lists import Line, references
from ..core.model import Entry
from ..core.notes import REF
from ..core.text import one_line
from ..formats.base import REMOVED
from ..formats.records import fields_of
from ..formats.rounds import replaceable_rounds
from .gauge import newest_reply
from .questions import Question
from .reading import Reading
from .steps import opening_length, settled_length, summary_place
from .views import View

NEWEST_PROMPT = "newest_prompt"  # a reason to stay, beside those that calls have

_PROMPT = """\
Pause the work, and call no tool. To make room, the older turns of this conversation will be replaced by a summary \
that you write now. The first message and the newest turns stay. In at most {words} words, say what the user has asked \
for and ruled out, in their own words where these matter; what was decided and why; what is done and how it turned \
out; what is still open; the rules that you were given; and the names, paths, ids and figures that you will need. \
Carry over what still matters of any earlier summary. Reply with the summary alone."""
_HEADING = "[jevcompact: your own summary of earlier turns follows; recall ref={ref} searches them word for word]"
_ANY_HEADING = re.compile(rf"\[jevcompact: [^\n]*?recall ref=({REF})")
_NO_OPENING = "(The first message is not shown here. It will stay as it is.)"
_UNSHOWN = "\n\nThe conversation went on as follows, which is too long to show in full. Cover it too.\n\n"
_GAP = "\n[The middle is left out here. Say in the summary that it has to be recalled.]\n"

_WORDS_PER_TOKEN, _MOST_WORDS = 0.03, 1500  # that are asked for, by the limit
_LONGEST_SUMMARY, _SHORTEST_EXCERPT = 0.25, 0.05  # of the limit
_LINE_CHARS = 100


def oldest(view: View, reading: Reading, newest_tokens: float, staying: Collection[str]) -> list[int]:
    """The places of all but the newest so many tokens, and the rounds with something that stays for these reasons."""
    entries, totals = reading.entries, _totals(reading)
    held = {call.call_index for call in reading.calls if call.pinned or reading.held.get(call.id) in staying}
    if NEWEST_PROMPT in staying:
        held.update(_newest_prompt(entries))
    last_request = totals[newest_reply(entries)]
    places = []
    for each in _rounds(view, reading):
        has_summary = any(_is_summary(entries[place]) for place in each)
        if held.isdisjoint(each) and (has_summary or last_request - totals[each.start] > newest_tokens):
            places += [place for place in each if entries[place].role not in ("", "system")]
    return places if places and not _is_summary(entries[places[-1]]) else []


def stand_in(limit: int) -> str:
    """A text as long as the summary should be."""
    return _HEADING + " word" * _words(limit)


def question(view: View, reading: Reading, places: list[int], opening_varies: bool) -> tuple[Question, list[int]]:
    """The request for a summary, and those of the places that it covers.

    It shows the last request, which the provider has in its cache. Of a history that was never compacted it shows as
    much as fits. Of a round that could never fit, the prompt quotes the start and the end.
    """
    entries, totals, transcript = reading.entries, _totals(reading), reading.transcript
    ends = [each.stop for each in _rounds(view, reading)]
    shown = max((end for end in ends if totals[end] <= reading.limit), default=ends[0])
    earlier_summary = max((place for place in places if _is_summary(entries[place])), default=0)
    first_new = next(place for place in places if place > earlier_summary)
    covered = max(shown, next(end for end in ends if end > first_new))

    messages = list(transcript.items)
    if opening_varies:  # then the summary is written without it, so that it holds under any
        opening = [place for place in range(opening_length(view.history.entries)) if entries[place].role]
        for place in opening:
            messages[place] = REMOVED
        messages[opening[0]] = transcript.format.user_message(_NO_OPENING, like=transcript.items[opening[0]])
        transcript.mend(messages, first_change=0)
    messages = [message for message in messages[:shown] if message is not REMOVED]
    prompt = _PROMPT.format(words=_words(reading.limit))
    places = [place for place in places if place < covered]
    if unshown := [line for place in places if place >= shown for line in _talk(entries[place])]:
        free = reading.limit - totals[shown] - reading.count(prompt + _UNSHOWN + _GAP)
        prompt += _UNSHOWN + _excerpt("\n".join(unshown), max(free, _SHORTEST_EXCERPT * reading.limit), reading)
    return Question("summary", messages, prompt), places


def checked(text: str, reading: Reading) -> str:
    if (tokens := reading.count(text)) > _LONGEST_SUMMARY * reading.limit:
        raise ValueError(f"the summary takes {tokens} tokens, which leaves too little of {reading.limit}")
    return text.strip()


def archived(reading: Reading, places: list[int], text: str) -> str:
    """Save all that is at these places, and return the text of the message that stands for them."""
    archiver, going = Archiver(reading.settings.archive), set(places)
    lines, paired = [], set()
    for call in reading.calls:
        if call.call_index in going:
            lines.append(Line(one_line(f"{call.tool} {call.use.input_json}", _LINE_CHARS), archiver.ref_of(call)))
            paired.update([call.use, call.output])

    talk, refs = [], []
    for place in places:
        entry = reading.entries[place]
        talk += _talk(entry, left_out=paired)
        if entry.other_parts or not all(output.may_edit for output in entry.outputs):  # such as a file or a picture
            talk.append(
                f"--- that message in full ---\n{json.dumps(reading.transcript.items[place], default=_as_json)}"
            )
        refs += [ref for output in entry.outputs for ref in references(output.text)]
        if _is_summary(entry):
            refs += _ANY_HEADING.findall(entry.text)
    talk_ref = archiver.reserve(talk_entry("\n".join(talk), filter(archiver.has, dict.fromkeys(refs))))
    ref = archiver.list_ref([Line("what was said in the turns that a summary replaced", talk_ref), *lines])
    archiver.save([Edit("", list_ref=ref)])
    return f"{_HEADING.format(ref=ref)}\n{text}"


def _talk(entry: Entry, left_out: Collection[object] = ()) -> list[str]:
    talk = [f"--- result ---\n{output.text}" for output in entry.outputs if output not in left_out]
    talk += [f"--- {entry.role} ---\n{said}" for said in (entry.aside, entry.text) if said]
    return talk + [f"--- call of {use.tool} ---\n{use.input_json}" for use in entry.uses if use not in left_out]


def _excerpt(text: str, tokens: float, reading: Reading) -> str:
    excerpt, half = text, len(text) // 2
    while half and (size := reading.count(excerpt)) > tokens:
        half = int(0.9 * half * tokens / size)
        excerpt = text[:half] + _GAP + text[len(text) - half :]
    return excerpt


def _newest_prompt(entries: Sequence[Entry]) -> list[int]:
    """Its place, and that of the newest words beside a later result. Those may be the user's, or only a reminder."""
    end = settled_length(entries)
    if not (end and entries[end - 1].outputs):  # what follows results stays anyway, and may be a reminder too
        end = len(entries)
    places: list[int] = []
    for place in reversed(range(end)):
        entry = entries[place]
        if entry.role == "user" and not entry.outputs:
            return places if _is_summary(entry) else [place, *places]
        if entry.outputs and entry.text and not places:
            places.append(place)
    return places


def _rounds(view: View, reading: Reading) -> list[range]:
    """Those that the provider lets go. Before them, one by one, come the prompts whose replies have been removed."""
    start = stop = summary_place(view.history.entries)
    while stop < newest_reply(reading.entries) and reading.entries[stop].role != "assistant":
        stop += 1
    prompts = [range(place, place + 1) for place in range(start, stop)]
    return [range(start, start), *prompts, *replaceable_rounds(reading.transcript)]


def _as_json(value: object) -> object:
    return b2a_base64(value, newline=False).decode() if isinstance(value, bytes) else fields_of(value) or str(value)


def _is_summary(entry: Entry) -> bool:
    return entry.role == "user" and _ANY_HEADING.match(entry.text) is not None


def _totals(reading: Reading) -> list[int]:
    """The tokens before each place."""
    return [0, *accumulate(map(reading.tokens_of, reading.entries))]


def _words(limit: int) -> int:
    return min(int(_WORDS_PER_TOKEN * limit), _MOST_WORDS)
