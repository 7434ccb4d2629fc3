"""Changing a file after a compaction, with a model for which Claude Code insists on an earlier Read."""

import pytest

from .models import calls
from .work import call_ids, new_file, reads, result_of, small_talk, source

REFUSAL = "File has not been read yet"


@pytest.fixture
def path(claude):
    claude.env["ANTHROPIC_MODEL"] = "claude-sonnet-4-5"
    return new_file(claude.project)


def read(path, **part):
    return calls("Read", file_path=str(path), **part)


def edit(path, step=7):
    return calls("Edit", file_path=str(path), old_string=f"_step{step}(", new_string=f"_stage{step}(")


def write(path, content="replaced\n"):
    return calls("Write", file_path=str(path), content=content)


def work_and_compact(claude, chat, *newest):
    """The calls in `newest` stay whole."""
    chat.say("Study the code.", *reads(claude.project, 8), *small_talk(), *([call] for call in newest))
    chat.say("/compact")
    assert "no summary" in chat.toasts[-1]


def outcome(chat, call):
    return result_of(chat.say("Change it.", [call]), call)


@pytest.mark.parametrize("seen", ["read", "read in part", "read with CRLF", "written", "edited"])
def test_a_file_that_the_conversation_still_shows_can_be_edited(claude, path, seen):
    if seen == "read with CRLF":
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    if seen == "written":
        path.unlink()
    newest = {
        "read in part": [read(path, offset=5, limit=10)],
        "written": [write(path, source("new"))],
        "edited": [read(path), edit(path, step=8)],
    }.get(seen, [read(path)])
    with claude.chat() as chat:
        work_and_compact(claude, chat, *newest)
        known = call_ids(chat.say("Go on."))
        call = edit(path)
        messages = chat.say("Change it.", [call])
    assert REFUSAL not in result_of(messages, call) and path.read_text().count("_stage7(") == 1
    assert call_ids(messages) == sorted([*known, call["id"]])


def test_a_read_that_only_carries_the_list_is_whole(claude, jev, path):
    jev.answer = lambda name: 0.9 if name == "call_t1" else 0.1
    carrier = read(path)
    with claude.chat(rule="threshold", baseUrl=jev.url, truncateHeadChars=20_000) as chat:
        chat.say("Study the code.", [carrier], *reads(claude.project, 5), *small_talk())
        chat.say("/compact")
        assert "calls removed" in result_of(chat.say("Go on."), carrier)
        outcome(chat, write(path))
    assert path.read_text() == "replaced\n"


def test_a_read_from_before_a_resume_counts(claude, path):
    with claude.chat() as chat:
        chat.say("Study the code.", *reads(claude.project, 8), *small_talk(), [read(path)])
    with claude.chat("--resume", chat.id) as resumed:
        resumed.say("/compact")
        outcome(resumed, edit(path))
    assert "_stage7(" in path.read_text()


@pytest.mark.parametrize(
    ("why", "change"),
    [("never read", write), ("changed since", edit), ("changed since", write), ("listed", edit), ("shortened", edit)],
)
def test_the_refusal_stands_where_it_protects_the_file(claude, path, change, why):
    if why == "shortened":
        claude.model.advise = lambda prompt: '{"t1": [9, "module0_step7(order)"]}'
    with claude.chat(keep=0.05) as chat:
        if why in ("listed", "shortened"):
            chat.say("Read it.", [read(path)])
        work_and_compact(claude, chat, *([read(path)] if why == "changed since" else []))
        if why == "changed since":
            path.write_text(path.read_text() + "the user's own line\n")
        content = path.read_text()
        assert REFUSAL in outcome(chat, change(path))
        assert path.read_text() == content

        # The standing sentence says what to do, and it works.
        assert "has not been read, Read it again" in str(claude.model.requests[-1])
        chat.say("Try again.", [read(path)], [change(path)])
    assert path.read_text() != content
