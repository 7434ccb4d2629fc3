"""The specification and the cases name the same rules, and its examples are true."""

import json
import math
import re
from collections import Counter
from pathlib import Path

import pytest

import jevcompact

from . import adapter, runner

SPEC = (Path(__file__).parents[2] / "docs" / "spec.md").read_text(encoding="utf-8")
RULES = re.findall(r"\*\*([A-Z]+-[0-9]+)\*\*", SPEC)
CASES = runner.load_cases()


def blocks(kind):
    found = re.findall(rf"```{kind}\n(.*?)```", SPEC, re.DOTALL)
    assert found, f"the specification has no {kind} block"
    return [block.strip() for block in found]


def section(title):
    return SPEC.split(f"\n## {title}\n")[1].partition("\n## ")[0]


def test_rules_are_numbered_from_one_without_holes():
    groups = Counter(rule.partition("-")[0] for rule in RULES)
    assert [f"{group}-{n}" for group, count in groups.items() for n in range(1, count + 1)] == RULES


def test_every_rule_has_a_case_and_every_case_names_real_rules():
    assert {rule for case in CASES for rule in case.rules} == set(RULES)


def test_every_rule_that_is_cited_exists():
    assert set(re.findall(r"\b[A-Z]+-[0-9]+\b", SPEC)) - {"UTF-8", "UTF-16"} == set(RULES)


def test_every_error_has_a_case_and_the_stated_class():
    stated = dict(re.findall(r"^\| `(\w+)` \|.*\| `(\w+)` \|$", section("Errors"), re.MULTILINE))
    assert stated == {name: kind.__name__ for kind, name in adapter.ERRORS.items()}
    assert stated.keys() == {case.expect["error"] for case in CASES if "error" in case.expect}


def test_every_stage_is_the_outcome_of_a_case_of_its_rule():
    stages = re.findall(r"\*\*(FIT-[0-9])\*\* `(.+?)`", SPEC)
    assert len(stages) == 8
    for rule, stage in stages:
        cases = runner.select(CASES, rules=[rule])
        assert stage in {case.expect.get("stats", {}).get("state_stage") for case in cases}


def test_fixed_strings_are_the_ones_sent():
    request = json.loads(blocks("json request")[0])
    [sent] = adapter.reply_to(**request)["requests"]
    assert blocks("context") == [sent["state"]["context"]]
    questions = json.loads("{" + blocks("questions")[0].replace("{id}", "t1").replace("{tool}", "Bash") + "}")
    assert list(questions.items()) == list(sent["questions"].items())[:2]


def test_estimate_table():
    rows = re.findall(r"^\| `(.+)` \| ([0-9 +]+) \| ([0-9]+) \|$", section("Token estimate"), re.MULTILINE)
    assert rows
    for text, tenths, tokens in rows:
        assert jevcompact.estimate_tokens(text) == int(tokens) == math.ceil(sum(map(int, tenths.split("+"))) / 10)


@pytest.mark.parametrize("note", blocks("notes")[0].splitlines())
def test_example_notes_match_the_grammar_and_are_read_back(note):
    assert re.fullmatch(blocks("regex")[0], note)
    body = "x" * 119
    result = {"tool_use_id": "a", "text": f"{body}\n{note}" if "start of" in note else f"{note}\n{body}"}
    call = {"role": "assistant", "text": "", "toolUses": [{"tool_use_id": "a", "tool": "Read", "input": {}}]}
    messages = [{"role": "user", "text": "Go"}, {**call, "toolResults": [result]}]
    options = {"preserve_recent_messages": 0, "truncate_head_chars": 0}
    reply = adapter.compact(messages, options, {"answers": {"result_t1": 0}})
    assert reply["messages"][1]["toolResults"][0]["text"] == re.sub("(all|start|excerpt) of", "removed", note)


@pytest.mark.parametrize("number", range(len(blocks("json request"))))
def test_worked_example(number):
    request, reply = (json.loads(blocks(kind)[number]) for kind in ("json request", "json reply"))
    case = runner.make_case("example", "profile", [], request, reply)
    assert list(runner.differences(case.expect, adapter.reply_to(**case.request))) == []
