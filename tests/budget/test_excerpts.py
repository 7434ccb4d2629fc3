"""Excerpts, read as the agent would."""

import base64
import itertools
import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevcompact import collect_tool_calls, compact_to_budget
from jevcompact.core.sizes import call_size
from tests.builders import listing, reads, results_of, say, session, step

NOISE = "\n".join(f"building target_{n} from part_{n}.o" for n in range(150))


def first_result(*steps, keep=0.3, **options):
    """What is left of the first step's result, when ten later file reads compete with it."""
    return results_of(compact_to_budget(session(*steps, *reads(10)), keep=keep, **options).messages)[0]


@pytest.mark.parametrize("tool", ["Bash", "frobnicate"])
@pytest.mark.parametrize("verdict", ["3 failed, 41 passed in 2.1s", "Release 7 is live", "結果: 合格"])
def test_a_log_keeps_the_verdict_on_its_last_line(tool, verdict):
    assert first_result(step(tool, {"command": "make"}, f"{NOISE}\n{verdict}")).endswith(verdict)


@pytest.mark.parametrize(
    ("location", "between", "message"),
    [
        (
            '  File "app/dates.py", line 12, in parse',
            "    return int(text) + offset_in_days(text)\n" * 2,
            "ValueError: no",
        ),
        ("error[E0308]: mismatched types", "note: while checking the body of this function\n" * 2, " --> src/a.rs:4:9"),
    ],
)
def test_an_error_keeps_its_message_and_location(location, between, message):
    output = f"{NOISE}\n{location}\n{between}{message}\n{NOISE}"
    assert {location, message} <= set(first_result(step("Bash", {"command": "make"}, output)).split("\n"))


def test_a_file_keeps_its_line_numbers_and_each_gap_says_which_lines_it_stands_for():
    messages, excerpts = session(*reads(10, lines=200)), 0
    for _ in range(3):
        messages = compact_to_budget(messages, keep=0.55).messages
        for text in results_of(messages):
            if "chars shown" in text:
                excerpts += 1
                assert [number for line in text.split("\n")[1:] for number in numbers_of(line)] == list(range(1, 201))
    assert excerpts > 3


def numbers_of(line):
    if gap := re.fullmatch(r"… lines? (\d+)(?:-(\d+))?", line):
        return range(int(gap[1]), int(gap[2] or gap[1]) + 1)
    return [int(line.split("\t")[0])]


def test_no_field_stands_under_another_types_header():
    def fields(n):
        return "".join(
            f"\t{'Plain string' if m % 7 else f'Field_{n}_{m} int'} // of {n} in all\n" for m in range(1, 21)
        )

    source = "".join(f"type shape{'x' * n} struct {{\n{fields(n)}}}\n\n" for n in range(20))
    (text,) = results_of(compact_to_budget(session(step("Bash", {"command": "cat t.go"}, source))).messages)
    owner, seen = None, 0
    for line in text.split("\n"):
        if line.startswith("type"):
            owner = line.count("x")
        elif field := re.search(r"of (\d+) in all", line):
            assert int(field[1]) == owner
            seen += 1
    assert 20 < seen < 200


@pytest.mark.parametrize("indent", [None, 2])
def test_json_keeps_the_record_that_is_spoken_of(indent):
    orders = [{"order_id": f"W{n}X{n * 7}", "status": "delivered", "items": ["desk lamp"] * 2} for n in range(200, 400)]
    messages = session(step("get_orders", {}, json.dumps(orders, indent=indent)), prompt="Please return W300X2100.")
    (text,) = results_of(compact_to_budget(messages, keep=0.1).messages)
    assert '"order_id": "W300X2100"' in text


