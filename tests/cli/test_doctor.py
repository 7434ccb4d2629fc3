import json
import sys

import pytest

from jevcompact.cli import main

ENABLED = [{"id": "other@market", "enabled": False}, {"id": "jevcompact@jevcompact", "enabled": True}]


@pytest.fixture
def program(tmp_path):
    """Makes a program that gives `version` for --version, and otherwise prints `output` and exits with `code`."""

    def make(name, version, output="", code=0):
        (tmp_path / f"{name}.txt").write_text(output)
        path = tmp_path / name
        path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "{version}" && exit\ncat "$0.txt"\nexit {code}\n')
        path.chmod(0o755)
        return str(path)

    return make


@pytest.fixture
def doctor(program, capsys):
    def run(version="2.1.347", plugins=ENABLED, claude=None, python=sys.executable):
        claude = claude or program("claude", f"{version} (Claude Code)", json.dumps(plugins))
        return main(["doctor", "--claude", claude, "--python", python]), capsys.readouterr().out

    return run


def test_a_sound_set_up_passes_and_the_key_is_not_shown(doctor, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-secret-key")
    code, report = doctor()
    assert code == 0 and [line[:2] for line in report.splitlines()] == ["ok"] * 5
    assert "a-secret-key" not in report


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ({"version": "2.1.346"}, "claude update"),
        ({"version": "2.1.99"}, "claude update"),
        ({"claude": "no-such-client"}, "--claude"),
        ({"plugins": []}, "claude plugin install jevcompact@jevcompact"),
        ({"plugins": [{"id": "jevcompact@fork", "enabled": False}]}, "claude plugin enable jevcompact@fork"),
        ({"plugins": [{"id": 7}]}, "Mend the client"),
        ({"python": "no-such-python"}, "Install Python 3.9"),
    ],
)
def test_each_fault_fails_with_its_remedy(doctor, fault, remedy):
    code, report = doctor(**fault)
    assert code == 1 and "FAIL" in report and remedy in report


def test_an_old_python_fails(doctor, program):
    code, report = doctor(python=program("python", "Python 3.8.20"))
    assert code == 1 and "FAIL  Python 3.8.20" in report


def test_what_only_jev_needs_is_a_note(doctor, program):
    code, report = doctor(python=program("python", "Python 3.10.1", code=1))
    assert code == 0 and "note  requests: not installed" in report and "note  TYPESAFE_API_KEY: not set" in report


def test_the_present_folder_is_not_imported(doctor, tmp_path, monkeypatch):
    (tmp_path / "requests.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert "ok    requests: installed" in doctor()[1]


def test_by_default_it_checks_the_python_that_the_plugin_would_find(program, capsys, tmp_path, monkeypatch):
    program("python3", "Python 3.8.20")
    program("python", "Python 3.12.1")
    claude = program("claude", "2.1.347 (Claude Code)", json.dumps(ENABLED))
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    assert main(["doctor", "--claude", claude]) == 0
    assert "ok    Python 3.12.1, as `python`" in capsys.readouterr().out
