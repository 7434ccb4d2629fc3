import pytest

from . import validators
from .helpers import CUT, LONG, drop, reasons, text, thinking, tool_result, tool_use, truncate


def row(uuid, parent, kind, **fields):
    return {"type": kind, "uuid": uuid, "parentUuid": parent, **fields}


def prompt(uuid, parent, **fields):
    return row(uuid, parent, "user", message={"role": "user", "content": "Fix the build."}, **fields)


def reply(uuid, parent, block, message_id=None, **fields):
    message = {"id": message_id or f"msg_{uuid}", "role": "assistant", "content": [block]}
    return row(uuid, parent, "assistant", message=message, **fields)


def call(name, parent, message_id=None, **fields):
    return reply(name, parent, tool_use(name), message_id, **fields)


def answer(name, content=LONG, parent=None, **fields):
    """Its uuid is its call's, in capitals."""
    message = {"role": "user", "content": [tool_result(name, content)]}
    return row(name.upper(), parent or name, "user", message=message, **fields)


def step(name, parent, **fields):
    return [call(name, parent, **fields), answer(name, **fields)]


def live_calls(rows):
    return [decision.tool_use_id for decision in drop(rows).decisions]


START = prompt("start", None)


def test_links_to_a_removed_row_lead_to_its_nearest_ancestor():
    progress = row("p", "a", "progress", sourceToolAssistantUUID="a")
    rows = [START, call("a", "start"), progress, answer("a", parent="p"), *step("b", "A"), prompt("end", "B")]
    assert drop([*rows, {"type": "last-prompt", "leafUuid": "B"}]).messages == [
        START,
        row("p", "start", "progress", sourceToolAssistantUUID="start"),
        prompt("end", "p"),
        {"type": "last-prompt", "leafUuid": "p"},
    ]


PARALLEL = [START, call("a", "start", "m"), call("b", "a", "m"), answer("b"), answer("a")]
PARALLEL += [reply("done", "A", text()), prompt("end", "done")]


def test_a_parallel_call_off_the_chain_is_live():
    assert live_calls(PARALLEL) == ["a", "b"]


def test_a_parallel_call_stays_live_when_the_chain_ran_through_its_dropped_sibling():
    left = drop(PARALLEL, "t1").messages
    assert live_calls(left) == ["b"]
    assert validators.claude_code(left, PARALLEL) == []


def test_an_attachment_written_ahead_of_its_parent_stays_on_the_chain():
    early = row("early", "A", "attachment", attachment={"type": "task_reminder"})
    rows = [START, early, *step("a", "start"), *step("b", "early"), prompt("end", "B")]
    assert drop(rows, "t2").messages == [*rows[:4], prompt("end", "early")]


def test_a_parallel_call_written_ahead_of_the_dropped_result_that_it_follows():
    rows = [START, call("a", "start", "m"), call("b", "A", "m"), answer("a"), answer("b"), prompt("end", "B")]
    assert drop(rows, "t1").messages == [START, call("b", "start", "m"), *rows[-2:]]


def test_the_rows_of_one_reply_count_as_one_message_even_around_a_result():
    rows = [START, *step("a", "start"), call("b", "A", "m"), answer("b"), call("c", "B", "m"), answer("c")]
    assert reasons(drop(rows, recent=2)) == ["call_dropped", "pinned", "pinned"]


def test_a_reply_is_not_left_ending_in_thinking():
    rows = [START, reply("t", "start", text(), "m"), reply("h", "t", thinking(), "m"), call("a", "h", "m"), answer("a")]
    assert drop([*rows, prompt("end", "A")]).messages == [*rows[:2], prompt("end", "t")]


def test_thinking_stays_as_long_as_a_call_of_its_reply_does():
    rows = [
        START,
        reply("h", "start", thinking(), "m"),
        call("a", "h", "m"),
        answer("a"),
        call("b", "A", "m"),
        answer("b"),
    ]
    assert drop(rows, "t1").messages == [*rows[:2], call("b", "h", "m"), answer("b")]
    assert drop([*rows, prompt("end", "B")]).messages == [START, prompt("end", "start")]


def test_a_result_written_before_its_call():
    opening = [START, reply("t", "start", text())]
    rows = [*opening, answer("a"), call("a", "t"), reply("done", "A", text()), prompt("end", "done")]
    assert truncate(rows).messages[2] == answer("a", CUT)
    assert drop(rows).messages == [*opening, reply("done", "t", text()), rows[-1]]


@pytest.mark.parametrize(
    "dead",
    [
        [START, *step("a", "start"), row("edge", None, "system", subtype="compact_boundary"), prompt("fork", "edge")],
        [START, *step("a", "start"), prompt("fork", "start")],
        [prompt("fork", None), prompt("task", None, isSidechain=True), *step("a", "task", isSidechain=True)],
    ],
    ids=["before the boundary", "abandoned branch", "sidechain"],
)
def test_only_the_live_history_is_edited_or_counted(dead):
    result = truncate([*dead, *step("b", "fork")])
    assert result.messages == [*dead, call("b", "fork"), answer("b", CUT)]
    assert result.stats.chars_before < 2 * len(LONG)


def test_a_link_across_the_boundary_is_not_followed():
    boundary = row("edge", None, "system", subtype="compact_boundary")
    copies = [prompt("copy", "edge"), call("b", "copy"), answer("b", parent="a")]
    assert live_calls([START, *step("a", "start"), boundary, *copies]) == ["b"]


def test_a_subagents_own_log_is_live():
    assert live_calls([prompt("task", None, isSidechain=True), *step("a", "task", isSidechain=True)]) == ["a"]


@pytest.mark.parametrize("parent", ["not in the file", "B"], ids=["missing", "a loop"])
def test_file_order_stands_in_for_a_broken_link(parent):
    assert live_calls([START, *step("a", "start"), *step("b", parent)]) == ["a", "b"]


def test_a_row_written_twice_is_edited_twice():
    rows = [START, *step("a", "start"), *step("a", "start"), prompt("end", "A")]
    assert truncate(rows).messages[1:5] == [call("a", "start"), answer("a", CUT)] * 2
    assert drop(rows).messages == [START, prompt("end", "start")]


def test_a_result_that_carries_a_prompt_typed_mid_turn_is_held():
    hook = row("hook", "A", "attachment", attachment={"type": "hook_success"})
    typed = row("typed", "hook", "attachment", attachment={"type": "queued_command", "prompt": "Use tabs."})
    assert reasons(drop([START, *step("a", "start"), hook, typed, reply("done", "typed", text())])) == ["user_text"]


def test_thinking_is_left_to_the_client():
    thought = reply("h", "A", thinking())
    assert truncate([START, *step("a", "start"), thought]).messages[-1] is thought


def test_side_copies_and_progress_are_not_context():
    lean = [START, *step("a", "start")]
    fat = [*lean[:2], answer("a", toolUseResult={"stdout": LONG}), row("p", "A", "progress", data=LONG)]
    assert truncate(fat).stats.tokens_before == truncate(lean).stats.tokens_before


def test_rows_before_the_boundary_are_not_needed():
    boundary = row("edge", None, "system", subtype="compact_boundary")
    live = [boundary, prompt("copy", "edge"), call("b", "copy"), answer("b", parent="a"), prompt("end", "B")]
    expected = [boundary, live[1], prompt("end", "copy")]
    assert drop([START, *step("a", "start"), *live]).messages[3:] == expected
    assert drop([START, {}, {}, *live]).messages[3:] == expected
