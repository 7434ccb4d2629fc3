import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jevcompact import RECALL_TOOL, InvalidOption, compact_to_budget, recall
from jevcompact.archive import entries
from jevcompact.archive.reading import PAGE_CHARS
from tests.archive.helpers import answers, call_of, put, put_call, put_list, recalled, refs_in
from tests.builders import listing

LONG_TEXTS = {"lines": listing(3000), "one line": "abcdefg " * 20_000, "empty": "\n" * 70_000}
LONG_TEXTS["mixed"] = "\n".join(["short", "x" * 45_000, "y" * 19_999, "z" * 20_000, "end"])


def archived(result):
    archive = {}
    return archive, put_call(archive, result, command="x")


@pytest.mark.parametrize("name", LONG_TEXTS)
def test_pages_are_bounded_and_hold_everything_once(name):
    archive, ref = archived(LONG_TEXTS[name])
    assert max(map(len, answers(archive, ref))) < PAGE_CHARS + 200
    assert recalled(archive, ref).partition("\n--- end")[0] == LONG_TEXTS[name]


def test_lines_have_the_numbers_that_they_have_in_the_entrys_file():
    archive, ref = archived("x" * 5000 + "\r\nsecond\rstill\u2028second\nthird")
    assert archive[ref].split("\n")[2] == "third" == recall(archive, ref, start=3).split("\n")[1]
    assert "line 2: second" in recall(archive, ref, find="third")


@pytest.mark.parametrize(
    ("find", "text"),
    [
        ("zürich", json.dumps("ZÜRICH")),
        ("東京 😀", json.dumps(json.dumps("東京\n😀"))),
        ("status: held", '{"status":"held"}'),
        ("status: held", json.dumps('{"status": "held"}')),
        ('"status": "held"', "{'status': 'held'}"),
        ("a/b <c>", r"a\/b \u003cc\u003e"),
        (r"C:\new\table", json.dumps(r"c:\new\table")),
        ("f(x) = [1]*", "f(x)\n\t= [1]*"),
        ("[Store] Failed", "[Store] \x1b[39mFailed"),
        ("[Store] Failed", json.dumps("[Store] \x1b[39mFailed")[1:-1]),
        ("istanbul ΟΔΟΣ", "İİİ İstanbul οδος"),
    ],
)
def test_find_reads_through_case_blanks_quotes_and_escapes(find, text):
    archive, ref = archived(f"{'-' * 5000} {text} {'-' * 5000}")
    answer = recall(archive, ref, find=find)
    assert text in answer and len(answer) < 800


@pytest.mark.parametrize(("find", "text"), [("in to", "into"), ("a.c", "abc"), ("a b", "a, b"), ("result", "ok")])
def test_find_is_no_pattern_and_keeps_words_apart(find, text):
    assert recall(*archived(text), find=find).startswith("No hit")


@settings(max_examples=60)
@given(st.text(max_size=20), st.booleans())
def test_any_text_is_found_as_it_is_and_as_json(text, is_escaped):
    text = f"key{text}end"
    is_plain = re.search(r"[\\\x00-\x1f]|[^\S ]", text) is None
    archive, ref = archived(json.dumps(text) if is_escaped and is_plain else text)
    assert "line 1: " in recall(archive, ref, find=text)


def test_near_hits_share_their_lines():
    answer = recall(*archived(listing(3000)), find=["value_0_1500 ", "VALUE_0_1502"])
    numbers = list(map(int, re.findall(r"value_0_(\d+)", answer)))
    assert numbers == list(range(numbers[0], numbers[-1] + 1)) and f"line {numbers[0]}: " in answer
    assert numbers[0] < 1500 and numbers[-1] > 1502


@pytest.mark.parametrize("separator", ["\n", ", "])
def test_hits_that_are_left_out_are_told_of_and_can_be_reached(separator):
    pages = list(answers(*archived(separator.join(f"ticket T{n}Z {'.' * 150}" for n in range(450))), find="ticket"))
    assert len(set(re.findall(r"T\d+Z", "".join(pages)))) == 450
    assert all("left out" in page and len(page) < PAGE_CHARS for page in pages[:-1]) and "left out" not in pages[-1]


def test_a_list_searches_its_calls_earlier_lists_and_summaries_and_nothing_else():
    archive = {}
    other = put_call(archive, "code OTHER")
    first = put_call(archive, f"code FIRST\n{other} is named here, and in ref={other}")
    talk = put(archive, entries.talk_entry(f"user: code SAID\n{other} too", [put_list(archive, [first])]))
    last = put_call(archive, "batch LAST")
    ref = put_list(archive, [talk, last])
    answer = recall(archive, ref, find=["code", "batch"])
    assert re.findall("FIRST|SAID|LAST|OTHER", answer) == ["LAST", "SAID", "FIRST"]
    assert f"[Bash job 1; ref={last}]\nline 1: batch LAST" in answer
    assert refs_in(recall(archive, ref)) == [last, talk, first]
    assert "FIRST" in recall(archive, talk, find="code") and "user: code SAID" in recall(archive, talk)


