import json
from dataclasses import replace

import pytest

from jevcompact import InvalidTranscript, Message, ToolResult, ToolUse
from jevcompact.cli.evaluation.cases import Need, cut_cases, unlabelled_case
from jevcompact.cli.evaluation.copied import names_in, quotes_in
from jevcompact.cli.evaluation.labels import labelled_case, parse_labels
from jevcompact.cli.evaluation.loop import Comparison, tokens_of
from jevcompact.cli.evaluation.methods import Kept, drop_oldest, head_and_tail, mask_oldest
from jevcompact.cli.evaluation.scores import need_scores
from jevcompact.cli.evaluation.sessions import as_plain, stretches_of
from tests.builders import listing, reads, session, step

LINE = "value_20_7 = compute(7, limit) + offset"
CASE = unlabelled_case(as_plain(session(*reads(10))))


def then(*steps):
    """A session that is cut after 25 reads, and goes on with these steps."""
    return as_plain(session(*reads(25), *steps, *(step("Bash", {"command": "true"}, "ok") for _ in range(25))))


def test_labels_hold_only_what_old_calls_alone_could_supply():
    search = step("Bash", {"command": "grep value_3_3 value_24_1 never_seen_name"}, "value_4_4")
    edit = step("Edit", {"file_path": "src/m20.py", "old_string": LINE, "new_string": "value_4_4"}, "Done.")
    (case,) = cut_cases(then(search, edit))
    assert (case.names, case.edits) == ({"value_3_3", "value_20_7", "m20.py"}, [[LINE]])


def test_an_edit_after_a_fresh_read_needs_no_old_call():
    read = step("Read", {"file_path": "src/m20.py"}, listing(60, 20))
    (case,) = cut_cases(then(read, step("Edit", {"old_string": LINE}, "Done.")))
    assert case.edits == []


def test_names_are_the_words_that_are_not_prose():
    text = "Open main.py, then call parseHeader with --max_retries 30000 on the well-known one-two-three."
    assert names_in(text) == {"main.py", "parseHeader", "max_retries", "one-two-three"}


def test_patches_and_lists_of_edits_quote_their_old_lines():
    patch = (
        "*** Update File: a.py\n@@\n a line of context\n-    the line that goes\n+the line that comes\n*** End Patch"
    )
    uses = [
        ToolUse("1", "patch", {"input": patch}),
        ToolUse("2", "edit", {"edits": [{"oldText": "else:\n  return nothing"}]}),
    ]
    quotes = quotes_in(Message("assistant", "", uses))
    assert list(quotes) == [["a line of context", "the line that goes"], ["return nothing"]]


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
        case = labelled_case(label, stretches_of([*rows(0), *rows(1), *rows(2)]))
        assert [call.output.text for call in case.old] == ["result 1_1", "result 1_2"]


def test_a_subagents_own_log_is_a_session():
    (stretch,) = stretches_of([row for row in claude_rows(0) if row.get("isSidechain")])
    assert len(stretch) == 16


def test_a_bad_row_in_a_later_stretch_is_named_by_its_place_in_the_log():
    rows = [*codex_rows(0), *codex_rows(1)]
    rows[20] = {"type": "response_item", "payload": {"type": "function_call_output", "call_id": 7}}
    with pytest.raises(InvalidTranscript) as caught:
        stretches_of(rows)
    assert caught.value.index == 20


def loop_rows(messages, limit, **methods):
    comparison = Comparison(limit, {name: lambda _limit, given=method: given for name, method in methods.items()})
    comparison.add(messages)
    return comparison.rows()


def test_a_request_pays_little_for_its_unchanged_start_and_more_for_the_rest():
    messages = [Message("user", "Go."), *as_plain(session(*reads(3)))[1:7], Message("assistant", "Done.")]
    prompt, one, two, three = tokens_of(messages[0]), *(sum(map(tokens_of, messages[n : n + 2])) for n in (1, 3, 5))

    def newest_call(view):
        return [view[0], *view[1:][-2:]]

    rows = loop_rows(messages, one + two, newest=newest_call, copies=lambda view: list(map(replace, view)))
    written = 1.25 * (prompt + one + two + three)
    assert rows["not compacting"]["tokens"] == pytest.approx(written + 0.1 * (3 * prompt + 2 * one + two), abs=1)
    assert rows["newest"]["tokens"] == pytest.approx(written + 0.1 * 3 * prompt, abs=1)
    assert (rows["newest"]["steps"], rows["newest"]["over"], rows["not compacting"]["over"]) == (2, 0, 0.5)
    assert rows["copies"] == rows["not compacting"]


def test_an_edit_counts_if_its_lines_were_in_view_when_it_was_made():
    edits = [step("Edit", {"old_string": f"value_{n}_7 = compute(7, limit) + offset"}, "Done.") for n in (0, 1, 2, 20)]

    def without_the_first_read(view):
        blank = [ToolResult("t1", "")]
        return [replace(message, tool_results=blank) if at == 2 else message for at, message in enumerate(view)]

    rows = loop_rows(then(*edits), 10_000, forgetful=without_the_first_read)
    assert [rows["forgetful"][column] for column in ("edits", "names", "steps")] == [0.75, 0.75, 0]
    assert rows["not compacting"]["edits"] == 1


def test_a_session_ends_where_talk_alone_is_far_over_the_limit():
    comparison = Comparison(1000)
    comparison.add([Message("user", "word " * 100), Message("assistant", "word " * 100)] * 1000)
    assert comparison.ended_early == 1 and comparison.rows()["not compacting"]["tokens"] < 5000