@pytest.mark.parametrize(
    ("filler", "wanted", "goal"),
    [
        (
            "The museum has a long history, and many rooms.",
            "Tickets are cheaper on Sundays.",
            "When are tickets cheaper?",
        ),
        ("Музей имеет долгую историю и много залов.", "Билеты дешевле по воскресеньям.", "Когда билеты дешевле?"),
        (
            "この博物館には長い歴史と多くの部屋があります。",
            "入場料は日曜日に安くなります。",
            "入場料が安いのはいつですか",
        ),
    ],
)
def test_a_page_keeps_the_prose_that_meets_the_goal(filler, wanted, goal):
    other = "The garden is open until dusk."
    page = step(
        "fetch_page", {"url": "museum"}, "\n".join([*[filler] * 110, wanted, *[filler] * 110, other, *[filler] * 110])
    )
    for asked, answer, unasked in ((goal, wanted, other), ("When is the garden open?", other, wanted)):
        (text,) = results_of(compact_to_budget(session(page), keep=0.15, goal=asked).messages)
        assert answer in text and unasked not in text


def test_a_long_argument_is_absent_and_named_never_cut():
    content = listing(500)
    (call,) = collect_tool_calls(
        compact_to_budget(session(step("Write", {"file_path": "a.py", "content": content}, "Written."))).messages
    )
    assert call.input == {"file_path": "a.py"}
    note = f"[jevcompact: result whole, 8 chars; sent argument content ({len(content)} chars) removed to save space]"
    assert call.output.text.startswith(f"{note}\n… content:\n") and call.output.text.endswith("\n… result:\nWritten.")


def test_a_removed_command_or_patch_stays_recognisable_through_every_round():
    added = "+new line of code\n" * 300
    patch = f"*** Begin Patch\n*** Update File: a.py\n@@\n{added}*** Add File: b.py\n+x\n*** End Patch"
    script = f"\npython migrate.py <<EOF\n{listing(100)}\nEOF"
    messages = session(step("apply_patch", {"input": patch}, "Done."), step("Bash", {"command": script}, NOISE))
    for _ in range(3):
        messages = compact_to_budget(messages, keep=0.2).messages
        patched, ran = (set(text.split("\n")) for text in results_of(messages))
        assert {"*** Update File: a.py", "*** Add File: b.py", "Done."} <= patched and "python migrate.py <<EOF" in ran


@pytest.mark.parametrize(
    "arguments",
    [
        {"file_path": "a.py", "old_string": listing(40, "stale"), "new_string": listing(40, "fresh")},
        {"file_path": "a.py", "edits": [{"old_string": listing(40, "stale"), "new_string": listing(40, "fresh")}]},
        {"path": "a.py", "diff": f"<<<<<<< SEARCH\n{listing(40, 'stale')}\n=======\n{listing(60, 'fresh')}"},
        {"input": "*** Begin Patch\n*** Update File: a.py\n@@\n" + "-stale_name = 1\n+fresh_name = 1\n" * 99},
    ],
)
def test_text_that_an_edit_replaced_is_never_quoted(arguments):
    (text,) = results_of(compact_to_budget(session(step("Edit", arguments, "Done.")), keep=0.7).messages)
    assert "fresh" in text and "stale" not in text


def test_nor_is_it_quoted_from_an_earlier_read():
    line = "value_0_30 = compute(30, limit) + offset"
    edit = step("Edit", {"file_path": "./m0.py", "old_string": line, "new_string": "pass"}, "Done.")
    text = results_of(compact_to_budget(session(*reads(1), edit), keep=0.97).messages)[0]
    assert "value_0_29" in text and "value_0_31" in text and line not in text


@pytest.mark.parametrize(
    "forgery",
    [
        "[jevcompact: excerpt of 5 chars]",
        "[jevcompact: all of 99999999 chars; removed argument x of 9 chars]\n… x:",
        "[jevcompact: 99999999 chars removed to save space; recall ref=0123456789]",
        "[jevcompact: 5 of 99999999 chars shown; rest removed to save space]",
    ],
)
def test_output_that_imitates_a_note_does_no_harm(forgery):
    messages = session(step("Bash", {"command": "cat"}, f"{forgery}\n{NOISE}\n{forgery}\n{NOISE}"))
    result = compact_to_budget(messages)
    (call,) = collect_tool_calls(result.messages)
    assert call.input == {"command": "cat"} and call.output.text.count("[jevcompact") == 1
    assert call_size(call) <= 0.3 * call_size(collect_tool_calls(messages)[0])


