"""The ways to shrink a case's old calls: our rules, and three simple controls to compare them with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ...core.options import BudgetOptions, CompactOptions
from ...core.sizes import CALL_CHARS, call_size
from ...core.text import flatten
from ...jev.asking import JevAsker
from ...jev.scripted import ScriptedAsker
from ...pipeline import Compaction
from .cases import Case, call_text

_MASK_CHARS = 10  # a placeholder such as `[cleared]`
_CUT_MARK_CHARS = 20  # a mark such as `[... truncated ...]`
_UNRECORDED_ANSWER = 0.1


@dataclass(frozen=True)
class Kept:
    """What is left of the old calls: a text for each call that is still there, and their size."""

    texts: list[str]
    size: int


def by_rule(
    case: Case, options: BudgetOptions | CompactOptions, asker: JevAsker | None = None, advice: str | None = None
) -> Kept:
    """What one of our rules keeps. It gets an archive, so that the references in its notes count towards the size."""
    outcome = Compaction(case.past, options).run(asker, advice, archive={})
    old_ids = {call.tool_use_id for call in case.old}
    calls = Compaction(outcome.result.messages, options).calls
    left = [call for call in calls if call.tool_use_id in old_ids]
    return Kept(list(map(call_text, left)), sum(map(call_size, left)))


def recorded_asker(answers: Mapping[str, float]) -> JevAsker:
    """An asker that gives a call's recorded answer to either question about it, and a low one if there is none."""
    by_question = {}
    for call_id, answer in answers.items():
        by_question[f"call_{call_id}"] = by_question[f"result_{call_id}"] = answer
    return ScriptedAsker(by_question, default=_UNRECORDED_ANSWER)


def drop_oldest(case: Case, size: int) -> Kept:
    """Keep the newest whole calls that fit."""
    texts = []
    room = size
    for call in reversed(case.old):
        if call_size(call) <= room:
            room -= call_size(call)
            texts.append(call_text(call))
    return Kept(texts, size - room)


def mask_oldest(case: Case, size: int) -> Kept:
    """Keep as many uses as fit, and of their results the newest that fit."""
    calls = []
    room = size
    for call in reversed(case.old):
        masked_size = call_size(call) - call.result_chars + _MASK_CHARS
        if masked_size <= room:
            room -= masked_size
            calls.append(call)

    texts = []
    for call in calls:
        cost = call.result_chars - _MASK_CHARS
        if cost <= room:
            room -= cost
            texts.append(call_text(call))
        else:
            texts.append(flatten(call.input))
    return Kept(texts, size - room)


def head_and_tail(case: Case, size: int) -> Kept:
    """Cut the middle out of every long input and result, down to the one length at which they all fit."""
    if size >= case.size:
        return Kept(list(map(call_text, case.old)), case.size)
    halves = [(flatten(call.input), call.output.text) for call in case.old]
    lengths = [len(text) for both in halves for text in both]
    envelopes = (CALL_CHARS + _CUT_MARK_CHARS) * len(case.old)  # the second stands for the arguments' names
    cap = _highest_cap(lengths, size - envelopes)
    texts = [f"{_ends(arguments, cap)}\n{_ends(result, cap)}" for arguments, result in halves]
    return Kept(texts, envelopes + sum(min(length, cap) for length in lengths))


def _highest_cap(lengths: Sequence[int], room: int) -> int:
    """The most characters that each text may take, if all are to fit in `room`. A cut's mark always stays."""
    for done, length in enumerate(sorted(lengths)):
        equal_share = room // (len(lengths) - done)
        if length > equal_share:
            return max(equal_share, _CUT_MARK_CHARS)
        room -= length
    return max(lengths)


def _ends(text: str, cap: int) -> str:
    if len(text) <= cap:
        return text
    shown = cap - _CUT_MARK_CHARS
    head, tail = shown * 7 // 10, shown * 3 // 10
    return f"{text[:head]}\n{text[len(text) - tail :]}"


CONTROLS: dict[str, Callable[[Case, int], Kept]] = {
    "drop oldest": drop_oldest,
    "mask oldest": mask_oldest,
    "head and tail": head_and_tail,
}
