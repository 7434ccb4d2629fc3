"""Numbering the turns, and the order of turns that providers demand.

A *turn* is one message as the provider counts it, however many items a format splits it into.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence

from ..core.model import Entry, Output, Use


def both_results(previous: Entry, entry: Entry) -> bool:
    """The results of one reply are one turn. An entry that also makes a call is a new reply."""
    return bool(previous.outputs and entry.outputs and not entry.uses)


def same_side(previous: Entry, entry: Entry) -> bool:
    """For formats that split any message into items: neighbours from one side are one turn."""
    return previous.role == entry.role


def number_turns(entries: Sequence[Entry], share_a_turn: Callable[[Entry, Entry], bool] = both_results) -> None:
    """Give each entry that the model sees a turn of its own, unless it shares one with the entry before it."""
    turn, previous = -1, Entry()
    for entry in entries:
        if entry.role:
            if not share_a_turn(previous, entry):
                turn += 1
            entry.turn, previous = turn, entry


def number_turns_by_reply(entries: Sequence[Entry], reply_ids: Iterable[Hashable]) -> None:
    """For hosts that put results between the parts of one reply. Replies get odd turns, and what follows even ones."""
    turns: dict[Hashable, int] = {}
    reply_turn = -1
    for entry, reply_id in zip(entries, reply_ids):
        if entry.role == "assistant":
            entry.turn = reply_turn = turns.setdefault(reply_id, 2 * len(turns) + 1)
        elif entry.role:
            entry.turn = reply_turn + 1


def forget_replaced_history(entries: list[Entry], keep: Callable[[Entry], bool] = lambda entry: False) -> None:
    """A provider ignores what comes before its own newest summary, so that is neither counted nor edited."""
    summaries = [index for index, entry in enumerate(entries) if entry.replaces_history]
    for index in range(max(summaries, default=0)):
        if entries[index].role != "system" and not keep(entries[index]):
            entries[index] = Entry()


def forbid_dropping(halves: Iterable[Use | Output]) -> None:
    """Let these calls be shortened, but not dropped."""
    for half in halves:
        half.may_drop = False


def keep_turn_order(entries: Sequence[Entry]) -> None:
    """A user turn must end the conversation and precede a system message; an assistant turn must follow one."""
    previous = Entry()
    a_reply_may_be_left, open_calls = False, 0  # since the last prompt
    for entry in [*entries, Entry("system")]:
        if entry.role == "system" and (a_reply_may_be_left or open_calls > 0):
            forbid_dropping(previous.outputs[:1])
        if previous.role == "system":
            forbid_dropping(entry.uses[:1])

        open_calls = max(open_calls + len(entry.uses) - len(entry.outputs), 0)
        if entry.role == "assistant":
            a_reply_may_be_left |= is_left_without_calls(entry)
        elif entry.role == "user" and entry.text and not entry.outputs:
            a_reply_may_be_left, open_calls = False, 0
        only_thinks = entry.thinking_blocks and not entry.text and not entry.uses  # so it may go with its neighbour
        if entry.role and not only_thinks:
            previous = entry


def is_left_without_calls(entry: Entry) -> bool:
    return entry.outlives_calls or not entry.uses
