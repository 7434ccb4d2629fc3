"""Claude Code resumes the copy that `jevcompact session` writes, by the command that it prints."""

import shlex
import shutil

import pytest

from .claude import HEADLESS
from .models import SUMMARY, calls, says, thinks
from .work import NOTE, blocks, call_ids, read, reads, size, small_talk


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


@pytest.mark.parametrize("earlier", ["no compaction", "the plugin", "the built-in summary"])
@pytest.mark.parametrize("rule", ["budget", "threshold"])
def test_the_copy_resumes_shorter(claude, jev, rule, earlier):
    with claude.chat(minReductionRatio=1 if earlier == "the built-in summary" else 0.25) as chat:
        if earlier != "no compaction":
            varied_work(claude, chat, "the first task")
            chat.say("/compact")
        before = varied_work(claude, chat, "the task")
    [original] = claude.home.glob(".claude/projects/*/*.jsonl")
    log = original.read_bytes()

    jev.answer = lambda name: 0.9 if name in ("call_t2", "result_t3") else 0.1  # t1 to t3 are parallel
    arguments = ["--rule", "threshold", "--base-url", jev.url] if rule == "threshold" else []
    after = resume(claude, claude.jevcompact("session", *arguments))

    assert size(after) < 0.6 * size(before) and NOTE in str(after)
    kept, made = set(call_ids(after)), set(call_ids(before))
    assert kept == made if rule == "budget" else kept < made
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
    after = resume(claude, claude.jevcompact("session", "--keep", "0.2"))
    assert size(after) < 0.4 * size(before) and call_ids(after) == call_ids(before)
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
    assert size(after) < 0.6 * size(before) and call_ids(after) == call_ids(before)
