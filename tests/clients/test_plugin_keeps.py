"""What the compaction event does not show, and a careless plugin would lose."""

import pytest

from .models import calls, says, thinks
from .work import PIXEL, blocks, read, read_image, reads, result_of, size, small_talk, source


@pytest.fixture(params=["the usual room", "no room", "truncation", "dropping"])
def options(request, jev):
    """Every kind of edit that the rules make."""
    jev.answer = lambda name: 0.9 if request.param == "truncation" and name.startswith("call_") else 0.1
    threshold = {"rule": "threshold", "baseUrl": jev.url}
    return {"the usual room": {}, "no room": {"keep": 0}}.get(request.param, threshold)


def test_nothing_is_lost(claude, options):
    project = claude.project
    held, cut = calls("Bash", command="echo 'User approved the plan.'"), read(project)

    def while_the_user_types():
        chat.type("Never touch the ledger.")
        return [read(project), read(project)]

    def with_results_between_the_calls():
        yield thinks("Two at once.")
        answered = len(chat.seen("user"))
        yield read(project)
        chat.wait_until(lambda: len(chat.seen("user")) > answered)
        yield read(project)

    def write(name):
        return calls("Write", file_path=str(project / name), content=source("written"))

    with claude.chat(**options) as chat:
        before = chat.say(
            "Study the code.",
            [thinks("Start here."), read(project)],
            while_the_user_types,
            with_results_between_the_calls,
            [thinks("Both."), says("Two things."), held, cut],
            [thinks("Write it."), write("a.py")],
            [thinks("Write more."), says("Writing."), write("b.py")],
            [write("c.py"), write("d.py")],
            *reads(project, 6),
            *small_talk(),
            [read_image(project)],
        )
        chat.say("/compact")
        after = chat.say("Go on.")
    with claude.chat("--resume", chat.id, plugin=None) as resumed:
        later = resumed.say("Back again.")

    assert not claude.model.summaries
    for messages in (after, later):
        assert str(messages).count("Never touch the ledger.") == 1
        assert PIXEL in str(messages)
        assert "User approved the plan." in result_of(messages, held)
        assert size(messages) < 0.6 * size(before)
        assert all(text in str(messages) for text in ("Study the code.", "Two things.", "Writing."))


def test_nested_instructions_stay_and_routine_reminders_hold_nothing_back(claude):
    nested = claude.project / "billing"
    nested.mkdir()
    (nested / "CLAUDE.md").write_text("Amounts are in cents.")
    work = reads(claude.project, 14)
    with claude.chat(keep=0) as chat:
        before = chat.say("Study the code.", [read(nested)], *work, *small_talk())
        chat.say("/compact")
        after = chat.say("Go on.")
    assert "hasn't heard from you" in str(before)
    assert "Amounts are in cents." in str(after)
    assert sum("_step150(" in result_of(after, use) for use in blocks(after, "tool_use")) == 1
