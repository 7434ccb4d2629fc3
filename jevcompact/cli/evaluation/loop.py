"""Replaying sessions as a loop under a token limit: what it costs, and what was in view when the agent needed it.

Before each reply, a *method* gets the view that it last returned, with the new messages added, and returns the view to
send. The agent's replies stay as they were recorded.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from ...compactor import Compactor
from ...core.errors import CeilingOutOfReach
from ...core.model import Message
from ...core.tokens import context_tokens, entry_tokens
from ...formats.plain import Plain
from .sessions import text_of
from .wants import NEWEST, wants_of

Method = Callable[[list[Message]], Sequence[Message]]

CACHE_READ, CACHE_WRITE = 0.1, 1.25  # Anthropic's prices, as multiples of that of an uncached token
LEAST_LENGTH = 1.5  # times the limit; a shorter session ends too soon after its first step to show anything
MOST_TALK = 2  # times the limit; past that no removal of calls helps, and each turn would be slower than the last
NOT_COMPACTING = "not compacting"

_PLAIN = Plain()


def tokens_of(message: Message) -> int:
    return entry_tokens(_PLAIN.read(message), context_tokens)


def compacting(token_limit: int) -> Method:
    """A `Compactor` with an archive and no advice. Where it would raise, the loop goes on with the best there is."""
    compactor = Compactor(token_limit, archive={}, format="plain")

    def method(view: list[Message]) -> Sequence[Message]:
        try:
            return compactor(view)
        except CeilingOutOfReach as error:
            return error.result.messages

    return method


class DroppingOldest:
    """At the limit, drops the oldest calls until half of it is left. The first and the newest messages stay."""

    def __init__(self, token_limit: int) -> None:
        self._token_limit = token_limit
        self._length = self._tokens = 0  # of the last view

    def __call__(self, view: list[Message]) -> list[Message]:
        self._tokens += sum(map(tokens_of, view[self._length :]))
        if self._tokens > self._token_limit:
            view = self._shrunk(view)
        self._length = len(view)
        return view

    def _shrunk(self, view: list[Message]) -> list[Message]:
        old = range(1, len(view) - NEWEST)
        answered_in = {result.tool_use_id: index for index in old for result in view[index].tool_results}
        calls = [(use.tool_use_id, index) for index in old for use in view[index].tool_uses]
        for call_id, made_in in calls:
            if call_id in answered_in and self._tokens > self._token_limit / 2:
                for index in (made_in, answered_in[call_id]):
                    self._tokens -= tokens_of(view[index])
                    view[index] = _without(view[index], call_id)
                    self._tokens += tokens_of(view[index])
        return [message for message in view if message.text or message.tool_uses or message.tool_results]


def _without(message: Message, call_id: str) -> Message:
    uses = [use for use in message.tool_uses if use.tool_use_id != call_id]
    results = [result for result in message.tool_results if result.tool_use_id != call_id]
    return replace(message, tool_uses=uses, tool_results=results)


# Each makes, from the limit, the method for one session.
METHODS: Mapping[str, Callable[[int], Method]] = {"jevcompact": compacting, "drop oldest": DroppingOldest}


class Comparison:
    """The totals of some methods, and of not compacting, over the sessions that are long enough for the limit."""

    def __init__(self, token_limit: int, methods: Mapping[str, Callable[[int], Method]] = METHODS) -> None:
        self.token_limit = token_limit
        self.sessions = self.too_short = self.ended_early = 0
        self.longest = 0  # tokens
        self.edits = self.names = 0  # that only old calls could supply
        self._methods = methods
        self._tallies: dict[str, _Tally] = defaultdict(_Tally)

    def add(self, session: Sequence[Message]) -> None:
        """Replay a session with each method."""
        seen = list(map(_see, session))
        tokens = sum(each.tokens for each in seen)
        self.longest = max(self.longest, tokens)
        if tokens < LEAST_LENGTH * self.token_limit:
            self.too_short += 1
            return
        talk = accumulate(context_tokens(message.text) for message in session)
        seen = seen[: sum(so_far <= MOST_TALK * self.token_limit for so_far in talk)]
        self.sessions += 1
        self.ended_early += len(seen) < len(session)

        replay = _Replay(seen, self.token_limit)
        self.edits += sum(want.old_edits for want in replay.wants.values())
        self.names += sum(want.old_names for want in replay.wants.values())
        replay.run_untouched(self._tallies[NOT_COMPACTING])
        for name, make in self._methods.items():
            replay.run(make(self.token_limit), self._tallies[name])

    def rows(self) -> dict[str, dict[str, float]]:
        """Each method's figures. A column that had nothing to measure is absent."""
        rows = {}
        for name, tally in self._tallies.items():
            row = {"steps": tally.steps / self.sessions}
            if tally.requests:
                row["cost"] = tally.cost / self._tallies[NOT_COMPACTING].cost
                row["tokens"] = round(tally.cost)
                row["over"] = tally.over / tally.requests
            if self.edits:
                row["edits"] = max(1 - tally.edits_missed / self.edits, 0)
            if self.names:
                row["names"] = max(1 - tally.names_missed / self.names, 0)
            rows[name] = {column: round(figure, 3) for column, figure in row.items()}
        return rows


