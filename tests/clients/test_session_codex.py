"""Codex resumes the copy that `jevcompact session` writes, by the command that it prints."""

import shutil

import pytest

from jevcompact.core.lists import split_list

from .codex import Codex
from .copies import original_files
from .isolation import ROOT
from .models import SUMMARY, Responses, calls, says
from .work import NOTE, size


@pytest.fixture
def codex(tmp_path):
    with Responses() as model:
        yield Codex(tmp_path, model)


def call_ids(items):
    """Of the calls, each of which must have its own result: Codex makes up a missing one as "aborted"."""
    ids = [item["call_id"] for item in items if item["type"] == "function_call"]
    outputs = [item for item in items if item["type"] == "function_call_output"]
    assert ids == [item["call_id"] for item in outputs if item["output"] != "aborted"]
    return set(ids)


def all_calls(items):
    """How many calls are there or are counted by the one list."""
    [call_list] = filter(None, (split_list(item.get("output", ""))[1] for item in items))
    return len(call_ids(items)) + call_list.count


@pytest.mark.parametrize(("rule", "summarised"), [("budget", False), ("budget", True), ("threshold", False)])
def test_the_copy_resumes_shorter(codex, jev, rule, summarised):
    before = codex.say("Study the code.", replies=codex.work())
    if summarised:
        codex.say("resume", "--last", "Sum up.", limit=size(before) // 4)
        before = codex.say("resume", "--last", "Study more.", replies=codex.work())
    [original] = codex.logs()
    log = original.read_bytes()

    jev.answer = lambda name: 0.9 if name == "call_t2" else 0.1
    arguments = ["--rule", "threshold", "--base-url", jev.url] if rule == "threshold" else []
    command = codex.jevcompact("session", *arguments)
    # The original's own token count is over this limit.
    after = codex.resume(command, limit=size(codex.model.requests[-1]) // 4 - 1000)

    assert size(after) < 0.6 * size(before) and NOTE in str(after)
    assert call_ids(after) < call_ids(before)
    assert (SUMMARY in str(after)) == summarised
    assert "Study the code." in str(after) and "Reading." in str(after)
    assert original.read_bytes() == log
    assert str(codex.resume(command)).count("Back again.") == 2


def test_a_file_outside_the_clients_folder_resumes(codex, tmp_path):
    before = codex.say("Study the code.", replies=codex.work())
    [original] = codex.logs()
    after = codex.resume(codex.jevcompact("session", shutil.copy(original, tmp_path / "saved.jsonl")))
    assert size(after) < 0.6 * size(before) and all_calls(after) == len(call_ids(before))


def thread_of(log):
    return log.stem[-36:]


def prompts_shown(codex, thread):
    """What the interactive client would show of the user's side."""
    with codex.app_server() as ask:
        turns = ask("thread/resume", threadId=thread)["thread"]["turns"]
    return [item["content"][0]["text"] for turn in turns for item in turn["items"] if item["type"] == "userMessage"]


@pytest.mark.parametrize("by_id", [True, False])
def test_after_rewinds_the_copy_has_the_later_work_and_not_the_undone(codex, by_id):
    codex.say("Study the code.", replies=codex.work())
    thread = thread_of(codex.logs()[0])
    for prompt in ("Go on.", "Go further."):
        codex.say("resume", thread, "A mistake.")
        codex.rewind(thread)
        before = codex.say("resume", thread, prompt, replies=codex.work())

    command = codex.jevcompact("session", *[thread] * by_id)
    after = codex.resume(command)
    assert size(after) < 0.5 * size(before) and all_calls(after) == len(call_ids(before))
    assert "A mistake." not in str(after)
    copy = command.split()[-1]
    assert prompts_shown(codex, copy) == ["Study the code.", "Go on.", "Go further.", "Back again."]
    codex.rewind(copy)
    assert str(codex.resume(command)).count("Back again.") == 1


def test_the_copy_of_a_fork_has_what_it_inherited_and_needs_no_parent(codex):
    codex.say("Study the code.", replies=codex.work())
    [parent] = codex.logs()
    before = codex.say("fork", thread_of(parent), "Try another way.")
    [fork] = set(codex.logs()) - {parent}
    codex.say("resume", thread_of(parent), "Only the parent hears this.")
    with codex.app_server() as ask:
        ask("thread/archive", threadId=thread_of(parent))

    command = codex.jevcompact("session", thread_of(fork))
    shutil.rmtree(codex.home / ".codex/archived_sessions")
    after = codex.resume(command)
    assert size(after) < 0.6 * size(before) and all_calls(after) == len(call_ids(before))
    assert "Only the parent" not in str(after)
    assert prompts_shown(codex, command.split()[-1]) == ["Study the code.", "Try another way.", "Back again."]


def test_a_session_with_a_goal_is_refused_until_the_goal_is_cleared(codex):
    codex.say("Study the code.", replies=codex.work())
    thread = thread_of(codex.logs()[0])
    with codex.app_server() as ask:
        ask("thread/goal/set", threadId=thread, objective="Make the tests pass", status="paused")
        with pytest.raises(AssertionError, match="would lack its goal 'Make the tests pass'"):
            codex.jevcompact("session")
        ask("thread/goal/clear", threadId=thread)
    assert NOTE in str(codex.resume(codex.jevcompact("session")))


@pytest.mark.parametrize("summarised", [False, True])
def test_the_model_is_told_once_where_the_originals_are_and_can_read_them(codex, summarised):
    codex.say("Study the code.", replies=codex.work())
    first = codex.jevcompact("session", "--keep", "0.7").split()[-1]
    before = codex.say("resume", first, "Go on.")
    earlier = original_files(before)
    if summarised:
        codex.say("resume", first, "Sum up.", limit=size(before) // 4)
    codex.say("resume", first, "Study more.", replies=codex.work())

    command = codex.jevcompact("session")
    shutil.rmtree(earlier[0].parent)
    files = original_files(codex.resume(command))
    if not summarised:
        assert all(files[0].with_name(file.name).exists() for file in earlier)
    seen = {item.get("output") for request in codex.model.requests for item in request["input"]}
    whole = [output for output in seen if output and "settle" in output and NOTE not in output]
    assert all(any(file.read_text().startswith(output) for output in whole) for file in files)
    reading = calls("exec_command", cmd=f"grep step70 {files[0]}", login=False)
    after = codex.say("--sandbox", "read-only", *command.split()[1:], "Look.", replies=[[reading]])
    assert "settle(order, ledger, attempt=70)" in after[-1]["output"]


def test_the_sessions_own_model_gives_advice_and_the_session_stays_as_it_was(codex):
    before = codex.say("Study the code.", replies=codex.work())
    [log] = codex.logs()
    thread, rows = thread_of(log), log.read_bytes()
    codex.model.script.append([says('{"t1": [9]}')])
    ask = f"codex exec fork {thread} --ephemeral --skip-git-repo-check -"
    script = f"python -m jevcompact session {thread} --advice-prompt | {ask} > reply.txt"
    codex.run("sh", "-c", script, PYTHONPATH=str(ROOT))
    asked = codex.model.requests[-1]["input"]
    assert call_ids(asked) == call_ids(before) and "t1" in str(asked[-1])
    assert codex.logs() == [log] and log.read_bytes() == rows

    after = codex.resume(codex.jevcompact("session", thread, "--advice", "reply.txt"))
    wanted = next(item["output"] for item in before if item["type"] == "function_call_output")
    assert wanted in [item.get("output") for item in after] and size(after) < 0.6 * size(before)
