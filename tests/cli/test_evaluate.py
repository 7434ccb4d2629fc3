import json
import lzma
import sys

import pytest

from jevcompact.cli import main
from tests.builders import reads, session, step
from tests.jev.standin import StandIn

LINE = "value_20_7 = compute(7, limit) + offset"
MESSAGES = session(
    *reads(25),
    step("Bash", {"command": "grep value_3_3 value_24_1 never_seen_name"}, "value_4_4"),
    step("Edit", {"file_path": "src/m20.py", "old_string": LINE, "new_string": "value_4_4"}, "Done."),
    *(step("Bash", {"command": "true"}, "ok") for _ in range(25)),
)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.json").write_text(json.dumps(MESSAGES))
    return str(tmp_path / "in.json")


def test_a_loop_stands_beside_not_compacting_and_dropping_the_oldest(source, capsys):
    assert main(["evaluate", source, "--token-limit", "20000", "--json"]) == 0
    table = json.loads(capsys.readouterr().out)
    whole, ours, dropped = table["rows"]
    assert [row["method"] for row in table["rows"]] == ["not compacting", "jevcompact", "drop oldest"]
    assert (table["sessions"], table["edits"]) == (1, 1)
    assert (whole["cost"], whole["steps"], whole["edits"], whole["names"]) == (1, 0, 1, 1) and whole["over"] > 0.5
    for row in (ours, dropped):
        assert row["cost"] < 1 and row["steps"] >= 2 and row["over"] == 0
    assert dropped["names"] < 1


def test_a_limit_that_no_session_reaches_is_answered_with_one_that_works(source, capsys):
    assert main(["evaluate", source, "--token-limit", "1000000"]) == 3
    complaint = capsys.readouterr().err
    assert "no session is long enough" in complaint
    assert main(["evaluate", source, *complaint.split()[-2:]]) == 0
    assert capsys.readouterr().out.startswith("1 session under a limit of")


