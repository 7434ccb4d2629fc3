"""`jevcompact compact` and `demo`, as a shell runs them."""

import json
import os
import re
import resource
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import jevcompact
from jevcompact.cli import main
from tests.builders import reads, session
from tests.jev.standin import StandIn, error

EXAMPLE = Path(jevcompact.__file__).parent / "cli/assets/example.json"
COMMAND = [sys.executable, "-m", "jevcompact", "compact"]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.json"
    path.write_bytes(EXAMPLE.read_bytes())
    path.chmod(0o640)
    return path


@pytest.fixture
def run(capsysbinary, source):
    def run_(*arguments):
        code = main(["compact", str(source), *map(str, arguments)])
        out, err = capsysbinary.readouterr()
        return code, out, err.decode()

    return run_


def test_a_pipe_gives_what_the_library_gives():
    done = subprocess.run(COMMAND, input=EXAMPLE.read_bytes(), capture_output=True)
    assert json.loads(done.stdout) == jevcompact.compact_to_budget(json.loads(EXAMPLE.read_bytes())).messages
    assert (done.returncode, done.stderr.count(b"\n")) == (0, 2)


def test_with_no_edit_the_output_is_the_inputs_bytes(run):
    assert run("--keep", 1)[:2] == (0, EXAMPLE.read_bytes())


def test_the_threshold_rule_against_a_server(run):
    with StandIn(answer=lambda name: 0.9 if name.startswith("call") else 0.1) as jev:
        code, out, err = run("--rule", "threshold", "--base-url", jev.url, "--truncate-head-chars", 0, "--model", "m")
    assert (code, jev.requests[0].body["model"]) == (0, "m")
    assert b"[jevcompact: " in out and "left as a note" in err


def test_jev_is_asked_only_when_chosen(run, monkeypatch):
    with StandIn() as jev:
        monkeypatch.setenv("TYPESAFE_API_KEY", "made-up")
        monkeypatch.setenv("TYPESAFE_BASE_URL", jev.url)
        assert "nothing sent" in run()[2] and jev.requests == []
        assert "1 request to Jev" in run("--scorer", "jev")[2]


def test_an_output_file_takes_the_inputs_permissions(run, tmp_path):
    assert run("-o", tmp_path / "out.json")[:2] == (0, b"")
    assert (tmp_path / "out.json").read_bytes() == run()[1]
    assert stat.S_IMODE((tmp_path / "out.json").stat().st_mode) == 0o640


