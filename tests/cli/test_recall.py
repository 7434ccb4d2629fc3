import base64
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from jevcompact import FolderArchive, compact_to_budget
from jevcompact.archive import entries
from jevcompact.cli import main
from tests.archive.helpers import call_of, look, put, put_call, put_list


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return FolderArchive("kept")


@pytest.fixture
def run(capsys, archive):
    def run(*arguments, code=0):
        assert main(["recall", *map(str, arguments)]) == code
        return capsys.readouterr()

    return run


def test_it_prints_all_of_an_original_and_every_hit(run, archive):
    text = "".join(f"row {n} é {'.' * 120}\n" for n in range(1, 900))
    ref = put_call(archive, text, command="make rows")
    out = run(f"ref={ref}", "--archive", "kept").out
    assert out.startswith(text) and "make rows" in out
    assert run(ref, "--archive", "kept", "--start", 40).out.startswith("row 40 ")
    assert run(ref, "--archive", "kept", "--find", "É", "--start", 100).out.count("é") == 800


def test_a_list_prints_its_calls_and_searches_them(run, archive):
    refs = [put_call(archive, text) for text in ("apple", "pear", "plum")]
    ref = put_list(archive, refs)
    assert run(ref, "--archive", "kept").out.splitlines() == [f"Bash job {n}; ref={refs[n]}" for n in (2, 1, 0)]
    out = run(ref, "--archive", "kept", "--find", "apple", "--find", "plum").out
    assert "apple" in out and "plum" in out and "pear" not in out


def test_it_says_that_a_file_was_changed(run, archive):
    ref = put(archive, entries.marked_changed(entries.call_entry(call_of("rate = 3"))))
    out, err = run(ref, "--archive", "kept")
    assert out.startswith("rate = 3\n") and "changed" in err


@pytest.mark.parametrize(("media_type", "suffix"), [("image/png", ".png"), ("image/../../up", ".image")])
def test_images_are_written_as_files(run, archive, media_type, suffix):
    data = bytes(range(256)) * 9
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    ref = compact_to_budget(look(source), keep=0, archive=archive).decisions[0].ref
    out, err = run(ref, "--archive", "kept", "--images", "shots")
    [path] = Path("shots").iterdir()
    assert (path.read_bytes(), path.suffix) == (data, suffix) and str(path) in err and len(out) < 300


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        ("../secret --archive .", 2, "no reference"),
        ("0123456789 --archive . --start 0", 2, "--start must be"),
        ("0123456789 --archive .", 4, "nothing is saved under 0123456789"),
        ("0123456789 --archive missing", 4, "missing: No such file"),
        ("0123456789", 4, "--archive"),
        ("0123456789 --archive kept", 4, "0123456789.txt is damaged"),
    ],
)
def test_what_cannot_be_recalled_is_an_error(run, archive, arguments, code, complaint):
    archive["0123456789"] = "the start of an entry"
    out, err = run(*arguments.split(), code=code)
    assert out == "" and complaint in err


def test_recalled_text_cannot_command_a_terminal_and_reaches_a_pipe_as_it_is(tmp_path):
    ref = put_call(FolderArchive(tmp_path), "a\x1b[2Jb\n")
    command = [sys.executable, "-m", "jevcompact", "recall", ref, "--archive", tmp_path]
    assert b"a\x1b[2Jb" in subprocess.run(command, capture_output=True).stdout
    screen, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, check=True)
    assert b"a\\x1b[2Jb" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
