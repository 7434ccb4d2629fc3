import json
import random
from dataclasses import replace

from jevcompact.evaluation import (
    Kept,
    Need,
    as_plain,
    drop_oldest,
    head_and_tail,
    labelled_case,
    mask_oldest,
    names_in,
    need_scores,
    parse_labels,
    replay_cases,
)
from jevcompact.evaluation.cases import unlabelled_case
from jevcompact.evaluation.quotes import LineFinder, quoted_lines
from tests.builders import listing, reads, session, step

LINE = "value_20_7 = compute(7, limit) + offset"
CASE = unlabelled_case(as_plain(session(*reads(10))))


def then(*steps):
    """A session that is cut after 25 reads, and goes on with these steps."""
    return session(*reads(25), *steps, *(step("Bash", {"command": "true"}, "ok") for _ in range(25)))


def test_labels_hold_only_what_old_calls_alone_could_supply():
    search = step("Bash", {"command": "grep value_3_3 value_24_1 never_seen_name"}, "value_4_4")
    edit = step("Edit", {"file_path": "src/m20.py", "old_string": LINE, "new_string": "value_4_4"}, "Done.")
    (case,) = replay_cases(then(search, edit))
    assert (case.names, case.edits) == ({"value_3_3", "value_20_7", "m20.py"}, [[LINE]])


def test_an_edit_after_a_fresh_read_needs_no_old_call():
    read = step("Read", {"file_path": "src/m20.py"}, listing(60, 20))
    (case,) = replay_cases(then(read, step("Edit", {"old_string": LINE}, "Done.")))
    assert case.edits == []


def test_names_are_the_words_that_are_not_prose():
    text = "Open main.py, then call parseHeader with --max_retries on the well-known one-two-three."
    assert names_in(text) == {"main.py", "parseHeader", "max_retries", "one-two-three"}


def test_patches_and_lists_of_edits_quote_their_old_lines():
    patch = (
        "*** Update File: a.py\n@@\n a line of context\n-    the line that goes\n+the line that comes\n*** End Patch"
    )
    assert list(quoted_lines({"input": patch})) == [["a line of context", "the line that goes"]]
    assert list(quoted_lines({"edits": [{"oldText": "else:\n  return nothing"}]})) == [["return nothing"]]


def test_many_lines_are_found_just_as_few_are():
    chance = random.Random(0)
    text = "".join(chance.choices("ab", k=6000))
    lines = ["".join(chance.choices("ab", k=chance.randint(12, 15))) for _ in range(1000)] + [text[-13:], text[:40]]
    expected = {line for line in lines if line in text}
    assert LineFinder([lines]).found_in(text) == expected and 100 < len(expected) < 900


def test_each_control_keeps_what_its_name_says_within_the_size():
    size = CASE.size * 35 // 100
    dropped, masked, cut = drop_oldest(CASE, size), mask_oldest(CASE, size), head_and_tail(CASE, size)
    assert max(dropped.size, masked.size, cut.size) <= size
    assert [text.partition("\n")[0] for text in dropped.texts] == ["src/m9.py", "src/m8.py", "src/m7.py"]
    assert ["value_" in text for text in masked.texts] == [True] * 3 + [False] * 7
    assert all("_1 =" in text and "_60 =" in text and "_30 =" not in text for text in cut.texts)


def test_a_need_survives_only_whole_and_output_over_the_size_loses_credit():
    case = replace(CASE, needs=[Need(["one", "two"]), Need(["one", "three"])])
    assert [scores["needs"] for scores in need_scores(case, Kept(["one", "two"], 100), 100)] == [1, 0]
    assert [scores["needs"] for scores in need_scores(case, Kept(["one", "two"], 125), 100)] == [0.8, 0]


def claude_rows(stretch):
    for number in range(8):
        call_id = f"{stretch}_{number}"
        use = {"type": "tool_use", "id": call_id, "name": "Read", "input": {}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": f"result {call_id}"}
        for role, block in (("assistant", use), ("user", result)):
            row = {"type": role, "uuid": role + call_id, "sessionId": "s", "message": {"content": [block]}}
            yield from (row, row, {**row, "uuid": "side" + row["uuid"], "isSidechain": True})
    yield {"type": "system", "subtype": "compact_boundary"}


def codex_rows(stretch):
    for number in range(8):
        call_id = f"{stretch}_{number}"
        use = {"type": "function_call", "call_id": call_id, "name": "shell", "arguments": "{}"}
        result = {"type": "function_call_output", "call_id": call_id, "output": f"result {call_id}"}
        yield from ({"type": "response_item", "payload": payload} for payload in (use, result))
    yield {"type": "compacted", "payload": {"message": "A summary."}}


def test_a_label_reaches_any_stretch_of_a_log():
    (label,) = parse_labels(json.dumps({"file": "f", "stretch": 1, "cut": 12, "needs": [{"evidence": ["1_2"]}]}))
    for rows in (claude_rows, codex_rows):
        case = labelled_case(label, [*rows(0), *rows(1), *rows(2)])
        assert [call.output.text for call in case.old] == ["result 1_1", "result 1_2"]
