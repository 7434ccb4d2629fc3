"""The library passes every case, and the cases are well made."""

import json
import re
from collections import Counter

import pytest

from . import runner

CASES = runner.load_cases()


@pytest.fixture(scope="module")
def outcomes(adapter_command):
    return runner.run(adapter_command, CASES)


@pytest.mark.parametrize("name", [case.name for case in CASES])
def test_library_passes(name, outcomes):
    assert not outcomes[name], "\n".join(outcomes[name])


def test_every_file_is_loaded():
    files = {path.relative_to(runner.CASES).as_posix() for path in runner.CASES.rglob("*.*")}
    assert files == {case.name.rpartition("/")[0] + ".json" for case in CASES} != set()


def test_no_name_or_check_is_repeated():
    for keys in ([case.name for case in CASES], [json.dumps([case.request, case.expect]) for case in CASES]):
        assert [key for key, count in Counter(keys).items() if count > 1] == []


def test_cases_are_complete():
    for case in CASES:
        assert re.fullmatch(r"(in)?valid/[a-z-]+/[a-z0-9-]+", case.name)
        assert case.level in runner.LEVELS and case.rules and case.expect, case.name
        assert ("error" in case.expect) == case.name.startswith("invalid/"), case.name


def test_core_cases_keep_to_what_the_original_shares():
    core = runner.select(CASES, level="core")
    assert {rule.partition("-")[0] for case in core for rule in case.rules} >= {"PAIR", "PIN", "DECIDE", "BUILD"}
    for case in core:
        messages = case.request["messages"]
        assert case.request["op"] == "compact" and "jevcompact" not in repr(case), case.name
        assert case.expect.keys() <= {"messages", "decisions"}, case.name
        assert all(message["role"] != "system" and "toolUses" in message for message in messages), case.name
        for field in ("toolUses", "toolResults"):
            ids = [part["tool_use_id"] for message in messages for part in message.get(field, [])]
            assert len(ids) == len(set(ids)), case.name
        for decision in case.expect.get("decisions", []):
            assert decision.keys() <= {"id", "tool", "action", "reason", "keep_call", "keep_result"}, case.name
