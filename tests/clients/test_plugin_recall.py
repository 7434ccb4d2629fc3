"""The archive and the recall tool in the real Claude Code.

The sessions refuse any tool that would need a prompt, and recall is not among those allowed. So a recall that answers
has needed no prompt.
"""

import json
import re
import shutil
import stat
from collections import deque

import pytest

from jevcompact import recall

from .models import calls, thinks
from .work import (
    NOTE,
    PIXEL,
    all_calls,
    blocks,
    call_ids,
    delegates,
    list_in,
    read,
    read_image,
    reads,
    recalled,
    recalls,
    ref_of,
    result_of,
    small_talk,
    source,
)

SENTENCE = "call mcp__jevcompact__recall with its ref"
LINE = "def module0_step150(order): return settle(order, ledger, attempt=150)"


def lose_a_line(claude, chat):
    """Has `LINE` read and then removed. Returns its reference."""
    first = read(claude.project)
    chat.say("Study the code.", [first], *reads(claude.project, 5), *small_talk())
    chat.say("/compact")
    after = chat.say("Go on.")
    assert LINE not in str(after)
    return ref_of(after, first)


def archives(claude):
    return list(claude.home.glob(".claude/projects/*/*/jevcompact"))


def test_what_is_removed_is_archived_in_private_and_comes_back_whole(claude):
    with claude.chat() as chat:
        ref = lose_a_line(claude, chat)
        [original] = blocks(claude.model.requests[1]["messages"], "tool_result")
        assert original["content"].partition("\n\n<system-reminder>")[0].strip() in recalled(chat, ref)
        assert "step20(" not in recalled(chat, ref, find="step150")
        assert "step20(" not in recalled(chat, ref, start=150)
    [folder] = archives(claude)
    assert folder.parent.name == chat.id
    assert stat.S_IMODE((folder / f"{ref}.txt").stat().st_mode) == 0o600


def test_the_model_has_the_tool_and_one_sentence_in_every_request(claude):
    with claude.chat() as chat:
        lose_a_line(claude, chat)
    with claude.chat("--resume", chat.id) as resumed:
        resumed.say("Back again.")
    for request in claude.model.requests:
        assert str(request).count(SENTENCE) == 1
        assert request["tools"] == claude.model.requests[0]["tools"]
    [tool] = [tool for tool in request["tools"] if tool["name"] == "mcp__jevcompact__recall"]
    assert "ref" in tool["input_schema"]["properties"] and not tool.get("defer_loading")


@pytest.mark.parametrize("mode", ["default", "plan"])
def test_recall_after_a_resume(claude, mode):
    with claude.chat() as chat:
        ref = lose_a_line(claude, chat)
    with claude.chat("--resume", chat.id, "--permission-mode", mode) as resumed:
        assert LINE in recalled(resumed, ref)
    assert resumed.seen("init")[-1]["permissionMode"] == mode
    assert resumed.seen("result")[-1]["permission_denials"] == []


def test_recall_in_a_subagent(claude):
    with claude.chat() as chat:
        call = recalls(lose_a_line(claude, chat))
        claude.model.subagents["Find the line."] = deque([[call]])
        chat.say("Delegate it.", [delegates("Find the line.")])
    messages = claude.model.requests[-2]["messages"]
    assert LINE in result_of(messages, call) and SENTENCE in str(messages)


def test_a_subagent_recalls_what_its_own_compaction_removed(claude):
    first = read(claude.project)

    def look_it_up():
        return [recalls(ref_of(claude.model.requests[-1]["messages"], first), find="step150")]

    claude.model.subagents["Survey the modules."] = deque(
        [small_talk()[0], [first], *reads(claude.project, 23), look_it_up]
    )
    with claude.chat("--autocompact", "100k") as chat:
        chat.say("Delegate it.", [delegates("Survey the modules.")])
    before, after = (str(request["messages"]) for request in claude.model.requests[-3:-1])
    assert LINE not in before and LINE in after


@pytest.mark.parametrize("where", ["the same folder", "another folder"])
def test_recall_in_a_fork_that_outlives_its_parent(claude, tmp_path, where):
    with claude.chat() as chat:
        ref = lose_a_line(claude, chat)
    [parents_archive] = archives(claude)
    if where == "another folder":
        claude.project = tmp_path / "elsewhere"
        claude.project.mkdir()
    with claude.chat("--resume", chat.id, "--fork-session") as fork:
        fork.say("Try another way.")
    assert fork.id != chat.id

    shutil.rmtree(parents_archive)
    with claude.chat("--resume", fork.id) as later:
        assert LINE in recalled(later, ref)