@dataclass(frozen=True)
class _Seen:
    message: Message
    text: str
    tokens: int


def _see(message: Message) -> _Seen:
    return _Seen(message, text_of(message), tokens_of(message))


@dataclass
class _Tally:
    cost: float = 0  # in uncached tokens
    requests: int = 0
    steps: int = 0
    over: int = 0
    edits_missed: int = 0
    names_missed: int = 0

    def add_request(self, tokens: int, cached: int, token_limit: int) -> None:
        self.cost += CACHE_READ * cached + CACHE_WRITE * (tokens - cached)
        self.requests += 1
        self.over += tokens > token_limit


class _Replay:
    def __init__(self, session: Sequence[_Seen], token_limit: int) -> None:
        self.session = session
        self.token_limit = token_limit
        self.totals = [0, *accumulate(each.tokens for each in session)]
        messages = [each.message for each in session]
        self.requests = set(_requests(messages))
        first_over = min((index for index in self.requests if self.totals[index] > token_limit), default=len(session))
        self.wants = {index: want for index, want in wants_of(messages) if index >= first_over}

    def run_untouched(self, tally: _Tally) -> None:
        """With no method. To hand one the whole history on each turn would take quadratic time."""
        cached = 0
        for index in sorted(self.requests):
            tally.add_request(self.totals[index], cached, self.token_limit)
            cached = self.totals[index]

    def run(self, method: Method, tally: _Tally) -> None:
        view: list[_Seen] = []
        sent = 0  # how many of its messages were in the last request
        for index, recorded in enumerate(self.session):
            if index in self.requests:
                messages = method([each.message for each in view])
                unchanged = _count_unchanged(view, messages)
                view[unchanged:] = map(_see, messages[unchanged:])
                cached = sum(each.tokens for each in view[: min(unchanged, sent)])
                tally.add_request(sum(each.tokens for each in view), cached, self.token_limit)
                tally.steps += unchanged < sent
                sent = len(view)
            if want := self.wants.get(index):
                text = "\n".join(each.text for each in view)
                tally.edits_missed += sum(not all(line in text for line in lines) for lines in want.edits)
                tally.names_missed += sum(name not in text for name in want.names)
            view.append(recorded)


def _requests(session: Sequence[Message]) -> Iterator[int]:
    """The index of each message that starts a reply. A log has a row for each block of one."""
    unanswered = 0
    for index, message in enumerate(session):
        if index and message.role == "assistant" and session[index - 1].role != "assistant" and not unanswered:
            yield index
        unanswered += len(message.tool_uses) - len(message.tool_results)


def _count_unchanged(view: Sequence[_Seen], messages: Sequence[Message]) -> int:
    for count, (seen, message) in enumerate(zip(view, messages)):
        if seen.message is not message and seen.message != message:
            return count
    return min(len(view), len(messages))
