import json
import re

import pytest

from jevcompact import RECALL_TOOL, InvalidOption, compact_to_budget, recall
from jevcompact.archive.reading import PAGE_CHARS
from tests.builders import listing, results_of, session, step


def archived(result):
    archive = {}
    return archive, compact_to_budget(session(step("Bash", {"command": "x"}, result)), archive=archive).decisions[0].ref


@pytest.mark.parametrize("result", [listing(3000), "abcdefg " * 20_000, "\n" * 70_000], ids=["lines", "one", "empty"])
def test_pages_are_bounded_and_hold_everything_once(result):
    archive, ref = archived(result)
    text, start = "", 1
    while start:
        page = recall(archive, ref, start=start)
        assert len(page) < PAGE_CHARS + 200
        body, _, more = page.partition("\n")[2].partition("\n[There is more: ")
        text, start = text + body, more and int(re.search(r"start=(\d+)", more)[1])
    assert text.startswith(result)


def test_find_shows_the_lines_around_each_match_whatever_its_case():
    archive, ref = archived(listing(3000))
    page = recall(archive, ref, find="VALUE_0_1500 = compute(1500")
    assert page.startswith("[From line 1495 of ") and re.findall(r"value_0_(\d+)", page) == list(
        map(str, range(1495, 1506))
    )


def test_find_looks_inside_one_long_line():
    archive, ref = archived(json.dumps([{"id": f"u{n}x", "plan": f"plan {n}"} for n in range(20_000)]))
    page = recall(archive, ref, find="u12345x")
    assert '{"id": "u12345x", "plan": "plan 12345"}' in page and len(page) < 7000


def test_many_matches_are_paged_and_none_is_skipped():
    archive, ref = archived(listing(3000))
    found, start = set(), 1
    while start:
        page = recall(archive, ref, find="compute", start=start)
        assert len(page) < 1.5 * PAGE_CHARS
        found.update(re.findall(r"value_0_(\d+)", page))
        start = (more := re.search(r"start=(\d+) and the same find", page)) and int(more[1])
    assert len(found) == 3000


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"ref": "0123456789"}, "run the original call again"),
        ({"ref": "../../etc/passwd"}, "is not a ref"),
        ({"ref": None}, "is not a ref"),
        ({"ref": "x" * 10_000}, "is not a ref"),
        ({"start": 9999}, "from 1 to 104"),
        ({"start": "top"}, "from 1 to 104"),
        ({"start": -1}, "from 1 to 104"),
        ({"find": "(nowhere"}, "leave out find"),
        ({"lines": "12-40"}, "no argument 'lines'"),
    ],
)
def test_a_models_mistake_gets_a_short_sentence(arguments, advice):
    archive, ref = archived(listing(100))
    answer = recall(archive, **{"ref": ref, **arguments})
    assert advice in answer and len(answer) < 200


def test_a_model_that_leaves_out_the_reference_is_told_where_to_find_it():
    assert 'after "recall ref="' in recall({}, find="error")


def test_a_model_may_be_loose_about_form():
    archive, ref = archived(listing(100))
    assert recall(archive, f" ref={ref.upper()}]", find="", start="3") == recall(archive, ref, start=3)


def test_the_tool_describes_the_functions_arguments():
    archive, ref = archived(listing(100))
    assert list(RECALL_TOOL["input_schema"]["properties"]) == ["ref", "find", "start"]
    assert "value_0_9 " in recall(archive, ref=ref, find="value_0_9 ", start=1)


def test_a_path_is_no_archive():
    with pytest.raises(InvalidOption, match="FolderArchive"):
        recall("originals", "0123456789")
    with pytest.raises(InvalidOption, match="FolderArchive"):
        compact_to_budget([], archive="originals")


def test_the_gap_after_a_cut_first_line_keeps_its_number_when_compacted_again():
    command = "git add " + " ".join(f"src/part_{n}.py" for n in range(40)) + f" && git commit -F - <<E\n{listing(80)}"
    archive, messages = {}, session(step("Bash", {"command": command}, "ok"))
    messages = compact_to_budget(messages, keep=0.3, advice='{"t1": [9, "value_0_40"]}', archive=archive).messages
    result = compact_to_budget(messages, keep=0, archive=archive)
    [start] = re.findall(r"…\n… recall lines (\d+)", results_of(result.messages)[0])
    assert recall(archive, result.decisions[0].ref, start=int(start)).split("\n")[1].startswith("git add")