@pytest.mark.parametrize("option", ["-o", "--report"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_overwritten(run, source, option, link):
    target = source.with_name("link") if link else source
    if link:
        link(source, target)
    assert run(option, target)[0] == 2
    assert source.read_bytes() == EXAMPLE.read_bytes()


def test_a_failed_write_leaves_the_old_file_and_no_other(run, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.json").write_text("old")
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    code, _, err = run("-o", tmp_path / "out.json")
    assert (code, (tmp_path / "out.json").read_text(), set(tmp_path.iterdir())) == (4, "old", before)
    assert "out.json: No space left" in err


def test_json_holds_the_messages_unless_they_go_elsewhere(run, tmp_path):
    data = json.loads(run("--json")[1])
    assert (data["version"], data["format"], data["messages"]) == (1, "openai-chat", json.loads(run()[1]))
    for more in (["--dry-run"], ["-o", tmp_path / "out.json"]):
        assert json.loads(run("--json", *more)[1]).keys() == data.keys() - {"messages"}
    assert run("--dry-run")[1] == b""


@pytest.mark.parametrize(
    "arguments",
    [
        "--keep 30",
        "--keep 0.5 --rule threshold",
        "--scorer local --rule threshold",
        "--keep-threshold 0.2",
        "--model m",
        "--output x --dry-run",
        "--format anthropic",
    ],
)
def test_an_option_that_is_wrong_or_does_not_apply_is_named(run, arguments):
    code, out, err = run(*arguments.split())
    assert (code, out) == (2, b"") and arguments.split()[0].strip("-") in err


def test_options_cannot_be_abbreviated(run):
    with pytest.raises(SystemExit, match="2"):
        run("--token", 5)


@pytest.mark.parametrize(
    ("status", "body", "code"),
    [(401, error("authentication_error"), 7), (402, error("billing_error"), 8), (403, b"<html>", 9), (200, b"?", 10)],
)
def test_each_jev_failure_has_its_exit_code_and_writes_nothing(run, status, body, code):
    with StandIn() as jev:
        jev.failures.append((status, body, {}))
        assert run("--scorer", "jev", "--base-url", jev.url)[:2] == (code, b"")


def test_the_other_exit_codes(run, source):
    code, out, err = run("--token-limit", 100)
    assert code == 6 and json.loads(out) and "Still over" in err
    source.write_text(json.dumps(session(*reads(3000, 1))))
    with StandIn() as jev:
        assert run("--rule", "threshold", "--base-url", jev.url)[0] == 5
    source.write_text('[{"role": "user", "content": "a"}, {"role": "tool", "content": "b"}]')
    code, out, err = run()
    assert (code, out) == (3, b"") and err.startswith(f"jevcompact: {source}: message 1: ")
    source.unlink()
    assert run()[0] == 4


def test_a_file_name_cannot_command_the_terminal(capsys):
    assert main(["compact", "a\x1b[2Jb"]) == 4
    assert "a\\x1b[2Jb" in capsys.readouterr().err


def test_the_demo_writes_its_report_and_can_check_a_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    assert "test_proration_lengths.py" in (tmp_path / "jevcompact-demo.html").read_text(encoding="utf-8")
    with StandIn(key="right") as jev:
        for key, code in (("right", 0), ("wrong", 7)):
            monkeypatch.setenv("TYPESAFE_API_KEY", key)
            assert main(["demo", "--scorer", "jev", "--base-url", jev.url]) == code


def test_the_demo_shows_chosen_passages_and_listed_calls(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(["demo", "--json"]) == 0
    out, err = capfd.readouterr()
    data = json.loads(out)
    log = data["decisions"][18]
    assert (log["action"], log["reason"]) == ("excerpt", "advised") and " listed" in err
    assert main(["recall", log["ref"], "--archive", data["archive"]]) == 0
    assert "INV-20450" in capfd.readouterr().out


def test_under_a_token_limit_keep_has_no_default(run):
    def tokens(*options):
        return json.loads(run("--json", "--token-limit", 29_000, *options)[1])["stats"]["tokens_after"]

    assert tokens("--keep", 0.3) < 12_000 < tokens()


def test_a_protected_tool_that_no_call_uses_is_pointed_out(run):
    assert "'Read_File', which no call uses" in run("--protect-tools", "bash,Read_File")[2]


def test_closed_and_redirected_streams(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    script = '"$0" -m jevcompact compact "$1" --keep 1 -o /dev/stdout >> "$2" 2>&- <&-'
    subprocess.run(["sh", "-c", script, sys.executable, EXAMPLE, tmp_path / "log"], check=True)
    assert (tmp_path / "log").read_bytes() == b"earlier\n" + EXAMPLE.read_bytes()


@pytest.mark.parametrize(("arguments", "unbuffered"), [([], ""), (["--json"], "1"), (["-o", "/dev/stdout"], "")])
def test_a_short_write_is_a_failure(tmp_path, arguments, unbuffered):
    with open(tmp_path / "out", "wb") as out:
        done = subprocess.run(
            [*COMMAND, EXAMPLE, *arguments],
            stdout=out,
            stderr=subprocess.PIPE,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
        )
    assert done.returncode == 4 and done.stderr.endswith(b": File too large\n") and done.stderr.count(b"\n") == 1


def test_a_closed_standard_output_is_a_failure():
    done = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *COMMAND, EXAMPLE], capture_output=True)
    assert (done.returncode, done.stderr) == (4, b"jevcompact: standard output: it is closed\n")


def test_a_pipe_that_does_not_block_gets_everything(source):
    source.write_text(json.dumps(session(*reads(300, 50))))
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with subprocess.Popen([*COMMAND, source, "--keep", "1"], stdout=writing), open(reading, "rb") as pipe:
        os.close(writing)
        assert pipe.read() == source.read_bytes()
    assert source.stat().st_size > 2**17  # which no pipe holds at once


def test_a_command_imports_only_what_it_needs(source):
    script = "import sys; from jevcompact.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "compact", source, "--dry-run"]
    modules = set(subprocess.run(command, capture_output=True, text=True).stdout.split())
    others = {f"jevcompact.cli.{name}" for name in ("session", "clients", "evaluate", "doctor", "report", "batch")}
    assert "jevcompact.cli.compact" in modules and not modules & {*others, "requests", "subprocess"}


def test_a_retry_is_shown_once_however_often_the_command_has_run(run):
    for _ in range(2):
        with StandIn() as jev:
            jev.failures.append((503, b"", {"Retry-After": "0"}))
            code, _, err = run("--scorer", "jev", "--base-url", jev.url)
        assert code == 0 and len(re.findall("warning: .* retry", err)) == 1


def test_protected_tools_are_patterns_under_the_threshold_rule_too(run):
    with StandIn(answer=lambda name: 0.1) as jev:
        _, out, err = run("--rule", "threshold", "--base-url", jev.url, "--protect-tools", "read_*", "--json")
    kept = {(each["tool"], each["action"] == "keep") for each in json.loads(out)["decisions"]}
    assert ("read_file", True) in kept and ("read_file", False) not in kept and ("bash", False) in kept
    assert "warning" not in err


def test_a_summary_that_cannot_be_written_does_not_fail_the_run():
    with open(os.devnull) as read_only:
        done = subprocess.run([*COMMAND, EXAMPLE, "--keep", "1"], stdout=subprocess.PIPE, stderr=read_only)
    assert (done.returncode, done.stdout) == (0, EXAMPLE.read_bytes())