def test_each_line_of_a_file_may_be_a_session(tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text(f"{json.dumps({'messages': MESSAGES})}\n\n" * 2)
    assert main(["evaluate", str(tmp_path / "in.jsonl"), "--token-limit", "20000"]) == 0
    assert capsys.readouterr().out.startswith("2 sessions")


def test_in_a_folder_what_is_no_transcript_is_skipped(source, tmp_path, capsys):
    (tmp_path / "other.json").write_text('{"theme": "dark"}')
    assert main(["evaluate", str(tmp_path), "--token-limit", "20000"]) == 0
    assert "skipped" in capsys.readouterr().err
    assert main(["evaluate", source, str(tmp_path / "other.json"), "--token-limit", "20000"]) == 3


@pytest.mark.parametrize("options", [["--token-limit", "0"], ["--token-limit", "9", "--keep", "0.3"], ["--keep", "2"]])
def test_a_wrong_option_is_named(source, capsys, options):
    assert main(["evaluate", source, *options]) == 2
    assert options[-2] in capsys.readouterr().err


def test_the_controls_get_the_same_size(source, capsys):
    assert main(["evaluate", source, "--keep", "0.3,1", "--json"]) == 0
    rows = {(row["setting"], row["method"]): row for row in json.loads(capsys.readouterr().out)["rows"]}
    ours, dropped = rows["keep 0.3", "budget rule"], rows["keep 0.3", "drop oldest"]
    for control in ("drop oldest", "mask oldest", "head and tail"):
        assert ours["size"] - 0.05 < rows["keep 0.3", control]["size"] <= ours["size"] <= 0.3
    assert (dropped["names"], dropped["edits"]) == (0.667, 1)
    assert {(row["edits"], row["names"], row["size"]) for key, row in rows.items() if "keep 1" in key} == {(1, 1, 1)}


def test_the_cost_comes_first_and_each_question_is_paid_for_once(source, capsys):
    with StandIn() as jev:
        command = ["evaluate", source, "--scorer", "jev", "--base-url", jev.url, "--keep-threshold", "0.05,0.5"]
        assert main([*command, "--dry-run"]) == 0
        assert "2 requests" in capsys.readouterr().err and jev.requests == []
        assert main(command) == 0
    table = capsys.readouterr().out
    assert (len(jev.requests), table.count("budget rule with Jev"), table.count("threshold rule")) == (2, 3, 2)


def test_progress_shows_only_on_a_terminal(source, capsys, monkeypatch):
    main(["evaluate", source])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    main(["evaluate", source])
    assert "Replaying case 1 of 1\r" in capsys.readouterr().err


def test_too_short_a_transcript_says_so(tmp_path, capsys):
    (tmp_path / "short.json").write_text(json.dumps(session(*reads(2))))
    assert main(["evaluate", str(tmp_path / "short.json")]) == 3
    assert "too short" in capsys.readouterr().err


def test_edits_come_first_and_each_column_says_what_it_does_not_show(source, capsys):
    assert main(["evaluate", source, "--keep", "0.3"]) == 0
    output = capsys.readouterr().out
    assert output.splitlines()[3].split() == ["edits", "names", "calls", "size"]
    assert "flatters scattered lines" in output and "No column measures success" in output


OLDEST = {"evidence": ["value_0_40 = compute(40, limit)"], "kind": "code", "critical": True}
NEWEST = {"evidence": ["value_21_40 = compute(40, limit)", "Fix the build."], "kind": "plan"}
LABEL = {"file": "in.json", "cut": 51, "needs": [OLDEST, NEWEST]}


def evaluate_labels(folder, *labels, encoding="utf-8", options=("--json",)):
    lines = [label if isinstance(label, str) else json.dumps(label) for label in labels]
    (folder / "labels.jsonl").write_bytes("\r\n\r\n".join(lines).encode(encoding))
    return main(["evaluate", "--labels", str(folder / "labels.jsonl"), str(folder), "--keep", "0.3", *options])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_labels_file_is_scored_by_need(source, tmp_path, capsys, encoding):
    (tmp_path / "in.json.xz").write_bytes(lzma.compress(json.dumps(MESSAGES).encode()))
    assert evaluate_labels(tmp_path, LABEL, {**LABEL, "file": "in.json.xz"}, encoding=encoding) == 0
    table = json.loads(capsys.readouterr().out)
    (dropped,) = [row for row in table["rows"] if row["method"] == "drop oldest"]
    assert (table["cases"], table["needs"]) == (2, 4)
    assert [dropped[column] for column in ("needs", "critical", "kind:code", "kind:plan")] == [0.5, 0, 0, 1]


def test_recordings_are_compared_on_the_cases_that_have_them(source, tmp_path, capsys):
    recorded = {**LABEL, "advice": {"t1": [9, "value_0_39 = ... value_0_41 ="]}, "answers": {"t1": 1.0}}
    assert evaluate_labels(tmp_path, LABEL, recorded) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert {row["cases"] for row in rows if row["setting"] == "keep 0.3"} == {2}
    group = {row["method"]: row for row in rows if row["setting"] == "keep 0.3, with recorded advice and answers"}
    assert {row["cases"] for row in group.values()} == {1} and len(group) == 6
    assert (group["budget rule"]["critical"], group["budget rule with advice"]["critical"]) == (0, 1)


def test_a_kind_cannot_command_the_terminal(source, tmp_path, capsys):
    assert evaluate_labels(tmp_path, {**LABEL, "needs": [{**OLDEST, "kind": "\x1b[2J"}]}, options=()) == 0
    assert "\\x1b[2J" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("label", "complaint"),
    [
        ("{", "not valid JSON"),
        ("[]", "a label must be a JSON object"),
        ({**LABEL, "file": None}, "file must be"),
        ({**LABEL, "cut": True}, "cut must be"),
        ({**LABEL, "cut": 999}, "in.json has no cut 999"),
        ({**LABEL, "cut": 3}, "in.json has no old calls"),
        ({**LABEL, "cut": 21}, "in.json does not hold this evidence before cut 21"),
        ({**LABEL, "stretch": 1}, "in.json has no stretch 1"),
        ({**LABEL, "needs": []}, "needs must be"),
        ({**LABEL, "needs": [{"evidence": "text"}]}, "each need must have a list of evidence"),
        ({**LABEL, "answers": {"t1": 2}}, "answers must be numbers from 0 to 1"),
        ({**LABEL, "advice": 7}, "advice must be"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(source, tmp_path, capsys, label, complaint):
    assert evaluate_labels(tmp_path, LABEL, label) == 3
    assert f"labels.jsonl: line 3: {complaint}" in capsys.readouterr().err


def test_a_torn_xz_file_is_named(tmp_path, capsys):
    (tmp_path / "in.json.xz").write_bytes(lzma.compress(json.dumps(MESSAGES).encode())[:-40])
    assert main(["evaluate", str(tmp_path / "in.json.xz")]) == 3
    assert "in.json.xz: not a whole xz file" in capsys.readouterr().err


def test_labels_need_a_folder(source, capsys):
    assert main(["evaluate", "--labels", source, source]) == 2
    assert "folder" in capsys.readouterr().err