def test_recall_after_a_move_to_a_worktree(claude):
    claude.run("git", "init", "--quiet")
    claude.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "A")
    with claude.chat() as chat:
        ref = lose_a_line(claude, chat)
        where = calls("Bash", command="pwd")
        moved = chat.say("Move.", [calls("EnterWorktree", name="trial")], [where])
        assert "worktrees/trial" in result_of(moved, where)
        assert LINE in recalled(chat, ref)


def test_lists_merge_over_compactions_and_resumes_and_lead_to_every_call(claude):
    """Each round is a new process. The model wants the middle one of three parallel calls, and so parts them."""
    claude.model.advise = lambda prompt: json.dumps({re.findall(r"(t\d+) Read", prompt)[-5]: [9]})
    made, resume = [], []
    for number in range(4):
        work = [[thinks("Three at once."), *(read(claude.project) for _ in range(3))] for _ in range(3)]
        made += [call for reply in work for call in reply[1:]]
        with claude.chat(*resume) as chat:
            chat.say(f"Round {number}.", *work, *small_talk())
            chat.say("/compact")
            after = chat.say("Go on.")
        resume = ["--resume", chat.id]
        assert [call["id"] in call_ids(after) for call in work[1][1:]] == [False, True, False]
        assert all_calls(after) == len(made) + 3 * (number + 1)

    with claude.chat(*resume) as chat:
        later = chat.say("Back again.")
        assert list_in(later) == list_in(after) and call_ids(later) == call_ids(after)
        assert all(str(later).count(f"Round {number}.") == 1 for number in range(4))

        by_line = recalled(chat, ref_of(later, made[0]))
        assert all(line in by_line for line in source("module0").splitlines())

        removed = [f"module{at}_step150(" for at, call in enumerate(made) if call["id"] not in call_ids(later)]
        hits = recalled(chat, list_in(later).ref, find=removed)
        assert len(removed) > 24 and all(f"def {name}order)" in hits for name in removed)
    assert not claude.model.summaries


def test_an_image_comes_back_as_an_image_after_a_resume(claude):
    picture = read_image(claude.project)
    with claude.chat(keep=0.04) as chat:
        before = chat.say("Look.", *reads(claude.project, 2), [picture], *reads(claude.project, 5), *small_talk())
        chat.say("/compact")
        after = chat.say("Go on.")
    assert PIXEL in str(before) and PIXEL not in str(after)
    with claude.chat("--resume", chat.id) as resumed:
        recalled_result = blocks(resumed.say("Look again.", [recalls(ref_of(after, picture))]), "tool_result")[-1]
    assert recalled_result["content"][1:] == blocks(before, "tool_result")[2]["content"]


@pytest.mark.parametrize("ref", ["0123456789", "../../../settings"])
def test_a_wrong_reference_gets_an_answer_and_the_turn_goes_on(claude, ref):
    with claude.chat() as chat:
        text = recalled(chat, ref)
    assert text == recall({}, ref)


def test_if_the_archive_cannot_be_written_nothing_is_removed_by_us(claude):
    with claude.chat() as chat:
        chat.say("Study the code.", *reads(claude.project, 6), *small_talk())
        [log] = claude.home.glob(".claude/projects/*/*.jsonl")
        log.with_suffix("").mkdir(exist_ok=True)
        (log.with_suffix("") / "jevcompact").write_text("a file is in the way")
        chat.say("/compact")
    [toast] = chat.toasts
    assert toast.startswith("built-in summary instead: ") and "archive" in toast
    assert len(claude.model.summaries) == 1


def test_a_session_that_keeps_no_log_leaves_no_archive(claude):
    with claude.chat("--no-session-persistence") as chat:
        assert LINE in recalled(chat, lose_a_line(claude, chat))
        assert archives(claude)
    assert not archives(claude)


def test_with_the_archive_off_nothing_is_saved_or_offered(claude):
    with claude.chat(archive=False) as chat:
        chat.say("Study the code.", *reads(claude.project, 6), *small_talk())
        chat.say("/compact")
        after = chat.say("Go on.")
    assert NOTE in str(after) and not archives(claude)
    assert "jevcompact__recall" not in str(claude.model.requests)
