"""The three properties of every compaction, under both rules. test_promises.py checks them in every other format."""

from copy import deepcopy

from hypothesis import given
from hypothesis import strategies as st

from jevcompact import CompactOptions, Message, ScriptedAsker, ToolResult, ToolUse, compact, compact_to_budget

speech = st.just("") | st.text(min_size=1).map("Said: {}".format)
tool_output = st.builds(str.__mul__, st.text(min_size=1), st.sampled_from([300, 40, 1, 0]))
pins = st.integers(0, 6)


@st.composite
def transcripts(draw):
    """A prompt, and then replies that each make some calls and get their results."""
    messages = [Message("user", "Fix the build.")]
    for reply in range(draw(st.integers(2, 10))):
        ids = [f"call_{reply}_{number}" for number in range(draw(st.integers(1, 3)))]
        uses = [ToolUse(id, draw(st.sampled_from(["Read", "Bash"])), {"input": draw(tool_output)}) for id in ids]
        results = [ToolResult(id, draw(tool_output)) for id in ids]
        messages += [Message("assistant", draw(speech), uses), Message("user", draw(speech), tool_results=results)]
    return messages


@st.composite
def rules(draw):
    """A function from messages, and the number of newest ones to pin, to the compacted messages."""
    archive = draw(st.sampled_from([None, {}]))
    if draw(st.booleans()):
        answers = st.sampled_from([0.1, 0.9])
        jev = ScriptedAsker({f"{kind}_t{n}": draw(answers) for kind in ("call", "result") for n in range(1, 9)}, 0.1)
        return lambda messages, pins: (
            compact(messages, jev, CompactOptions(preserve_recent_messages=pins), archive=deepcopy(archive)).messages
        )
    size = draw(st.sampled_from([{"keep": 0}, {"keep": 0.3}, {"keep": 0.8}, {"token_limit": 2000}]))
    return lambda messages, pins: (
        compact_to_budget(messages, preserve_recent_messages=pins, archive=deepcopy(archive), **size).messages
    )


@given(transcripts(), rules(), pins)
def test_no_result_is_orphaned(messages, rule, pins):
    after = rule(messages, pins)

    used = [use.tool_use_id for message in after for use in message.tool_uses]
    answered = [result.tool_use_id for message in after for result in message.tool_results]
    assert answered == used


@given(transcripts(), rules(), pins)
def test_pinned_messages_are_untouched(messages, rule, pins):
    before = deepcopy(messages)
    after = rule(messages, pins)

    assert after[0] == before[0]
    assert after[::-1][:pins] == before[::-1][:pins]


@given(transcripts(), rules(), pins)
def test_text_is_verbatim(messages, rule, pins):
    said = [(message.role, message.text) for message in messages if message.text]
    after = rule(messages, pins)

    assert [(message.role, message.text) for message in after if message.text] == said
