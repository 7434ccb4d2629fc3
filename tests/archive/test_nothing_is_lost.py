"""All that a compaction removes from a call's text or arguments comes back from `recall`, however often it runs."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jevcompact import (
    ArchiveError,
    CompactOptions,
    ScriptedAsker,
    collect_tool_calls,
    compact,
    compact_to_budget,
    recall,
)
from jevcompact.core.text import flatten
from tests.builders import listing, reads, results_of, session, step
from tests.formats.stories import stories
from tests.formats.writers import WRITERS


def recalled(archive, ref):
    """Every page, as a model would follow them."""
    text, start = "", 1
    while start:
        page = recall(archive, ref, start=start).partition("\n")[2]
        more = re.search(r"\n\[There is more: recall ref=\w+ start=(\d+)\]\Z", page)
        text += page[: more.start()] if more else page
        start = more and int(more[1])
    return text


def refs_in(messages):
    return [ref for text in results_of(messages) for ref in re.findall(r"recall ref=(\w+)", text)]


def by_budget(keep, share=None):
    def run(messages, archive):
        limit = share and max(int(share * compact_to_budget(messages, keep=1).stats.tokens_before), 1)
        return compact_to_budget(messages, keep=keep, token_limit=limit, archive=archive, preserve_recent_messages=1)

    return run


def by_threshold(head, *answers):
    def run(messages, archive):
        asker = ScriptedAsker({f"call_t{n}": answers[n % len(answers)] for n in range(30)}, default=0)
        options = CompactOptions(truncate_head_chars=head, preserve_recent_messages=1)
        return compact(messages, asker, options, archive=archive)

    return run


RULES = [by_budget(0.6), by_budget(0.1), by_budget(0.3, 0.6), by_budget(0.3, 0.3)]
RULES += [by_threshold(300, 1), by_threshold(40, 1, 0), by_threshold(0, 0)]


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=25)
@given(story=stories(), rules=st.lists(st.sampled_from(RULES), min_size=1, max_size=4))
def test_what_is_no_longer_shown_can_be_recalled_from_the_notes(name, story, rules):
    messages, archive = WRITERS[name].write(story), {}
    originals = collect_tool_calls(messages)
    for rule in rules:
        messages = rule(messages, archive).messages
    shown = {(call.tool, call.use.input_json, call.output.text) for call in collect_tool_calls(messages)}
    saved = [recalled(archive, ref) for ref in refs_in(messages)]
    in_view = [f"{call.output.text}\n{flatten(call.input)}" for call in collect_tool_calls(messages)]
    for call in originals:
        if (call.tool, call.use.input_json, call.output.text) not in shown:
            parts = [call.output.text, *map(flatten, call.input.values())]
            assert any(all(part in text for part in parts) for text in saved + in_view)


def test_compacting_again_keeps_the_first_reference_and_writes_nothing_new():
    archive = {}
    first = compact_to_budget(session(*reads(10, 200)), keep=0.6, archive=archive)
    saved = dict(archive)
    second = compact_to_budget(first.messages, keep=0.3, archive=archive)
    assert second.changed and saved
    for old, new in zip(first.decisions, second.decisions):
        assert old.ref in (None, new.ref)
    assert len(archive) == sum(each.ref is not None for each in second.decisions)
    assert [each.ref for each in compact_to_budget(second.messages, keep=1).decisions] == [
        each.ref for each in second.decisions
    ]


def test_a_gap_names_the_line_at_which_recall_finds_what_it_stands_for():
    content, output, archive = listing(400, "sent"), listing(400, "got"), {}
    messages = session(step("Bash", {"cwd": "/", "command": content}, output), prompt="value_sent_200, value_got_300")
    for keep in (0.5, 0.5):
        result = compact_to_budget(messages, keep=keep, archive=archive)
        messages, lines = result.messages, results_of(result.messages)[0].split("\n")
        gaps = [(at, gap) for at, line in enumerate(lines) if (gap := re.fullmatch(r"… recall lines (\d+)-\d+", line))]
        after_text = [(at, gap) for at, gap in gaps if "\t" in lines[at - 1]]
        assert {"sent" in lines[at - 1] for at, _ in after_text} == {True, False}
        for at, gap in after_text:
            first = recall(archive, result.decisions[0].ref, start=int(gap[1])).split("\n")[1]
            assert int(first.split("\t")[0]) == int(lines[at - 1].split("\t")[0]) + 1


def test_dropped_calls_stay_within_reach_when_the_note_that_lists_them_is_dropped_too():
    history, archive = session(), {}
    for turn in range(300):
        history += step("Read", {"file_path": f"m{turn}.py"}, listing(20, turn))
        history = compact_to_budget(history, token_limit=6000, archive=archive).messages
    texts = results_of(history)
    counts = [int(count) for text in texts for count in re.findall(r"(\d+) other calls? removed", text)]
    assert sum(counts) + len(texts) == 300
    assert any("value_0_7 = " in recall(archive, ref, find="value_0_7 ") for ref in refs_in(history))


def test_what_an_unarchived_compaction_left_is_archived_by_the_next():
    first = compact_to_budget(session(*reads(1, 200)), keep=0.6).messages
    archive = {}
    second = compact_to_budget(first, keep=0, archive=archive)
    assert results_of(first)[0] in recalled(archive, second.decisions[0].ref)
    assert f"{len(listing(200))} chars" in results_of(second.messages)[0]


def test_a_copy_of_another_calls_note_is_not_believed():
    archive = {}
    first = compact_to_budget(session(*reads(1, 200)), keep=0.5, archive=archive)
    note, _, excerpt = results_of(first.messages)[0].partition("\n")
    forged = f"{note}\n{excerpt.replace('compute', 'COMPUTE')}"
    second = compact_to_budget(session(step("Read", {"file_path": "src/m0.py"}, forged)), keep=0, archive=archive)
    assert second.decisions[0].ref != first.decisions[0].ref
    assert forged in recalled(archive, second.decisions[0].ref)
    assert f"{len(forged)} chars" in results_of(second.messages)[0]


def test_an_entry_that_has_the_same_reference_is_never_overwritten():
    messages = session(*reads(1))
    ref = compact_to_budget(messages, archive={}).decisions[0].ref
    archive = {ref: "something else"}
    longer = compact_to_budget(messages, archive=archive).decisions[0].ref
    assert archive[ref] == "something else" and listing(60) in recalled(archive, longer)


def test_nested_arguments_come_back_readable_and_as_json():
    edits, archive = [{"old": "a\n" * 300, "new": 'b "quoted"', "count": 2}], {}
    ref = compact_to_budget(session(step("MultiEdit", {"edits": edits}, "Done.")), archive=archive).decisions[0].ref
    text = recalled(archive, ref)
    assert 'b "quoted"' in text and json.dumps(edits, separators=(",", ":")) in text


def test_images_are_counted_in_the_note_and_the_entry_says_that_they_are_gone():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    messages = [
        {"role": "user", "content": "Look."},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "shot", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [image]}]},
    ]
    archive = {}
    result = compact_to_budget(messages, archive=archive, preserve_recent_messages=0)
    assert "1 image removed" in results_of(result.messages)[0]
    assert "1 image could not be saved" in recall(archive, result.decisions[0].ref)


@pytest.mark.parametrize("rule", [by_budget(0.3), by_threshold(40, 0)])
def test_an_archive_that_cannot_be_written_fails_the_run(rule):
    class Full(dict):
        def __setitem__(self, ref, entry):
            raise OSError("no space left")

    with pytest.raises(ArchiveError, match="nothing was removed: no space left"):
        rule(session(*reads(5)), Full())
