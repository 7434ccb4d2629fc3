import json
import sys

import pytest

from jevcompact.cli import main, replay
from jevcompact.formats.transcript import Transcript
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


def test_labels_hold_only_what_old_calls_alone_could_supply():
    (case,) = replay.cases(Transcript(MESSAGES).entries)
    assert (case.names, case.edits) == ({b"value_3_3", b"value_20_7", b"m20.py"}, [[LINE]])


def test_the_controls_get_the_same_size(source, capsys):
    assert main(["evaluate", source, "--keep", "0.3,1", "--json"]) == 0
    rows = {(row["setting"], row["method"]): row for row in json.loads(capsys.readouterr().out)["rows"]}
    ours, dropped = rows["keep 0.3", "budget rule"], rows["keep 0.3", "drop oldest"]
    assert rows["keep 0.3", "mask oldest"]["size"] <= ours["size"] <= 0.3 and ours["calls"] == 1
    assert (dropped["names"], dropped["edits"], dropped["calls"]) == (0.667, 1, 0.273)
    assert rows["keep 1", "budget rule"]["names"] == 1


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
