"""Compactions that nobody types: in a program on the Agent SDK, and in an app that runs the client in the same way."""

import pytest

from .models import says, thinks
from .work import NOTE, read, reads, size, small_talk

SMALL_WINDOW = "claude-haiku-4-5"  # of 200,000 tokens, which the reads of `fill_two_thirds` take past 60%


def fill_two_thirds(claude):
    return [*reads(claude.project, 32), *small_talk(), [says("Studied.")]]


def answers(events):
    return [event["result"] for event in events if event["type"] == "result"]


def triggers(events):
    return [event["compact_metadata"]["trigger"] for event in events if event.get("subtype") == "compact_boundary"]


@pytest.mark.parametrize("prompts", ["Study the code.", ["Study the code."]], ids=["one prompt", "a stream"])
def test_a_program_is_compacted_mid_turn_at_the_clients_threshold(claude, prompts):
    claude.model.script.extend([thinks("Next."), read(claude.project)] for _ in range(30))
    events = claude.query(prompts, extraArgs={"autocompact": "100k"}, systemPrompt="Be brief.", settingSources=[])
    assert len(triggers(events)) >= 2 and set(triggers(events)) == {"auto"} and answers(events) == ["Done."]
    assert max(map(size, claude.model.requests)) < 4 * 70_000 and NOTE in str(claude.model.requests[-1]["messages"])
    assert len(claude.model.advice_requests) == len(triggers(events)) and not claude.model.summaries


def test_a_program_gets_one_result_for_each_prompt(claude):
    claude.model.script.extend(fill_two_thirds(claude))
    events = claude.query(["Study the code.", "Go on."], model=SMALL_WINDOW)
    assert size(claude.model.requests[-1]) > 4 * 120_000
    assert answers(events) == ["Studied.", "Done."]


def test_an_app_is_compacted_between_turns_by_default(claude):
    claude.env["CLAUDE_CODE_ENTRYPOINT"] = "claude-desktop"
    with claude.chat("--model", SMALL_WINDOW) as chat:
        before = chat.say("Study the code.", *fill_two_thirds(claude))
        chat.wait_until(lambda: len(chat.seen("result")) == 2)
        after = chat.say("Go on.")
    assert size(after) < 0.6 * size(before) and not claude.model.summaries
