"""Claude Code resumes the copy that `jevcompact session` writes, by the command that it prints."""

import json
import shlex
import shutil
from collections import deque

import pytest

from .claude import HEADLESS
from .copies import original_files
from .isolation import ROOT
from .models import SUMMARY, calls, says, thinks
from .thinking import BINDING_MODEL, OLDER_MODEL
from .work import NOTE, all_calls, blocks, call_ids, read, reads, result_of, size, small_talk


def resume(claude, command, *arguments):
    """The messages that the client sends first."""
    summaries = len(claude.model.summaries)
    assert claude.run(*shlex.split(command), "Back again.", *HEADLESS, *arguments) == "Done.\n"
    assert len(claude.model.summaries) == summaries
    return claude.model.requests[-1]["messages"]


def varied_work(claude, chat, name):
    project = claude.project

    def while_the_user_types():
        chat.type(f"Typed during {name}.")
        return [read(project)]

    def with_results_between_the_calls():
        answered = len(chat.seen("user"))
        yield read(project)
        chat.wait_until(lambda: len(chat.seen("user")) > answered)
        yield read(project)

    parallel = [thinks(name), says(f"Reading for {name}."), read(project), read(project), read(project)]
    work = [parallel, while_the_user_types, with_results_between_the_calls, *reads(project, 4), *small_talk()]
    return chat.say(f"Begin {name}.", *work)


@pytest.mark.parametrize(
    ("rule", "earlier", "model"),
    [
        ("budget", "no compaction", BINDING_MODEL),
        ("budget", "no compaction", OLDER_MODEL),
        ("budget", "the plugin", BINDING_MODEL),
        ("budget", "the built-in summary", BINDING_MODEL),
        ("threshold", "the plugin", OLDER_MODEL),
    ],
)
def test_the_copy_resumes_shorter(claude, jev, rule, earlier, model):
    claude.env["ANTHROPIC_MODEL"] = model
    with claude.chat(minReductionRatio=1 if earlier == "the built-in summary" else 0.25) as chat:
        if earlier != "no compaction":
            varied_work(claude, chat, "the first task")
            chat.say("/compact")
        before = varied_work(claude, chat, "the task")
    [original] = claude.home.glob(".claude/projects/*/*.jsonl")
    log = original.read_bytes()

    jev.answer = lambda name: 0.9 if name in ("call_t2", "result_t3") else 0.1  # t1 to t3 are parallel
    arguments = ["--rule", "threshold", "--base-url", jev.url] if rule == "threshold" else []
    after = resume(claude, claude.jevcompact("session", *arguments), "--plugin-dir", str(ROOT))

    assert size(after) < 0.6 * size(before) and NOTE in str(after)
    assert set(call_ids(after)) < set(call_ids(before))
    if model == OLDER_MODEL:
        assert blocks(after, "thinking") == blocks(before, "thinking")
    assert (SUMMARY in str(after)) == (earlier == "the built-in summary")
    for name in ("the first task", "the task"):
        for text in (f"Begin {name}.", f"Reading for {name}.", f"Typed during {name}."):
            assert str(after).count(text) == str(before).count(text)
    assert original.read_bytes() == log


def test_a_log_that_ends_with_a_hook_compaction_resumes_shorter(claude):
    with claude.chat(keep=0.7, minReductionRatio=0) as chat:
        before = varied_work(claude, chat, "the task")
        chat.say("/compact")
    after = resume(claude, claude.jevcompact("session", "--keep", "0.2"), "--plugin-dir", str(ROOT))
    assert size(after) < 0.4 * size(before) and all_calls(after) == len(call_ids(before))
    assert str(after).count("Typed during the task.") == 1


def test_the_old_token_count_starts_no_summary(claude):
    with claude.chat(plugin=None) as chat:
        before = chat.say("Study the code.", *reads(claude.project, 22))
    after = resume(claude, claude.jevcompact("session", chat.id[:8]), "--autocompact", "100k")
    assert size(before) // 4 > 67_000  # the trigger of that window
    assert size(after) < 0.5 * size(before)


def test_a_file_outside_the_clients_folder_resumes(claude, tmp_path):
    with claude.chat(plugin=None) as chat:
        failing = [calls("Bash", command="false"), read(claude.project)]
        before = chat.say("Study the code.", failing, *reads(claude.project, 4), *small_talk())
    [original] = claude.home.glob(".claude/projects/*/*.jsonl")
    (tmp_path / "it's saved").mkdir()
    after = resume(claude, claude.jevcompact("session", shutil.copy(original, tmp_path / "it's saved")))
    assert size(after) < 0.6 * size(before) and all_calls(after) == len(call_ids(before))


def run_with(claude, tools, *arguments, replies):
    """Have a turn in which the client allows `tools`, and otherwise only what it would not ask about."""
    claude.model.script.extend(replies)
    claude.run("claude", "-p", *arguments, "--permission-mode", "dontAsk", "--allowedTools", tools)
    return claude.model.requests[-1]["messages"]


def test_the_copy_has_the_task_list_and_changes_only_its_own(claude):
    claude.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    tools = "Read,Bash,TaskCreate,TaskUpdate,TaskList"
    task = calls("TaskCreate", subject="Mend the ledger", description="It rounds wrongly.")
    run_with(claude, tools, "Study the code.", replies=[[task], *reads(claude.project, 4), *small_talk()])
    [original] = claude.home.glob(".claude/projects/*/*.jsonl")
    copy = claude.jevcompact("session").split()[-1]

    for session in (copy, original.stem):
        listing, update = calls("TaskList"), calls("TaskUpdate", taskId="1", status="completed")
        after = run_with(claude, tools, "Go on.", "--resume", session, replies=[[listing], [update]])
        assert "[pending] Mend the ledger" in result_of(after, listing)


