"""Rules for formats that many providers stand behind. An *exchange* is one reply with the results that answer it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..core.model import Entry, Output, Use
from .turns import (
    both_results,
    forbid_dropping,
    forget_replaced_history,
    is_left_without_calls,
    keep_turn_order,
    number_turns,
)

# Where roles must alternate, two replies cannot be neighbours. The form of a call's id tells where it came from.
_ID_WHERE_ROLES_ALTERNATE = (
    r".*#\d+|pyd_ai_.*|[0-9a-f]{8}-[-0-9a-f]{27}"  # made up by us or by a framework, as for Gemini and Ollama
    r"|call_[a-z0-9]{8}"  # Ollama, which loses the second reply's calls
    r"|tooluse_.*"  # Bedrock
    r"|[A-Za-z0-9]{9}|[A-Za-z0-9]{32}|chatcmpl-tool-.*"  # Mistral, llama.cpp and vLLM, whose templates may refuse
)


@dataclass
class Exchange:
    """A reply's calls and their results, with what would be left if all of them were dropped."""

    uses: list[Use] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    reply_is_left: bool = False
    user_turn_is_left: bool = False  # before the next reply


def relate_messages(
    entries: list[Entry], share_a_turn: Callable[[Entry, Entry], bool] = both_results, must_alternate: bool = False
) -> None:
    """Number the turns, pair calls that have no ids, and keep the calls that the order of turns needs."""
    forget_replaced_history(entries)
    number_turns(entries, share_a_turn)
    keep_turn_order(entries)
    shows_that_roles_alternate = re.compile(_ID_WHERE_ROLES_ALTERNATE).fullmatch
    for exchange in exchanges(entries):
        pair_by_order(exchange)
        uses = exchange.uses
        if not uses:
            continue
        is_geminis = any(use.signed for use in uses)
        if must_alternate or is_geminis or shows_that_roles_alternate(uses[0].id):
            keep_replies_apart(exchange)
        if is_geminis and uses[0].may_drop:  # only the first of parallel calls is signed, so the others need it
            drop_together(uses)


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
            current.reply_is_left |= is_left_without_calls(entry)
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


def drop_together(uses: Sequence[Use]) -> None:
    """Let these calls be dropped all at once or not at all, as when one signature stands for them all."""
    for use in uses:
        use.bond = id(uses[0])


def keep_replies_apart(exchange: Exchange) -> None:
    """Keep one call of a reply that would otherwise be left directly before the next reply."""
    if len(exchange.uses) != len(exchange.outputs):  # the unpaired half stays, and would be alone on its side
        forbid_dropping([*exchange.uses[:1], *exchange.outputs[:1]])
    elif exchange.reply_is_left and not exchange.user_turn_is_left:
        forbid_dropping(exchange.uses[:1])


def keep_with_reasoning(reply: Entry, leads_to_a_call: bool) -> None:
    """All that follows one of OpenAI's reasoning items needs it, and it needs the part that directly follows it."""
    if not reply.outlives_calls:
        drop_together(reply.uses)
    elif leads_to_a_call:
        forbid_dropping(reply.uses)
