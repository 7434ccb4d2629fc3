"""`jevcompact compact` on several files, on folders, and on a file with a conversation on each line."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import jevcompact
from jevcompact import compact_to_budget
from jevcompact.cli import batch, main, sources
from jevcompact.cli.workers import Workers
from tests.builders import reads, session
from tests.jev.standin import StandIn, error

COMMAND = [sys.executable, "-m", "jevcompact", "compact"]
CHATS = [session(*reads(3 + n, 20), prompt=f"Répare {'上' * 20} \u2028 {n}") for n in range(3)]
LINES = [json.dumps({"id": n, "messages": chat}, ensure_ascii=False) + "\n" for n, chat in enumerate(CHATS)]
EXPECTED = [{"id": n, "messages": compact_to_budget(chat).messages} for n, chat in enumerate(CHATS)]


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(jevcompact.__file__).parents[1]))
    monkeypatch.setattr(batch, "usable_cores", lambda: 1)  # `--jobs 2` tests the processes

    def run_(arguments):
        code = main(["compact", *arguments.split()])
        out, err = capsysbinary.readouterr()
        return code, out, err.decode()

    return run_


def save(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data.encode() if isinstance(data, str) else data)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def rows(data):
    return [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_is_mirrored_and_bad_inputs_are_listed_last(run, jobs):
    save({"in/a.json": LINES[0], "in/bad.json": "[{", "in/deep/b.JSON": LINES[1], "in/set.jsonl": "".join(LINES)})
    save({"in/notes.txt": "no transcript", "in/.git/c.json": LINES[2], "in/d.json.gz": b"\x1f\x8b"})
    code, _, err = run(f"in in/a.json in/missing.json -o out --jobs {jobs}")
    written = {name: rows(data) for name, data in contents("out").items()}
    assert (code, written) == (3, {"a.json": EXPECTED[:1], "deep/b.JSON": EXPECTED[1:2], "set.jsonl": EXPECTED})
    assert [line.split(": ")[1] for line in err.splitlines()[-3:]] == ["in/bad.json", "in/d.json.gz", "in/missing.json"]
    assert "Compacted 5 conversations" in err and os.stat("out").st_mode & 0o077 == 0


def test_files_of_one_name_do_not_clash(run):
    save({"runs/1/chat.json": LINES[0], "runs/2/chat.json": LINES[1]})
    assert run("runs/1/chat.json runs/2/chat.json -o out")[0] == 0
    assert set(contents("out")) == {"1/chat.json", "2/chat.json"}


def test_a_pattern_that_matches_one_file_still_fills_the_folder(run):
    save({"a.json": LINES[0]})
    assert run("a.json -o out/")[0] == 0 and rows(contents("out")["a.json"]) == EXPECTED[:1]


@pytest.mark.parametrize("arguments", ["in -o in", "in -o link", "in -o in/old", "in/a.json in/set.jsonl -o in"])
def test_no_input_is_overwritten(run, arguments):
    save({"in/a.json": LINES[0], "in/old/a.json": LINES[1], "in/set.jsonl": "".join(LINES)})
    os.symlink("in", "link")
    before = contents("in")
    code, _, err = run(arguments)
    assert (code, contents("in")) == (2, before) and "is an input" in err


def test_a_new_output_folder_may_lie_inside_the_input(run):
    save({"a.json": LINES[0]})
    assert run(". -o out")[0] == 0 and set(contents(".")) == {"a.json", "out/a.json"}


@pytest.mark.parametrize(
    "arguments",
    ["in", "in -o out --report r.html", "in/set.jsonl --json", "in/set.jsonl --advice-prompt", "in - -o out"],
)
def test_what_cannot_apply_to_many_is_refused(run, arguments):
    save({"in/set.jsonl": "".join(LINES)})
    assert run(arguments)[:2] == (2, b"") and os.listdir() == ["in"]


@pytest.mark.parametrize("bad", [b'{"messages": [', b'{"text": "hi"}', b'["caf\xe9"]', b"[" * 5000, b"[7]"])
@pytest.mark.parametrize("place", [0, 3])
def test_a_bad_line_stays_as_it_was_in_its_place(run, bad, place):
    lines = [line.encode() for line in LINES]
    lines.insert(place, bad + b"\n")
    save({"in.jsonl": b"".join(lines)})
    code, out, err = run("in.jsonl")
    written = out.splitlines()
    assert (written.pop(place), list(map(json.loads, written))) == (bad, EXPECTED)
    assert code in (3, 5) and err.splitlines()[-1].startswith(f"jevcompact: in.jsonl: line {place + 1}: ")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_as_people_save_them(run, encoding, newline):
    def saved(text):
        return ("\n" + text.replace("\n", "\n \n").rstrip()).replace("\n", newline).encode(encoding)

    save({"clean.jsonl": "".join(LINES), "saved.jsonl": saved("".join(LINES))})
    assert run("saved.jsonl")[:2] == (0, saved(run("clean.jsonl")[1].decode()))


def test_the_size_limit_is_that_of_a_line(run, monkeypatch):
    save({"in.jsonl": "".join(LINES)})
    monkeypatch.setattr(sources, "MAX_SIZE", len(LINES[2]))
    assert run("in.jsonl -o fits.jsonl")[0] == 0
    monkeypatch.setattr(sources, "MAX_SIZE", len(LINES[1]))
    assert run("in.jsonl -o over.jsonl")[0] == 5 and not os.path.exists("over.jsonl")


def test_workers_keep_the_order_and_share_an_archive(run, monkeypatch):
    monkeypatch.setattr(batch, "_CHUNK_CHARS", 1)
    save({"in.jsonl": "".join(LINES * 5)})
    archive = {}
    expected = [compact_to_budget(chat, archive=archive).messages for chat in CHATS]
    _, out, _ = run("in.jsonl --archive originals --jobs 2")
    assert [row["messages"] for row in rows(out)] == expected * 5
    assert dict(jevcompact.FolderArchive("originals")) == archive


def test_workers_read_only_a_little_ahead():
    tasks = iter(range(1000))
    with Workers(2) as workers:
        assert next(workers.map(str, tasks)) == "0"
    assert next(tasks) < 20


def test_a_killed_worker_is_an_error_and_no_hang():
    with pytest.raises(jevcompact.LimitExceeded, match="killed"), Workers(2) as workers:
        list(workers.map(os._exit, [1]))


def test_a_dry_run_writes_nothing_and_json_adds_up(run):
    save({"in/set.jsonl": "".join(LINES) + "oops\n"})
    code, out, _ = run("in --dry-run --json --archive originals")
    data = json.loads(out)
    assert (code, data["conversations"], data["stats"]["calls"], os.listdir()) == (3, 3, 12, ["in"])
    assert [(each["file"], each["line"], each["code"]) for each in data["failures"]] == [("in/set.jsonl", 4, 3)]


def test_a_missed_limit_is_listed_and_still_written(run):
    save({"in/a.json": LINES[0]})
    code, _, err = run("in -o out --token-limit 10")
    assert (code, list(contents("out"))) == (6, ["a.json"]) and "in/a.json: compacted, but still over" in err


def test_a_failure_that_would_recur_ends_the_run(run):
    save({"in.jsonl": "".join(LINES), "file": ""})
    assert run("in.jsonl -o out.jsonl --archive file --jobs 2")[0] == 4
    with StandIn() as jev:
        jev.failures.append((402, error("billing_error"), {}))
        assert run(f"in.jsonl -o out.jsonl --scorer jev --base-url {jev.url}")[0] == 8
    assert len(jev.requests) == 1 and set(os.listdir()) == {"in.jsonl", "file"}


def test_a_terminal_sees_progress_and_ctrl_c_leaves_nothing_behind(run):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "-o", "out.jsonl", "--jobs", "2"],
        stdin=subprocess.PIPE,
        stderr=terminal,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        line = json.dumps(session(prompt="x" * 250_000)) + "\n"
        process.stdin.write(line.encode() * 12)
        process.stdin.flush()
        shown = b""
        while b"1 compacted, 0 failed" not in shown:
            shown += os.read(screen, 1000)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130
    os.write(terminal, b"the end")
    while b"the end" not in shown:
        shown += os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert b"Traceback" not in shown and os.listdir() == []
