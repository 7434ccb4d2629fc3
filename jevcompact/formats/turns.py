"""What spans messages: numbering the turns, pairing calls that have no ids, and the order that providers demand.

A *turn* is one message as the provider counts it, however many items a format splits it into. An *exchange* is one
reply of the model with the results that answer it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from ..core.model import Entry, Output, Use

# The call ids that Anthropic and OpenAI issue. Their APIs accept two replies in a row.
_ID_OF_A_LENIENT_PROVIDER = r"toolu_\w+|call_(?=.*[A-Z])[A-Za-z0-9]{24}"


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


class Exchange:
    """A reply's calls and their results, with what would be left if all of them were dropped."""

    def __init__(self) -> None:
        self.uses: list[Use] = []
        self.outputs: list[Output] = []
        self.reply_is_left = False
        self.user_turn_is_left = False  # before the next reply


def exchanges(entries: Sequence[Entry]) -> list[Exchange]:
    """The exchanges in order. Results that follow no reply make one of their own."""
    found = [Exchange()]
    for entry in entries:
        current = found[-1]
        if entry.outputs:
            current.outputs += entry.outputs
            current.user_turn_is_left |= entry.outlives_calls
        elif entry.role == "assistant":
            if current.outputs:
                current = Exchange()
                found.append(current)
            current.uses += entry.uses
            current.reply_is_left |= _is_left_without_calls(entry)
        elif entry.role:
            current.user_turn_is_left = True
            found.append(Exchange())
    return found


def pair_by_order(exchange: Exchange) -> None:
    """Make up ids where calls or results have none, so that they pair by tool and order.

    If the calls and results do not match one for one, none of them pairs, and so all pass through.
    """
    uses, outputs = exchange.uses, exchange.outputs
    if all(use.id for use in uses) and all(output.id for output in outputs):
        return
    paired = {use.id for use in uses if use.id} & {output.id for output in outputs}
    uses = [use for use in uses if use.id not in paired]
    outputs = [output for output in outputs if output.id not in paired]
    if all(output.tool for output in outputs):  # each tool's results are in order, but tools may overtake each other
        uses.sort(key=lambda use: use.tool)
        outputs.sort(key=lambda output: output.tool)

    if len(uses) != len(outputs) or not all(map(_may_answer, uses, outputs)):
        for use in uses:
            use.id = use.id or "(unanswered)"
        for output in outputs:
            output.id = output.id or "(orphan)"
        return
    calls_of: Counter[str] = Counter()
    for use, output in zip(uses, outputs):
        calls_of[use.tool] += 1
        use.id = output.id = use.id or output.id or f"{use.tool}#{calls_of[use.tool]}"


def _may_answer(use: Use, output: Output) -> bool:
    return output.tool in ("", use.tool) and not (use.id and output.id)


def forbid_dropping(halves: Iterable[Use | Output]) -> None:
    """Let these calls be shortened, but not dropped."""
    for half in halves:
        half.may_drop = False


def drop_together(uses: Sequence[Use]) -> None:
    """Let these calls be dropped all at once or not at all, as when one signature stands for them all."""
    for use in uses:
        use.bond = id(uses[0])


def keep_turn_order(entries: Sequence[Entry]) -> None:
    """A user turn must end the conversation and precede a system message; an assistant turn must follow one."""
    previous = Entry()
    a_reply_may_be_left = False  # since the last prompt
    for entry in [*entries, Entry("system")]:
        if entry.role == "system" and a_reply_may_be_left:
            forbid_dropping(previous.outputs)
        if previous.role == "system":
            forbid_dropping(entry.uses)

        if entry.role == "assistant":
            a_reply_may_be_left |= _is_left_without_calls(entry)
        elif entry.role == "user" and entry.text and not entry.outputs:
            a_reply_may_be_left = False
        only_thinks = entry.thinking_blocks and not entry.text and not entry.uses  # so it may go with its neighbour
        if entry.role and not only_thinks:
            previous = entry


def _is_left_without_calls(entry: Entry) -> bool:
    return entry.outlives_calls or not entry.uses


def keep_replies_apart(exchange: Exchange) -> None:
    """Keep one call of a reply that would otherwise be left directly before the next reply.

    Gemini and Bedrock refuse such neighbours, and Ollama joins their text and loses the second one's calls.
    """
    has_unpaired_half = len(exchange.uses) != len(exchange.outputs)  # which stays, and would be alone on its side
    if has_unpaired_half or (exchange.reply_is_left and not exchange.user_turn_is_left):
        forbid_dropping([*exchange.uses[-1:], *exchange.outputs[-1:]])


def relate_messages(
    entries: list[Entry], share_a_turn: Callable[[Entry, Entry], bool] = both_results, must_alternate: bool = False
) -> None:
    """Apply all of the above. Unless roles `must_alternate`, the call ids may show that replies can be neighbours."""
    forget_replaced_history(entries)
    number_turns(entries, share_a_turn)
    keep_turn_order(entries)
    is_from_a_lenient_provider = re.compile(_ID_OF_A_LENIENT_PROVIDER).fullmatch
    for exchange in exchanges(entries):
        pair_by_order(exchange)
        if not exchange.uses:
            continue
        if must_alternate or not is_from_a_lenient_provider(exchange.uses[-1].id):
            keep_replies_apart(exchange)
        if any(use.signed for use in exchange.uses):  # Gemini signs only the first of parallel calls
            drop_together(exchange.uses)
