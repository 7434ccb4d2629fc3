"""The runner tells right replies from wrong ones, survives bad programs, and works as a copied script."""

import json
import shutil
import subprocess
import sys

import pytest

from . import runner


def program(source):
    return [sys.executable, "-S", "-c", source]


def echo_cases(*numbers):
    return [runner.Case(str(n), "core", ["PIN-1"], {"n": n}, {"n": n}) for n in numbers]


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (1, 1.0, [True, "1", 2]),
        ([1], [1], [[], [1, 1]]),
        ({"a": None}, {"a": None, "b": 1}, [{}, {"a": 0}, None]),
        ({"messages": [{"a": 1}]}, {"messages": [{"a": 1}]}, [{"messages": [{"a": 1, "b": 1}]}]),
        ("a.\n{{note}}", "a.\n[cut]", ["ab\n[cut]", "a.\n", "a.\n[one]\n[two]"]),
        ({"$keys": ["a", "b"]}, {"a": 1, "b": 2}, [{"b": 2, "a": 1}, {"a": 1}, ["a", "b"]]),
        ({"a": {"$absent": True}}, {}, [{"a": None}]),
        ({"$matches": "a+"}, "aa", ["aab", 1]),
        ({"archive": {"a": "x"}}, {"archive": {"a": "x"}}, [{"archive": {"a": "x", "b": "y"}}]),
        ({"$text": {"with": ["a", "b"], "without": ["c"]}}, "ba", ["a", "abc", ["a", "b"]]),
    ],
)
def test_comparison(expected, right, wrong):
    assert list(runner.differences(expected, right)) == []
    for actual in wrong:
        assert list(runner.differences(expected, actual)), actual


def test_difference_gives_the_path_and_folds_long_runs():
    [found] = runner.differences({"a": ["x" * 300]}, {"a": ["x" * 299 + "y"]})
    assert found == 'reply.a[0]\n  expected "{{300*x}}"\n  got      "{{299*x}}y"'


def test_notation_is_expanded():
    written = [0, {"$for": [1, 2], "each": [{"id": "t{{n}}"}, "{{2*ab}}"]}]
    assert runner.expand(written) == [0, {"id": "t1"}, "abab", {"id": "t2"}, "abab"]


def test_filters():
    cases = [
        runner.Case("a/x", "core", ["PIN-1"], {"op": "compact"}, {}),
        runner.Case("b/x", "profile", ["PIN-10", "FIT-1"], {"op": "budget"}, {}),
    ]
    assert runner.select(cases, rules=["PIN"], names=["x"]) == cases
    for filters in ({"level": "core"}, {"rules": ["PIN-1"]}, {"names": ["a/"]}, {"skips": ["b/"]}):
        assert runner.select(cases, **filters) == cases[:1]
    assert runner.select(cases, operations=["budget"]) == cases[1:]


def test_crash_costs_one_case():
    source = "import sys\nfor line in sys.stdin: sys.exit('no twos') if '2' in line else print(line, end='')"
    outcomes = runner.run(program(source), echo_cases(1, 2, 3))
    assert outcomes == {"1": [], "2": ["no reply, exit status 1: no twos"], "3": []}


def test_hang_fails_the_rest():
    outcomes = runner.run(program("import time; time.sleep(60)"), echo_cases(1, 2), timeout=0.1)
    assert outcomes == {name: ["no reply, timed out after 0.1 s"] for name in "12"}


def test_program_that_only_echoes_passes_nothing_but_unchanged_messages():
    cases = runner.load_cases()
    outcomes = runner.run(program("import sys; sys.stdout.write(sys.stdin.read())"), cases)
    for case in cases:
        assert (outcomes[case.name] == []) == (case.expect == {"messages": case.request.get("messages")}), case.name


@pytest.mark.parametrize("arguments", [[], ["--name", "no-such-case", "--", "x"], ["--", "/no/such/program"]])
def test_bad_usage(arguments):
    with pytest.raises(SystemExit) as stop:
        runner.main(arguments)
    assert stop.value.code == 2


def test_dump(capsys):
    assert runner.main(["--dump", "--name", "estimate/long-run"]) == 0
    assert json.loads(capsys.readouterr().out)["request"] == {"op": "estimate", "text": "x" * 601}


def test_dump_ends_quietly_when_its_reader_leaves():
    command = [sys.executable, "-S", runner.__file__, "--dump"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["name"]
        process.stdout.close()
        assert process.stderr.read() == b""


def test_copied_script(tmp_path, adapter_command):
    shutil.copy(runner.__file__, tmp_path)
    shutil.copytree(runner.CASES, tmp_path / "cases")

    def run(command):
        arguments = [sys.executable, "-I", "-S", "runner.py", "--name", "pinning/first-message", "--", *command]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()

    assert run(adapter_command) == (0, ["1 passed, 0 failed"])
    status, lines = run(program("print('hello')"))
    assert status == 1
    assert lines[:2] == [
        "FAIL valid/pinning/first-message (PIN-1, PIN-4)",
        'no reply, but a line that is not JSON: "hello"',
    ]
