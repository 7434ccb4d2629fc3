"""The answer to one compaction event. It has one of four forms:

    {"messages", "toast", "log"}   the shorter conversation; a number stands for that message of the event, untouched
    {"fallback", "log"}            the reason to leave this compaction to the built-in summary
    {"skip", "log"}                the reason to leave the conversation as it is
    {"prompt", "seconds"}          ask the session's model this, and send the request again with its `advice`

Entries reach the archive only with the first, so a compaction that is given up leaves nothing behind.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..archive.store import save_entries
from ..core.errors import InvalidAdvice, InvalidTranscript, JevCompactError
from ..core.lists import references, split_list
from ..core.model import Entry
from ..core.notes import read_note
from ..core.options import BudgetOptions, CompactOptions
from ..core.user_text import recent_prompts
from ..formats.base import REMOVED
from ..formats.transcript import Transcript
from ..pipeline import Compaction, Outcome
from . import news
from .context import fill_of
from .folders import session_archive
from .host import HostMessages
from .settings import read_options

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

_LOCALLY = "scored locally"


@dataclass(frozen=True)
class Attempt:
    """A run of the rule, with the entries that it would add to the archive."""

    outcome: Outcome
    unsaved: dict[str, str]


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    instructions = request["event"].get("instructions") or ""
    if instructions.lower().split()[:1] == ["summary"]:
        return {"fallback": "you asked for it", "log": []}
    try:
        return Hook(request).answer()
    except JevCompactError as error:
        return {"fallback": str(error), "log": []}


class Hook:
    """A request that has been read: the conversation, the options, the context's size and the archive."""

    def __init__(self, request: Mapping[str, Any]) -> None:
        event, api = request["event"], request["api"]
        if isinstance(api, dict):
            raise InvalidTranscript(f"Claude Code did not show the conversation: {api.get('deny')}")
        self.messages = event["messages"]
        self.instructions = event.get("instructions")  # the text after /compact
        self.advice = request.get("advice")
        self.settings, options = read_options(request["options"])

        host = HostMessages(api, request["model"])
        entries = Transcript(self.messages, host).entries
        self.fill = fill_of(event, request["context"], entries, self.settings.compact_at_percent)
        self.compaction = Compaction(self.messages, self._completed(options, entries), host)

        self.archive = None
        if self.settings.archive:
            refs = [ref for call in self.compaction.calls for ref in references(call.output.text)]
            self.archive = session_archive(request["folder"], refs)

    def _completed(
        self, options: BudgetOptions | CompactOptions, entries: Sequence[Entry]
    ) -> BudgetOptions | CompactOptions:
        """The user's options, with what this event adds to them."""
        if self.instructions:
            goal = options.goal or "\n".join(recent_prompts(entries))
            options = replace(options, goal=f"{self.instructions}\n{goal}")
        # Under its limit the rule changes nothing, so a /compact that comes early goes by `keep` alone.
        if isinstance(options, BudgetOptions) and self.fill.is_full:
            options = replace(options, token_limit=self.fill.token_limit())
        return options

    def answer(self) -> dict[str, Any]:
        if self.settings.rule == "threshold" or self.settings.scorer == "jev":
            return self._with_jev()
        if self.settings.scorer == "local":
            return self._conclude(self._run(), _LOCALLY)
        if self.advice is None:
            return self._ask_for_advice()
        return self._with_advice(self.advice)

    def _ask_for_advice(self) -> dict[str, Any]:
        # Advice changes what stays, but not how much. So a run without it shows whether asking would be a waste.
        attempt = self._run()
        prompt = "" if self._objection(attempt) else self.compaction.advice_prompt(self.archive)
        if not prompt:
            return self._conclude(attempt, _LOCALLY)
        return {"prompt": prompt, "seconds": self.settings.advice_seconds}

    def _with_advice(self, advice: Mapping[str, str]) -> dict[str, Any]:
        if "failure" in advice:
            return self._conclude(self._run(), f"{_LOCALLY}, as {advice['failure']}")
        try:
            attempt = self._run(advice=advice["reply"])
        except InvalidAdvice:
            return self._conclude(self._run(), f"{_LOCALLY}, as the model's reply held no usable advice")
        return self._conclude(attempt, "scored with the model's advice")

    def _with_jev(self) -> dict[str, Any]:
        from ..jev.client import JevClient  # slow to import, and no other scorer needs it

        try:
            with JevClient(self.settings.api_key, self.settings.model, self.settings.base_url) as jev:
                attempt = self._run(asker=jev)
        except JevCompactError as error:
            if self.settings.rule == "threshold":
                raise
            return self._conclude(self._run(), f"{_LOCALLY}, as Jev failed: {error}")
        if not attempt.outcome.result.stats.requests:
            return self._conclude(attempt, "nothing to ask Jev")
        return self._conclude(attempt, "scored by Jev")

    def _run(self, asker: JevAsker | None = None, advice: str | None = None) -> Attempt:
        unsaved: dict[str, str] = {}
        staged = None if self.archive is None else ChainMap(unsaved, self.archive)
        return Attempt(self.compaction.run(asker, advice, staged), unsaved)

    def _objection(self, attempt: Attempt) -> str:
        """Why the built-in summary would serve better, or nothing."""
        stats = attempt.outcome.result.stats
        saved = 1 - stats.tokens_after / max(stats.tokens_before, 1)
        after = self.fill.after(stats.tokens_after)
        least = self.settings.min_reduction_ratio
        if stats.tokens_after >= stats.tokens_before:
            return "there is no old tool output to remove"
        if after >= self.fill.trigger:
            return f"about {after:,} tokens would remain, over the trigger of {self.fill.trigger:,.0f}"
        if saved < least:
            return f"the saving of {int(100 * saved)}% is under the minimum of {least:.0%}"
        return ""

    def _can_wait(self) -> bool:
        """Whether this is a repeated /compact that the trigger does not call for.

        It finds little to remove because the last one did its job. A summary would take every note and list with it.
        """
        results = [call.output.text for call in self.compaction.calls]
        was_compacted = any(read_note(text) or split_list(text)[1] for text in results)
        return was_compacted and not self.fill.is_known_to_be_full

    def _conclude(self, attempt: Attempt, scored: str) -> dict[str, Any]:
        """Accepts the attempt or gives it up. `scored` says who scored it."""
        outcome = attempt.outcome
        log = news.log_lines(outcome.result)
        if objection := self._objection(attempt):
            if self._can_wait():
                return {"skip": f"{objection}; for the built-in summary, type /compact summary", "log": log}
            return {"fallback": f"{objection}; {scored}", "log": log}

        if self.archive is not None:
            save_entries(self.archive, attempt.unsaved)
        messages = []
        for index, (old, new) in enumerate(zip(self.messages, outcome.rebuilt.items)):
            if new is old:
                messages.append(index)
            elif new is not REMOVED:
                messages.append(new)
        toast = news.toast(self.compaction.calls, outcome, self.settings.rule, self.fill)
        return {"messages": messages, "toast": f"{toast}; {scored}", "log": log}
