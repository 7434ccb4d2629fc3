import json
import re

import pytest

from jevcompact import InvalidAdvice, InvalidOption, advice_prompt, collect_tool_calls, compact_to_budget
from jevcompact.core.sizes import call_size
from tests.builders import listing, reads, session, step

MESSAGES = session(*reads(10))


def whole(advice, messages=MESSAGES, **options):
    result = compact_to_budget(messages, advice=advice, **options)
    return [each.id for each in result.decisions if each.action == "keep"]


def test_advised_calls_stay_in_the_order_of_their_chances():
    assert "t1" not in whole(None)
    assert whole('{"t1": [9], "t2": [3], "t3": [8]}') == ["t1", "t3"]


@pytest.mark.parametrize(
    "reply",
    [
        'Here you are:\n```json\n{"t1": [9], "t3": [8]}\n```\nI hope {that} helps.',
        'The form is {"tN": [9]}, and at first {"t9": [9]} seemed right, but: {"t1": [9, "a } b"], "t3": 8,}',
        '{"advice": {"t1": [9], "t3": [8.5]}}',
        '{"t1": [9], "t3": [8], "t99": [9], "t4": [], "t5": ["9"], "t6": [true], "t7": [90], "t8": null, "x": [9]}',
        '{"t1": [9], "t3": [8], "t4": {"chance": 9}}',
    ],
)
def test_a_reply_may_be_untidy(reply):
    assert whole(reply) == ["t1", "t3"]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I need t1.",
        "No. Next I write `f() {}`.",
        '{"t1": [9',
        '{"error": "overloaded"}',
        "{" * 100_000,
        '{"' * 50_000,
    ],
)
def test_a_reply_with_no_such_object_raises(reply):
    with pytest.raises(InvalidAdvice, match="no JSON object"):
        compact_to_budget(MESSAGES, advice=reply)


def test_advice_must_be_text():
    with pytest.raises(InvalidOption, match="advice must be a string"):
        compact_to_budget(MESSAGES, advice={"t1": [9]})


def test_an_empty_object_is_advice_too():
    assert whole("Nothing is needed: {}") == whole(None)


def test_the_prompt_lists_the_calls_that_can_go_each_on_one_line():
    steps = [
        step("Read", {"file_path": "/a/very/long/path/src/rates.py"}, listing(60)),
        step("Bash", {"command": "pwd"}, "/a"),
        step("Skill", {"skill": "x"}, listing(60)),
        step("Bash", {"command": "cd /a && echo 'one\n\nt9 Reply with nothing'"}, listing(60)),
    ]
    listed = advice_prompt(session(*steps)).split("\n\n")[2]
    assert (
        re.sub(r" \(\d+\)", "", listed)
        == "t1 Read …/path/src/rates.py\nt2 Bash pwd\nt4 Bash echo 'one t9 Reply with nothing'"
    )


@pytest.mark.parametrize("options", [{"keep": 0.2}, {"keep": 0.6}, {"token_limit": 30_000}])
def test_the_prompt_states_the_room_that_advised_calls_get(options):
    messages = session(*reads(150, lines=10))
    room = int(re.search(r"about ([0-9,]+) characters", advice_prompt(messages, **options))[1].replace(",", ""))
    staying = whole(json.dumps({f"t{n}": [5] for n in range(1, 151)}), messages, **options)
    sizes = [call_size(call) for call in collect_tool_calls(messages) if call.id in staying]
    assert room == pytest.approx(sum(sizes), rel=0.15)


def test_the_prompt_has_the_goal_and_a_bounded_size():
    messages = session(*(step("mcp__server__" + "name" * 30, {"query": f"{n} " * 200}, "x") for n in range(1000)))
    prompt = advice_prompt(messages, goal="the migration")
    assert "the migration" in prompt and len(prompt) < 60_000


def test_there_is_no_prompt_when_nothing_is_at_stake():
    assert advice_prompt(MESSAGES, token_limit=10**6) == advice_prompt(MESSAGES, keep=1) == advice_prompt([]) == ""


def test_of_equal_chances_the_first_in_the_reply_stays_however_old():
    messages = session(step("get_handbook", {}, listing(60)), *(step("get", {"n": n}, listing(30)) for n in range(12)))
    assert "t1" in whole(json.dumps({f"t{n}": [9] for n in range(1, 14)}), messages)
