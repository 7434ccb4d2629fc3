"""What 0.1.0 and 0.2.0 stored. Those releases wrote earlier_releases.json, from the transcript in it."""

import json
import re
from pathlib import Path

import pytest

from jevcompact import CompactOptions, ScriptedAsker, collect_tool_calls, compact, compact_to_budget, recall
from jevcompact.archive import entries
from jevcompact.core.text import flatten
from tests.archive.helpers import put, within_reach
from tests.builders import results_of

STORED = json.loads(Path(__file__).with_name("earlier_releases.json").read_bytes())
COMPACTED = STORED["compacted"]
RULES = {
    "none": lambda messages, archive: compact_to_budget(messages, keep=1, archive=archive),
    "budget": lambda messages, archive: compact_to_budget(messages, keep=0, archive=archive),
    "threshold": lambda messages, archive: compact(
        messages, ScriptedAsker({"call_t1": 1}, 0), CompactOptions(truncate_head_chars=20), archive=archive
    ),
}


@pytest.mark.parametrize("name", COMPACTED)
def test_they_open_unchanged(name):
    assert compact_to_budget(COMPACTED[name], keep=1).messages == COMPACTED[name]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", COMPACTED)
def test_all_that_they_kept_stays_within_reach(name, rule):
    archive = dict(STORED["archive"])
    messages = RULES[rule](COMPACTED[name], archive).messages
    texts = within_reach(archive, messages) + results_of(messages)
    texts += [flatten(call.input) for call in collect_tool_calls(messages)]
    had_archive = name.startswith("0.2.0")
    for call in collect_tool_calls(STORED["original"] if had_archive else COMPACTED[name]):
        for part in (call.output.text, flatten(call.input)):
            assert any(part in text for text in texts)
    assert archive.items() >= STORED["archive"].items()


def test_calls_that_are_saved_already_keep_their_references():
    messages = COMPACTED["0.2.0 excerpts"]
    result = compact_to_budget(messages, keep=0, archive=dict(STORED["archive"]))
    for text, decision in list(zip(results_of(messages), result.decisions))[:5]:
        assert f"ref={decision.ref}" in text


def test_what_was_removed_with_no_archive_is_not_offered():
    result = compact_to_budget(COMPACTED["0.1.0 excerpts"], keep=0, archive={})
    notes = re.findall(r"\[jevcompact: .*", "\n".join(results_of(result.messages)))
    assert result.changed and not [note for note in notes if re.search(r"(945|2662|200) chars.*ref=", note)]


def test_an_old_gap_still_names_its_line_although_it_counted_a_long_line_as_several():
    text, archive = results_of(COMPACTED["0.2.0 excerpts"])[3], dict(STORED["archive"])
    ref = re.search(r"ref=(\w+)", text)[1]
    last_of_gap, next_line = re.findall(r"lines \d+-(\d+)\n(.*)", text)[-1]
    for each in (ref, put(archive, entries.marked_changed(archive[ref]))):
        assert recall(archive, each, start=int(last_of_gap) + 1).split("\n")[1] == next_line
