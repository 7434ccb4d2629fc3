"""Driving the real Claude Code, headless."""

import json
import shutil
import subprocess
import threading
import uuid
from pathlib import Path

from .isolation import PATIENCE, ROOT, Client

TOOLS = "Read,Write,Edit,Bash,Agent,EnterWorktree"
HEADLESS = ["-p", "--tools", TOOLS, "--allowedTools", TOOLS, "--permission-mode", "dontAsk"]
_STREAMING = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]


class Claude(Client):
    def __init__(self, folder, model):
        super().__init__(folder, model, "@anthropic-ai/claude-code-linux-*/claude")
        self.env.update(
            ANTHROPIC_API_KEY="dummy", ANTHROPIC_BASE_URL=model.url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1"
        )

    def chat(self, *arguments, plugin=ROOT, **options):
        """A live session. `options` are the plugin's; with no `plugin`, only what is installed is loaded."""
        if plugin:
            settings = json.dumps({"pluginConfigs": {"jevcompact": {"options": options}}})
            arguments = (*arguments, "--plugin-dir", str(plugin), "--settings", settings)
        return Chat(self, ["claude", *HEADLESS, *_STREAMING, *arguments])

    def query(self, prompts, **options):
        """The events of a program on the Agent SDK, with its `options`. `prompts` is one text or a list of them."""
        options.update(
            pathToClaudeCodeExecutable=shutil.which("claude", path=self.env["PATH"]),
            plugins=[{"type": "local", "path": str(ROOT)}],
            allowedTools=TOOLS.split(","),
        )
        program = Path(__file__).with_name("agent.mjs")
        printed = self.run(shutil.which("node"), program, json.dumps(options), json.dumps(prompts))
        return [json.loads(line) for line in printed.splitlines()]


class Chat:
    def __init__(self, claude, command):
        self.model, self.events, self.ended = claude.model, [], False
        self.changed = threading.Condition()
        self.process = subprocess.Popen(
            command, cwd=claude.project, env=claude.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    @property
    def id(self):
        return self.seen("init")[-1]["session_id"]

    @property
    def toasts(self):
        return [event["text"] for event in self.seen("ui_toast")]

    def seen(self, kind):
        return [event for event in self.events if kind in (event["type"], event.get("subtype"))]

    def say(self, prompt, *replies):
        """Have a turn in which the model gives `replies`. Returns the messages of the last request."""
        self.model.script.extend(replies)
        finished = len(self.seen("result"))
        self.type(prompt)
        self.wait_until(lambda: len(self.seen("result")) > finished)
        assert not self.seen("result")[-1]["is_error"], self.seen("result")[-1]
        return self.model.requests[-1]["messages"] if self.model.requests else []

    def type(self, prompt):
        """Returns once the client has the prompt: it answers what it reads in order."""
        request_id = str(uuid.uuid4())
        self._send({"type": "user", "message": {"role": "user", "content": prompt}})
        self._send({"type": "control_request", "request_id": request_id, "request": {"subtype": "mcp_status"}})
        self.wait_until(lambda: any(e["response"]["request_id"] == request_id for e in self.seen("control_response")))

    def interrupt(self):
        self._send({"type": "control_request", "request_id": str(uuid.uuid4()), "request": {"subtype": "interrupt"}})

    def wait_until(self, condition):
        with self.changed:
            self.changed.wait_for(lambda: self.ended or condition(), PATIENCE)
            assert condition(), self.events[-3:]

    def _send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def _listen(self):
        with self.process.stdout as lines:
            for line in lines:
                with self.changed:
                    self.events.append(json.loads(line))
                    self.changed.notify_all()
        with self.changed:
            self.ended = True
            self.changed.notify_all()
