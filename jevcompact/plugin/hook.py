"""The answer to one compaction event. It has one of four forms:

    {"messages", "toast", "log"}   the shorter conversation; a number stands for that message of the event, untouched
    {"fallback", "log"}            the reason to leave this compaction to the built-in summary
    {"skip", "log"}                the reason to leave the conversation as it is
    {"prompt", "seconds"}          ask the session's model this, and send the request again with its `advice`

Entries reach the archive only with the first, so a compaction that is given up leaves nothing behind.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import InvalidAdvice, InvalidTranscript, JevCompactError
from ..core.lists import references
from ..core.notes import read_note
from ..core.options import BudgetOptions
from ..core.user_text import recent_prompts
from ..formats.base import REMOVED
from ..pipeline import Compaction, Outcome
from . import news
from .context import fill_of
from .folders import disk_errors, session_archive
from .host import HostMessages
from .settings import read_options

if TYPE_CHECKING:
    from ..jev.asking import JevAsker

_LOCALLY = "scored locally"
_LONG_RESULT_CHARS = 1000  # well over the size of a note


class Attempt(NamedTuple):
    """One run of the rule, with the archive entries that it would add."""

    outcome: Outcome
    entries: dict[str, str]

    @property
    def tokens(self) -> int:
        """Our estimate of the conversation that it leaves."""
        return self.outcome.result.stats.tokens_after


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
        self.advice = request.get("advice")
        self.settings, self.options = read_options(request["options"])
        self.compaction = Compaction(self.messages, self.options, HostMessages(api, request["model"]), "keep")

        self.instructions = event.get("instructions")  # the text after /compact
        if self.instructions:
            goal = self.options.goal or "\n".join(recent_prompts(self.compaction.entries))
            self.options = replace(self.options, goal=f"{self.instructions}\n{goal}")

        self.is_typed = event["trigger"] == "manual"  # the shim gives its own /compact another trigger
        is_subagent = bool(event.get("agentId"))
        self.fill = fill_of(request["context"], self.compaction, self.settings.compact_at_percent, is_subagent)

        self.archive = None
        if self.settings.archive:
            refs = [ref for call in self.compaction.calls for ref in references(call.output.text)]
            self.archive = session_archive(request["folder"], refs)

    def answer(self) -> dict[str, Any]:
        if self.settings.rule == "threshold" or self.settings.scorer == "jev":
            return self._with_jev()
        if self.settings.scorer == "local":
            return self._conclude(self._shrink(), _LOCALLY)
        if self.advice is None:
            return self._ask_for_advice()
        return self._with_advice(self.advice)

    def _ask_for_advice(self) -> dict[str, Any]:
        # Advice changes what stays, but not how much, and asking is a waste if the summary must run anyway.
        # Where a quick estimate leaves that in doubt, a local run settles it.
        if self._objection(self._modest_estimate()):
            attempt = self._shrink()
            if self._objection(attempt.tokens):
                return self._conclude(attempt, _LOCALLY)
        prompt = self.compaction.advice_prompt()
        if not prompt:
            return self._conclude(self._shrink(), _LOCALLY)
        if self.instructions:  # the model has not seen the command
            prompt = f"The user says what matters now: {self.instructions}\n\n{prompt}"
        return {"prompt": prompt, "seconds": self.settings.advice_seconds}

    def _modest_estimate(self) -> int:
        """The conversation's tokens after the budget rule, if it took its share only from the ends of long results."""
        assert isinstance(self.options, BudgetOptions)
        tokens = 0
        for call in self.compaction.calls:
            if not call.held:
                tokens += self.compaction.count(call.output.text[_LONG_RESULT_CHARS:])
        return self.fill.estimate - int(tokens * (1 - (self.options.keep or 0.3)))

    def _with_advice(self, advice: Mapping[str, str]) -> dict[str, Any]:
        if "failure" in advice:
            return self._conclude(self._shrink(), f"{_LOCALLY}, as {advice['failure']}")
        try:
            attempt = self._shrink(advice=advice["reply"])
        except InvalidAdvice:
            return self._conclude(self._shrink(), f"{_LOCALLY}, as the model's reply held no usable advice")
        return self._conclude(attempt, "scored with the model's advice")

    def _with_jev(self) -> dict[str, Any]:
        from ..jev.client import JevClient  # slow to import, and no other scorer needs it

        try:
            with JevClient(self.settings.api_key, self.settings.model, self.settings.base_url) as jev:
                attempt = self._shrink(asker=jev)
        except JevCompactError as error:
            if self.settings.rule == "threshold":
                raise
            return self._conclude(self._shrink(), f"{_LOCALLY}, as Jev failed: {error}")
        if not attempt.outcome.result.stats.requests:
            return self._conclude(attempt, "nothing to ask Jev")
        return self._conclude(attempt, "scored by Jev")

    def _shrink(self, asker: JevAsker | None = None, advice: str | None = None) -> Attempt:
        """Runs the rule, and runs it harder only as far as getting under the trigger needs."""

        def run(**changes: Any) -> Attempt:
            entries: dict[str, str] = {}
            staged = None if self.archive is None else ChainMap(entries, self.archive)
            self.compaction.options = replace(self.options, **changes)
            return Attempt(self.compaction.run(asker, advice, staged), entries)

        usual = run()
        if self.fill.is_under_trigger(usual.tokens) or not isinstance(self.options, BudgetOptions):
            return usual
        limited = run(token_limit=self.fill.ceiling())
        if limited.outcome.result.stats.calls_dropped:
            # The rule aims well under a ceiling, and may have dropped calls that the trigger alone has room for.
            bare = run(keep=0)
            if self.fill.is_under_trigger(bare.tokens):
                return bare
        return limited

    def _objection(self, tokens: int) -> str:
        """Why the built-in summary would serve better than a conversation of this size, or nothing."""
        saved = (self.fill.estimate - tokens) / max(self.fill.estimate, 1)
        least = self.settings.min_reduction_ratio
        if saved <= 0:
            return "there is no old tool output to remove"
        if not self.fill.is_under_trigger(tokens):
            after = self.fill.after(tokens)
            return f"about {after:,} tokens would remain, over the trigger of {self.fill.trigger:,.0f}"
        if saved < least:
            return f"the saving of {int(100 * saved)}% is under the minimum of {least:.0%}"
        return ""

    def _can_wait(self) -> bool:
        """Whether this is a repeated /compact that the trigger does not call for.

        It finds little to remove because the last one did its job. A summary would take every call and note with it.
        """
        was_compacted = any(read_note(call.output.text) for call in self.compaction.calls)
        return self.is_typed and was_compacted and not self.fill.is_known_to_be_full

    def _conclude(self, attempt: Attempt, scored: str) -> dict[str, Any]:
        """Accepts the attempt or gives it up. `scored` says who scored it."""
        outcome = attempt.outcome
        log = news.log_lines(outcome.result)
        if objection := self._objection(attempt.tokens):
            if self._can_wait():
                return {"skip": f"{objection}; for the built-in summary, type /compact summary", "log": log}
            return {"fallback": f"{objection}; {scored}", "log": log}

        if self.archive is not None:
            with disk_errors():
                self.archive.update(attempt.entries)
        messages = []
        for index, (old, new) in enumerate(zip(self.messages, outcome.rebuilt.items)):
            if new is old:
                messages.append(index)
            elif new is not REMOVED:
                messages.append(new)
        return {"messages": messages, "toast": news.toast(outcome.result.stats, self.fill, scored), "log": log}
