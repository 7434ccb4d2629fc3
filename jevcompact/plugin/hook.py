"""The answer to one compaction event: a shorter conversation, or the reason to leave it to the built-in summary."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..core.errors import InvalidTranscript, JevCompactError
from ..core.result import Decision, Stats
from ..core.text import clip, plural
from ..formats.base import REMOVED
from ..jev.state import goal_for
from ..pipeline import Compaction, Outcome
from .context import Fill, fill_of
from .host import HostMessages
from .settings import Settings

_DECISIONS_PER_LINE = 25  # the host refuses a log line of more than 4,096 characters


def answer(request: Mapping[str, Any]) -> dict[str, Any]:
    """Either `messages`, in which a number stands for that message of the event, or a `fallback` reason."""
    try:
        return _compact(request["event"], request["api"], request.get("context", {}), request.get("options", {}))
    except JevCompactError as error:
        return {"fallback": str(error), "log": []}


def _compact(
    event: Mapping[str, Any], api: Any, context: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    settings = Settings(options)
    if isinstance(api, dict):
        raise InvalidTranscript(f"Claude Code did not show the conversation: {api.get('deny')}")
    messages = event["messages"]
    compaction = Compaction(messages, settings.rule_options, HostMessages(api, settings.protect_tools), "keep")
    if instructions := event.get("instructions"):
        goal = f"{instructions}\n{goal_for(compaction.entries, compaction.options.goal)}"
        compaction.options = replace(compaction.options, goal=goal)
    outcome, scorer = _run(compaction, settings)

    stats = outcome.result.stats
    fill = fill_of(context, compaction, stats, settings.compact_at_percent, is_subagent=bool(event.get("agentId")))
    log = _details(stats, outcome.result.decisions)
    if objection := _objection(stats, fill, settings.min_reduction_ratio):
        return {"fallback": f"{objection}; {scorer}", "log": log}
    pairs = enumerate(zip(messages, outcome.rebuilt.items))
    return {
        "messages": [index if new is old else new for index, (old, new) in pairs if new is not REMOVED],
        "toast": f"kept {stats.messages_after}/{stats.messages_before} messages, no summary; "
        f"about {fill.before:,} → {fill.after:,} tokens; {scorer}",
        "log": log,
    }


def _run(compaction: Compaction, settings: Settings) -> tuple[Outcome, str]:
    """The outcome, and words that say who scored it."""
    if not settings.asks_jev:
        return compaction.run(None), "scored locally"
    try:
        with settings.jev_client() as jev:
            outcome = compaction.run(jev)
    except JevCompactError as error:
        if settings.rule == "threshold":
            raise
        return compaction.run(None), f"scored locally, as Jev failed: {error}"
    return outcome, "scored by Jev" if outcome.result.stats.requests else "nothing to ask Jev"


def _objection(stats: Stats, fill: Fill, min_reduction_ratio: float) -> str:
    saved = (stats.tokens_before - stats.tokens_after) / max(stats.tokens_before, 1)
    if saved <= 0:
        return "there is no old tool output to remove"
    if saved < min_reduction_ratio:
        return f"the saving of {int(100 * saved)}% is under the minimum of {min_reduction_ratio:.0%}"
    if fill.after >= fill.trigger:
        return f"about {fill.after:,} tokens would remain, over the trigger of {fill.trigger:,.0f}"
    return ""


def _details(stats: Stats, decisions: Sequence[Decision]) -> list[str]:
    totals = (
        f"{plural(stats.calls, 'call')}: {stats.pinned} pinned, {stats.kept} kept, {stats.excerpted} excerpted, "
        f"{stats.results_dropped} truncated, {stats.calls_dropped} dropped; "
        f"{plural(stats.images_removed, 'image')} removed; "
        f"{plural(stats.requests, 'request')} to Jev; {stats.ms:.0f} ms"
    )
    old = [_described(each) for each in decisions if each.reason != "pinned"]
    return [totals, *("; ".join(old[at : at + _DECISIONS_PER_LINE]) for at in range(0, len(old), _DECISIONS_PER_LINE))]


def _described(decision: Decision) -> str:
    scores = {"call": decision.keep_call, "result": decision.keep_result}
    answers = "".join(f" {name}={score:.2f}" for name, score in scores.items() if score is not None)
    return f"{decision.id} {clip(decision.tool, 40)} {decision.action} ({decision.reason}){answers}"