def test_the_copy_can_undo_the_originals_edits(claude):
    claude.env["CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING"] = "1"
    notes = claude.project / "notes.txt"
    notes.write_text("old")
    edit = [[calls("Read", file_path=str(notes))], [calls("Write", file_path=str(notes), content="new")]]
    run_with(claude, "Read,Write,Bash", "Edit.", replies=[*edit, *reads(claude.project, 4), *small_talk()])
    [original] = claude.home.glob(".claude/projects/*/*.jsonl")
    prompt = next(row for row in map(json.loads, original.read_text().splitlines()) if row["type"] == "user")
    assert notes.read_text() == "new"

    claude.run(*shlex.split(claude.jevcompact("session")), "-p", "--rewind-files", prompt["uuid"])
    assert notes.read_text() == "old"


def test_the_copy_can_go_on_with_a_subagent(claude):
    claude.model.subagents["Count the ledgers."] = deque([[says("There are seven.")], [says("Still seven.")]])
    agent = calls("Agent", prompt="Count the ledgers.", description="Count", run_in_background=False)
    tools = "Read,Bash,Agent,SendMessage"
    run_with(claude, tools, "Study the code.", replies=[[agent], *reads(claude.project, 4), *small_talk()])
    [log] = claude.home.glob(".claude/projects/*/*/subagents/*.jsonl")
    copy = claude.jevcompact("session").split()[-1]
    shutil.rmtree(log.parents[1])

    message = calls("SendMessage", to=log.stem.removeprefix("agent-"), message="Count again.", summary="Again")
    run_with(claude, tools, "Go on.", "--resume", copy, replies=[[message]])
    subagents = [str(each["messages"]) for each in claude.model.requests if "the ledgers." in str(each["messages"][0])]
    assert "There are seven." in subagents[-1] and "Count again." in subagents[-1]


@pytest.mark.parametrize("folder", ["/".join(["deep" * 30] * 2), "café 🙂", "named by the environment"])
def test_the_session_is_found_however_its_folder_is_named_and_resumes_from_another(claude, tmp_path, folder):
    if folder == "named by the environment":
        claude.env.update(CLAUDE_CONFIG_DIR=str(tmp_path / "config"), CLAUDE_CODE_PROJECT_DIR_NAME="ledger")
    claude.project /= folder
    claude.project.mkdir(parents=True)
    with claude.chat(plugin=None) as chat:
        before = chat.say("Study the code.", *reads(claude.project, 4), *small_talk())
    command = claude.jevcompact("session")
    claude.project = claude.home
    after = resume(claude, command)
    assert NOTE in str(after) and all_calls(after) == len(call_ids(before))


@pytest.mark.parametrize("between", [None, "the plugin", "the built-in summary"])
def test_the_model_is_told_once_where_the_originals_are_and_can_read_them(claude, between):
    with claude.chat(plugin=None) as chat:
        chat.say("Study the code.", *reads(claude.project, 6), *small_talk())
    first = claude.jevcompact("session", "--keep", "0.7").split()[-1]
    options = {"minReductionRatio": 0} if between == "the plugin" else {"plugin": None}
    with claude.chat("--resume", first, **options) as chat:
        earlier = original_files(chat.say("Study more.", *reads(claude.project, 2), *small_talk()))
        if between:
            chat.say("/compact")
        chat.say("And more.", *reads(claude.project, 4), *small_talk())

    command = claude.jevcompact("session")
    shutil.rmtree(earlier[0].parent)
    files = original_files(resume(claude, command))
    if between != "the built-in summary":
        assert all(files[0].with_name(file.name).exists() for file in earlier)
    readings = [calls("Read", file_path=str(file)) for file in files]
    after = run_with(claude, "TaskList", "Look.", *shlex.split(command)[1:], replies=[[each] for each in readings])
    for reading in readings:
        assert result_of(after, reading).count("settle(order") == 200


def test_the_sessions_own_model_gives_advice_and_the_session_stays_as_it_was(claude):
    wanted = read(claude.project)
    with claude.chat(plugin=None) as chat:
        before = chat.say("Study the code.", [wanted], *reads(claude.project, 5), *small_talk())
    logs = {log: log.read_bytes() for log in claude.home.glob(".claude/projects/*/*.jsonl")}
    claude.model.advise = lambda prompt: '{"t1": [9]}'
    ask = f"claude -p --resume {chat.id} --fork-session --no-session-persistence"
    script = f"python -m jevcompact session {chat.id} --advice-prompt | {ask} > reply.txt"
    claude.run("sh", "-c", script, PYTHONPATH=str(ROOT))
    [asked] = claude.model.advice_requests
    assert call_ids(asked["messages"]) == call_ids(before)
    assert logs == {log: log.read_bytes() for log in claude.home.glob(".claude/projects/*/*.jsonl")}

    after = resume(claude, claude.jevcompact("session", chat.id, "--advice", "reply.txt"))
    assert result_of(after, wanted) == result_of(before, wanted) and size(after) < 0.6 * size(before)
