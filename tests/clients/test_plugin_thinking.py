"""Thinking after a compaction. The model's server checks it, and any refusal fails the test."""

from collections import deque

import pytest

from .models import says, thinks
from .thinking import BINDING_MODEL, OLDER_MODEL
from .work import blocks, call_ids, delegates, read, reads, small_talk


@pytest.fixture(params=["budget", "threshold"])
def options(request, jev):
    return {"rule": request.param, "baseUrl": jev.url}


def thoughtful_reads(folder, count):
    return [[thinks(f"Next is {number}."), read(folder)] for number in range(count)]


def thoughts(messages):
    return [block["thinking"] for block in blocks(messages, "thinking")]


def test_thinking_that_an_edit_makes_stale_goes_and_new_thinking_stays(claude, options):
    with claude.chat("--model", BINDING_MODEL, **options) as chat:
        work = thoughtful_reads(claude.project, 8)
        chat.say("Study the code.", *work, *small_talk(), [thinks("That is all."), says("Studied.")])
        chat.say("/compact")
        after = chat.say("Go on.", [thinks("Afresh."), read(claude.project)])
    with claude.chat("--resume", chat.id) as resumed:
        later = resumed.say("Back again.")
    assert thoughts(after) == thoughts(later) == ["Afresh."]
    assert "Studied." in str(later) and not claude.model.summaries


def test_a_binding_model_is_compacted_mid_turn(claude, options):
    with claude.chat("--model", BINDING_MODEL, "--autocompact", "100k", **options) as chat:
        after = chat.say("Study the code.", *thoughtful_reads(claude.project, 20))
    assert chat.seen("compact_boundary") and not claude.model.summaries
    assert "Next is 19." in thoughts(after) and "Next is 0." not in thoughts(after)


def test_an_older_model_keeps_the_thinking_of_the_open_round(claude, options):
    closed, [opening] = thoughtful_reads(claude.project, 4), thoughtful_reads(claude.project, 1)
    opening[0] = thinks("A plan.")
    with claude.chat("--model", OLDER_MODEL, "--autocompact", "100k", **options) as chat:
        chat.say("Look around.", *closed, [thinks("Enough."), says("Looked.")])
        after = chat.say("Study the code.", opening, *reads(claude.project, 16))
    assert chat.seen("compact_boundary") and not claude.model.summaries
    assert thoughts(after)[-2:] == ["Enough.", "A plan."] and opening[1]["id"] in call_ids(after)


@pytest.mark.parametrize(("main", "own"), [(OLDER_MODEL, "opus"), (BINDING_MODEL, "sonnet")])
def test_a_subagents_own_model_decides(claude, main, own):
    claude.env.update(ANTHROPIC_DEFAULT_OPUS_MODEL=BINDING_MODEL, ANTHROPIC_DEFAULT_SONNET_MODEL=OLDER_MODEL)
    claude.model.subagents["Survey the modules."] = deque(thoughtful_reads(claude.project, 24))
    call = delegates("Survey the modules.")
    call["input"]["model"] = own
    with claude.chat("--model", main, "--autocompact", "100k") as chat:
        chat.say("Delegate it.", [call])
    last = claude.model.requests[-2]
    assert last["model"] != main and "no summary" in chat.toasts[0]
    assert ("Next is 0." in thoughts(last["messages"])) == (last["model"] == OLDER_MODEL)
