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
    assert set(re.findall(r"\b[A-Z]+-[0-9]+\b", SPEC)) - {"SHA-256", "UTF-8", "UTF-16"} == set(RULES)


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
    request = json.loads(blocks("json request")[1])
    [sent] = adapter.reply_to(**request)["requests"]
    assert blocks("context") == [sent["state"]["context"]]
    questions = json.loads("{" + blocks("questions")[0].replace("{id}", "t1").replace("{tool}", "Bash") + "}")
    assert list(questions.items()) == list(sent["questions"].items())[:2]


def test_estimate_table():
    rows = re.findall(r"^\| `(.+)` \| ([0-9 +]+) \| ([0-9]+) \|$", section("Token estimate"), re.MULTILINE)
    assert rows
    for text, tenths, tokens in rows:
        assert jevcompact.estimate_tokens(text) == int(tokens) == math.ceil(sum(map(int, tenths.split("+"))) / 10)


def transcript(text, tool="Read", **arguments):
    use = {"tool_use_id": "a", "tool": tool, "input": arguments}
    call = {"role": "assistant", "text": "", "toolUses": [use], "toolResults": [{"tool_use_id": "a", "text": text}]}
    return [{"role": "user", "text": "Go"}, call]


def made_bare(messages, archive=None):
    reply = adapter.budget(messages, {"preserve_recent_messages": 0, "keep": 0}, archive=archive)
    return reply["messages"][1]["toolResults"][0]["text"]


@pytest.mark.parametrize("note", blocks("notes")[0].splitlines())
def test_example_notes_are_read_back(note):
    length = re.search("([0-9]+) chars", note)[1]
    assert made_bare(transcript(f"{note}\n{'x' * 200}")).startswith(f"[jevcompact: {length} chars ")


def test_example_list_is_read_back():
    text = made_bare(transcript(f"{'x' * 200}\n{blocks('list')[0]}"))
    assert text.startswith("[jevcompact: 200 chars removed to save space]\n[jevcompact: 41 calls ")


def test_example_archive_entry():
    result, archive = "3 failed, 41 passed", {}
    made_bare(transcript(result * 20, "Bash", command="pytest -q"), archive)
    assert list(archive.values()) == [blocks("entry")[0].replace(result, result * 20) + "\n"]


def test_every_constant_and_pattern_is_defined_and_used():
    constants = re.findall(r"^\| `([A-Z_]+)` \| -?[0-9.]+ \|", SPEC, re.MULTILINE)
    patterns = re.findall(r"^ *([A-Z_]+)  ", "\n".join(blocks("patterns")), re.MULTILINE)
    assert constants and len({*constants, *patterns}) == len(constants) + len(patterns)
    for name in constants + patterns:
        assert len(re.findall(rf"\b{name}\b(?!-)", SPEC)) > 1, name


def test_example_advice_is_accepted():
    assert "error" not in adapter.reply_to("budget", messages=[], advice=blocks("advice")[0])


def test_links_inside_the_page_lead_to_headings():
    headings = {title.lower().replace(" ", "-") for title in re.findall("^## (.+)", SPEC, re.MULTILINE)}
    assert set() < set(re.findall(r"\]\(#(.+?)\)", SPEC)) <= headings


@pytest.mark.parametrize("number", range(len(blocks("json request"))))
def test_worked_example(number):
    request, reply = (json.loads(blocks(kind)[number]) for kind in ("json request", "json reply"))
    case = runner.make_case("example", "profile", [], request, reply)
    assert list(runner.differences(case.expect, adapter.reply_to(**case.request))) == []
