"""Codex resumes the copy that `jevcompact session` writes, by the command that it prints."""

import shlex
import shutil

import pytest

from .isolation import Client
from .models import SUMMARY, Responses, calls, says, thinks
from .work import NOTE, new_file, size

CONFIG = """
model = "scripted"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
"""


class Codex(Client):
    def __init__(self, folder, model):
        super().__init__(folder, model, "@openai/codex-linux-*/vendor/*/bin/codex")
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(CONFIG.format(url=model.url))

    def say(self, *arguments, replies=(), limit=10**6):
        """Have a turn. Returns the items of the last request."""
        self.model.script.extend(replies)
        self.run("codex", "exec", "--skip-git-repo-check", "-c", f"model_auto_compact_token_limit={limit}", *arguments)
        return self.model.requests[-1]["input"]

    def resume(self, command, **options):
        """`codex exec resume` is `codex resume` without a terminal."""
        program, *arguments = shlex.split(command)
        assert program == "codex"
        summaries = len(self.model.summaries)
        items = self.say(*arguments, "Back again.", **options)
        assert len(self.model.summaries) == summaries
        return items

    def work(self):
        def cat():
            return calls("exec_command", cmd=f"cat {new_file(self.project).name}", login=False)

        parallel = [thinks("Three at once."), says("Reading."), cat(), cat(), cat()]
        small_talk = [[calls("exec_command", cmd="echo fine", login=False)] for _ in range(3)]
        return [parallel, *([thinks("One more."), cat()] for _ in range(5)), *small_talk]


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


@pytest.mark.parametrize("summarised", [False, True])
@pytest.mark.parametrize("rule", ["budget", "threshold"])
def test_the_copy_resumes_shorter(codex, jev, rule, summarised):
    before = codex.say("Study the code.", replies=codex.work())
    if summarised:
        codex.say("resume", "--last", "Sum up.", limit=size(before) // 4)
        before = codex.say("resume", "--last", "Study more.", replies=codex.work())
    [original] = codex.home.glob(".codex/sessions/*/*/*/*.jsonl")
    log = original.read_bytes()

    jev.answer = lambda name: 0.9 if name == "call_t2" else 0.1
    arguments = ["--rule", "threshold", "--base-url", jev.url] if rule == "threshold" else []
    command = codex.jevcompact("session", *arguments)
    # The original's own token count is over this limit.
    after = codex.resume(command, limit=size(codex.model.requests[-1]) // 4 - 1000)

    assert size(after) < 0.6 * size(before) and NOTE in str(after)
    assert call_ids(after) == call_ids(before) if rule == "budget" else call_ids(after) < call_ids(before)
    assert (SUMMARY in str(after)) == summarised
    assert "Study the code." in str(after) and "Reading." in str(after)
    assert original.read_bytes() == log
    assert str(codex.resume(command)).count("Back again.") == 2


def test_a_file_outside_the_clients_folder_resumes(codex, tmp_path):
    before = codex.say("Study the code.", replies=codex.work())
    [original] = codex.home.glob(".codex/sessions/*/*/*/*.jsonl")
    after = codex.resume(codex.jevcompact("session", shutil.copy(original, tmp_path / "saved.jsonl")))
    assert size(after) < 0.6 * size(before) and call_ids(after) == call_ids(before)
