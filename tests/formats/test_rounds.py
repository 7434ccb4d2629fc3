"""A summary in place of whole rounds."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from jevcompact import REMOVED, Format, InvalidOption
from jevcompact.formats.rounds import replaceable_rounds
from jevcompact.formats.transcript import Transcript

from . import validators
from .helpers import assistant, thinking, tool_result, tool_use, user
from .stories import stories
from .writers import WRITERS

GOES_WITH_ITS_ROUND = "a block that must go back unchanged was lost or changed"


def summarized(transcript, rounds):
    """System messages stay, so the summary takes the first other place."""
    format, items = transcript.format, list(transcript.items)
    leaving = [index for each in rounds for index in each if transcript.entries[index].role not in ("", "system")]
    for index in leaving:
        items[index] = REMOVED
    items[leaving[0]] = format.user_message("In short.", like=transcript.items[leaving[0]])
    transcript.mend(items, leaving[0])
    summary, items[leaving[0]] = items[leaving[0]], REMOVED
    start = leaving[0]
    while transcript.entries[start - 1].role == "system":
        start -= 1
    items[start:start] = [*format.between_user_messages(), summary]
    return [item for item in items if item is not REMOVED]


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "dataclasses"])
@settings(max_examples=10, phases=[Phase.generate])
@given(story=stories(), first=st.integers(0, 1), step=st.integers(1, 2))
def test_any_rounds_can_give_way_to_a_summary(name, story, first, step):
    write, validator, format = WRITERS[name]
    messages = write(story)
    transcript = Transcript(messages, format, "drop")
    rounds = replaceable_rounds(transcript)[first::step]
    if rounds:
        after = summarized(transcript, rounds)
        assert set(validators.new_complaints(validator, messages, after)) <= {GOES_WITH_ITS_ROUND}
        said = [entry.text for entry in Transcript(after, format).entries if entry.role == "user"]
        assert said.count("In short.") == 1


def test_an_older_claude_keeps_the_thinking_that_opens_its_work():
    messages = [user()]
    for name in "abc":
        messages += [assistant(*[thinking()] * (name == "a"), tool_use(name)), user([tool_result(name)])]
    assert replaceable_rounds(Transcript(messages, thinking="keep")) == [range(3, 5)]


def test_a_custom_format_is_told_what_it_lacks():
    class Bare(Format):
        read = patch = None

    with pytest.raises(InvalidOption, match="user_message") as raised:
        Bare().user_message("In short.", {})
    assert raised.value.option == "format"
