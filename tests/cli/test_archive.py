"""`compact --archive`, and the two steps of advice."""

import io
import json
import sys
from pathlib import Path

import pytest

import jevcompact
from jevcompact.cli import main
from tests.builders import reads, results_of, session
from tests.jev.standin import StandIn

EXAMPLE = Path(jevcompact.__file__).parent / "cli/assets/example.json"
MESSAGES = json.loads(EXAMPLE.read_bytes())


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        assert main(list(map(str, arguments))) == code
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("rule", ["budget", "threshold"])
def test_every_changed_call_can_be_recalled(run, tmp_path, rule):
    with StandIn(answer=lambda name: 0.9 if name.startswith("call") else 0.1) as jev:
        options = ["--rule", "threshold", "--base-url", jev.url] if rule == "threshold" else []
        out, err = run("compact", EXAMPLE, "--archive", "kept", "--json", *options)
    data = json.loads(out)
    assert data["archive"] == str(tmp_path / "kept") and f"The originals are in {tmp_path / 'kept'}" in err
    texts = "".join(message["content"] or "" for message in data["messages"])
    originals = [(decision["ref"], MESSAGES[decision["result_index"]]["content"]) for decision in data["decisions"]]
    changed = [(ref, original) for ref, original in originals if original not in texts]
    assert len(changed) > 10
    for ref, original in changed:
        assert original in run("recall", ref, "--archive", "kept").out


@pytest.mark.parametrize("output", [[], ["-o", "out.json", "--report", "out.html"], ["--json"]])
def test_if_the_archive_cannot_be_written_nothing_is(run, tmp_path, output):
    (tmp_path / "file").touch()
    out, err = run("compact", EXAMPLE, "--archive", "file/kept", *output, code=4)
    assert out == "" and "archive" in err and list(tmp_path.iterdir()) == [tmp_path / "file"]


def test_a_dry_run_decides_the_same_and_saves_nothing(run, tmp_path):
    dry = run("compact", EXAMPLE, "--archive", "kept", "--json", "--dry-run")
    assert list(tmp_path.iterdir()) == [] and "originals" not in dry.err
    wet = run("compact", EXAMPLE, "--archive", "kept", "--json")
    assert json.loads(dry.out)["decisions"] == json.loads(wet.out)["decisions"]


def test_the_summary_counts_as_listed_the_calls_that_have_a_line(run):
    Path("many.json").write_text(json.dumps(session(*reads(300, 3))))
    out, err = run("compact", "many.json", "--token-limit", 3000, "--json")
    data = json.loads(out)
    lines = "".join(results_of(data["messages"])).count("\n… Read ")
    assert f" {lines} listed, {data['stats']['calls_dropped'] - lines} dropped." in err


def test_the_advice_prompt_is_the_librarys(run):
    prompt = jevcompact.advice_prompt(MESSAGES, keep=0.2)
    assert run("compact", EXAMPLE, "--advice-prompt", "--keep", 0.2).out.rstrip() == prompt.rstrip() != ""
    out, err = run("compact", EXAMPLE, "--advice-prompt", "--keep", 1)
    assert out == "" and "nothing to ask" in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_advice_comes_from_a_file_or_a_pipe(run, monkeypatch, encoding):
    unadvised = jevcompact.compact_to_budget(MESSAGES)
    call = next(decision for decision in unadvised.decisions if decision.reason == "no_room")
    reply = f'Voilà:\r\n```json\r\n{{"{call.id}": [9]}}\r\n```\r\n'
    expected = jevcompact.compact_to_budget(MESSAGES, advice=reply).messages
    Path("reply.txt").write_bytes(reply.encode(encoding))
    assert json.loads(run("compact", EXAMPLE, "--advice", "reply.txt").out) == expected != unadvised.messages
    with open("reply.txt", "rb") as pipe:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        assert json.loads(run("compact", EXAMPLE, "--advice", "-").out) == expected


@pytest.mark.parametrize("reply", [b"", b"I cannot say.", b'caf\xe9 {"t1": [9]}'])
def test_unusable_advice_is_named_and_nothing_is_written(run, reply):
    Path("reply.txt").write_bytes(reply)
    out, err = run("compact", EXAMPLE, "--advice", "reply.txt", "--archive", "kept", code=3)
    assert out == "" and err.startswith("jevcompact: reply.txt: ") and not Path("kept").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        [EXAMPLE, "--advice-prompt", "--json"],
        [EXAMPLE, "--advice-prompt", "--rule", "threshold"],
        [EXAMPLE, "--advice", "reply.txt", "--rule", "threshold"],
        [EXAMPLE, "--advice", "reply.txt", "-o", "reply.txt"],
        [EXAMPLE, "--archive", ""],
        ["--advice", "-"],
    ],
)
def test_options_that_contradict_each_other_are_refused(run, arguments):
    Path("reply.txt").write_text("{}")
    assert run("compact", *arguments, code=2).out == ""


@pytest.mark.parametrize("place", ["argument", "list", "result", "encoded"])
def test_the_archive_has_numbers_as_they_were_written(run, tmp_path, place):
    arguments = {"argument": {"n": "§"}, "list": {"n": ["§"]}}.get(place, {})
    data = {"n": "§" if place == "result" else 0, "log": "line\n" * 500}
    call = {"role": "assistant", "content": [{"toolUse": {"toolUseId": "a", "name": "read", "input": arguments}}]}
    result = {"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": [{"json": data}]}}]}
    if place == "encoded":
        function = {"name": "read", "arguments": '{"n": 1234567890123456789.25}'}
        call = {"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}
        result = {"role": "tool", "tool_call_id": "a", "content": data["log"]}
    messages = json.dumps([{"role": "user", "content": "Go."}, call, result], ensure_ascii=False)
    (tmp_path / "in.json").write_text(messages.replace('"§"', "1234567890123456789.25"))
    run("compact", "in.json", "--archive", "kept", "--preserve-recent-messages", 0)
    assert "1234567890123456789.25" in "".join(jevcompact.FolderArchive("kept").values())