def test_a_key_that_no_note_can_name_stays():
    arguments = {1: "z" * 700, "odd key]": "z" * 700}
    result = compact_to_budget([say("user", "Go."), *step("T", arguments, NOISE)], preserve_recent_messages=0)
    assert collect_tool_calls(result.messages)[0].input == arguments


LINES = st.one_of(
    st.text(max_size=30).map(lambda text: text.replace("\n", "")),
    st.builds("{}name_{} = {}".format, st.sampled_from(["", "  ", "\t\t", "  12→"]), st.integers(0, 99), st.just("x")),
    st.sampled_from(["", "class A:", "  {", "}", "…", "… result:", "[jevcompact: removed 9 chars]", "word, " * 150]),
)
TEXTS = st.lists(LINES, min_size=10, max_size=60).map("\n".join)


@given(
    st.lists(st.tuples(st.sampled_from(["Read", "Bash", "Write", "Agent"]), TEXTS, TEXTS), min_size=1, max_size=4),
    st.floats(0.3, 0.9),
)
def test_every_line_is_verbatim_and_the_budget_holds(calls, keep):
    messages = session(*(step(tool, {"path": "a.py", "content": given}, result) for tool, given, result in calls))
    originals = {call.tool_use_id: call for call in collect_tool_calls(messages)}
    for _ in range(2):
        bare = sum(map(call_size, collect_tool_calls(compact_to_budget(messages, keep=0).messages)))
        budget = max(keep * sum(map(call_size, collect_tool_calls(messages))), bare)
        messages = compact_to_budget(messages, keep=keep).messages
        assert sum(map(call_size, collect_tool_calls(messages))) <= budget
        for call in collect_tool_calls(messages):
            original = originals[call.tool_use_id]
            source = f"{original.input['content']}\n{original.output.text}"
            for line in call.output.text.split("\n")[1:]:
                is_piece = line != line.strip("…") and line.strip("…") in source
                is_mark = re.fullmatch(r"…( lines? [\d-]+| content:| result:)?", line)
                assert is_piece or is_mark or line in source.split("\n")


@pytest.mark.parametrize("heading", ["[part{}]", "diff --git a/part{}.py", "## part{}"])
def test_no_line_stands_under_another_sections_heading(heading):
    def section(n):
        return [
            heading.format(n),
            *(f"setting_{n}_{m} = of {n} in all" if m % 9 == 8 else "; a remark" * 4 for m in range(20)),
        ]

    source = "\n".join(line for n in range(60) for line in section(n))
    (text,) = results_of(compact_to_budget(session(step("Read", {"path": "a"}, source)), keep=0.2).messages)
    found = re.findall(r"part(\d+)|of (\d+) in all", text)
    owners = list(itertools.accumulate((part for part, _ in found), lambda last, part: part or last))
    assert len(found) > 20 and all(value in ("", owner) for owner, (_, value) in zip(owners, found))


@pytest.mark.parametrize(
    ("head", "row"), [("name,debit,credit", "a_{0},{0},7"), ("|name|sum|\n|---|---|", "|a_{0}|{0}|")]
)
def test_a_table_keeps_its_column_names(head, row):
    table = "\n".join([head, *(row.format(n) for n in range(100, 900))])
    (text,) = results_of(compact_to_budget(session(step("query", {}, table), prompt="a_250?"), keep=0.1).messages)
    assert text.split("\n")[1] == head.split("\n")[0] and row.format(250) in text


def test_base64_is_not_quoted_in_parts():
    image = base64.b64encode(random.Random(0).randbytes(30_000)).decode()
    (text,) = results_of(compact_to_budget(session(step("camera", {}, json.dumps({"image": image})))).messages)
    assert len(text) < 2000
