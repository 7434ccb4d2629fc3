"""Driving the real Codex, headless."""

import contextlib
import itertools
import json
import shlex
import subprocess

from .isolation import PATIENCE, Client
from .models import calls, says, thinks
from .work import new_file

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

    def logs(self):
        return sorted(self.home.glob(".codex/sessions/*/*/*/*.jsonl"))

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

    @contextlib.contextmanager
    def app_server(self):
        """Gives `ask(method, **params)`, for what only the interactive clients can do, such as a rewind."""
        command, pipe = ["codex", "app-server"], subprocess.PIPE
        numbers = itertools.count()
        with subprocess.Popen(command, cwd=self.project, env=self.env, stdin=pipe, stdout=pipe, text=True) as server:

            def ask(method, **params):
                number = next(numbers)
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == number)
                assert "result" in reply, reply
                return reply["result"]

            try:
                ask("initialize", clientInfo={"name": "tests", "version": "1"}, capabilities={"experimentalApi": True})
                yield ask
                server.stdin.close()
                server.wait(PATIENCE)
            finally:
                server.kill()

    def rewind(self, thread):
        """Undo the thread's last turn."""
        with self.app_server() as ask:
            ask("thread/resume", threadId=thread)
            newest = ask("thread/turns/list", threadId=thread)["data"][0]
            ask("thread/revert", threadId=thread, beforeTurnId=newest["id"])