def test_hits_get_shorter_and_what_is_common_does_not_hide_what_is_rare():
    archive = {}
    refs = [put_call(archive, "rare one")]
    refs += [put_call(archive, f"{'.' * 900} common C{n}Z {'.' * 900}") for n in range(250)]
    refs += [put_call(archive, f"common {'.' * 200}" * 500)]
    ref = put_list(archive, refs)
    pages = list(answers(archive, ref, ["common", "rare"]))
    assert "rare one" in pages[0] and "it has more hits" in pages[0] and "left out" in pages[0]
    assert max(map(len, pages)) < PAGE_CHARS and len(set(re.findall(r"C\d+Z", "".join(pages)))) == 250
    assert "." * 300 in recall(archive, ref, find="C7Z") and "." * 300 not in pages[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_that_changed_says_so_and_is_shown_once(order):
    archive = {}
    entry = entries.call_entry(call_of("rate = 3\nfee = 4", "Read", file_path="rates.py"))
    plain, marked = put(archive, entry), put(archive, entries.marked_changed(entry))
    assert entries.marked_changed(archive[marked]) == archive[marked]
    heading, _, text = recall(archive, marked, start=2).partition("\n")
    assert "changed" in heading and "changed" not in recall(archive, plain) and text.startswith("fee = 4")
    both = put_list(archive, [plain, marked][::order])
    for answer in (recall(archive, both, find="fee"), recall(archive, both), recall(archive, marked, find="fee")):
        assert refs_in(answer) == [marked] and "changed since" in answer


@pytest.mark.parametrize("damage", [lambda entry: "", lambda entry: entry[:90], lambda entry: "?" + entry[1:]])
def test_a_damaged_entry_is_not_passed_off_as_whole(damage):
    archive, ref = archived(listing(9))
    both = put_list(archive, [ref, put_call(archive, "value_1")])
    archive[ref] = damage(archive[ref])
    assert "damaged" in recall(archive, ref) and "value" not in recall(archive, ref)
    answer = recall(archive, both, find="value")
    assert "damaged: 1" in answer and "value_1" in answer and "value_0" not in answer


def test_a_record_is_neither_a_call_nor_damage():
    assert recall({"a" * 64: '{"step": 1}'}, "a" * 64).startswith("Nothing is saved")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"ref": "0123456789"}, "run the original call again"),
        ({"ref": "../../notes"}, "is not a ref"),
        ({"ref": None}, "is not a ref"),
        ({"ref": "x" * 10_000}, "is not a ref"),
        ({"start": 9999}, "from 1 to 103"),
        ({"start": "top"}, "from 1 to 103"),
        ({"start": -1}, "from 1 to 103"),
        ({"find": "(nowhere"}, "leave out find"),
        ({"find": "x" * 10_000}, "up to 500 characters"),
        ({"lines": "12-40"}, "no argument 'lines'"),
        ({"archive": "originals"}, "no argument 'archive'"),
    ],
)
def test_a_models_mistake_gets_a_short_sentence(arguments, advice):
    archive, ref = archived(listing(100))
    answer = recall(archive, **{"ref": ref, **arguments})
    assert advice in answer and len(answer) < 200


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=3), values, max_size=2),
    max_leaves=4,
)


@settings(max_examples=80)
@given(st.dictionaries(st.sampled_from(["ref", "find", "start"]), VALUES), st.integers(0, 200))
def test_no_argument_raises(arguments, offset):
    archive, ref = archived("one\ntwo")
    for each in (f"{ref}+{offset}", put_list(archive, [ref]), put_list(archive, [])):
        assert recall(archive, **{"ref": each, **arguments})


def test_a_model_may_be_loose_about_form():
    archive, ref = archived(listing(100))
    for loose in (f" REF={ref.upper()}]", f"[jevcompact: 123456789 chars removed; recall ref={ref}]", [ref]):
        assert recall(archive, loose, find=[""], start="3-9") == recall(archive, ref, start=3)
    assert recall(archive, ref, find='["_7 =", "_90"]') == recall(archive, ref, find=["_7 =", "_90"])


def test_the_tools_schema_uses_only_what_every_provider_takes():
    schema = RECALL_TOOL["input_schema"]
    assert list(schema["properties"]) == ["ref", "find", "start"] and len(RECALL_TOOL["description"]) <= 1024
    for field in schema["properties"].values():
        assert isinstance(field["type"], str) and set(field) <= {"type", "items", "description"}


def test_a_path_is_no_archive():
    with pytest.raises(InvalidOption, match="FolderArchive"):
        recall("originals", "0123456789")
    with pytest.raises(InvalidOption, match="FolderArchive"):
        compact_to_budget([], archive="originals")
