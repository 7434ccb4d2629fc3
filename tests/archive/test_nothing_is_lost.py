"""All that a compaction removes from a call's text or arguments comes back from `recall`, however often it runs."""

import json
import re

import pytest
from hypothesis import Phase, given, settings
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
from jevcompact.archive import archiver
from jevcompact.archive.reading import recall_with_images
from jevcompact.core.model import Image
from jevcompact.core.text import flatten
from tests.archive.helpers import look, put_call, recalled, refs_in, within_reach
from tests.builders import listing, reads, results_of, session, step
from tests.formats.stories import stories
from tests.formats.writers import WRITERS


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


def with_unique_ids(story):
    """A drop can bring two uses of one id together. They then stay as they are, but are no calls to look at."""
    for call in (call for reply in story for call in reply.calls):
        call.id = f"c{call.serial}"
    return story


RULES = [by_budget(0.6), by_budget(0.1), by_budget(0.3, 0.6), by_budget(0.3, 0.3)]
RULES += [by_threshold(300, 1), by_threshold(40, 1, 0), by_threshold(0, 0)]


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=12, phases=[Phase.generate])
@given(story=stories().map(with_unique_ids), rules=st.lists(st.sampled_from(RULES), min_size=1, max_size=4))
def test_what_is_no_longer_shown_can_be_recalled_from_the_notes(name, story, rules):
    messages, archive = WRITERS[name].write(story), {}
    originals = collect_tool_calls(messages)
    for rule in rules:
        messages = rule(messages, archive).messages
    shown = {(call.tool, call.use.input_json, call.output.text) for call in collect_tool_calls(messages)}
    saved = within_reach(archive, messages)
    in_view = [f"{call.output.text}\n{flatten(call.input)}" for call in collect_tool_calls(messages)]
    for call in originals:
        if (call.tool, call.use.input_json, call.output.text) not in shown:
            parts = [call.output.text, *map(flatten, call.input.values())]
            assert any(all(part in text for part in parts) for text in saved + in_view)


def excerpted(text, archive, tool="Read", **arguments):
    """A transcript whose first call is cut to the passage around value_0_100."""
    messages = session(step(tool, arguments, text))
    result = compact_to_budget(messages, keep=0.5, advice='{"t1": [9, "value_0_100 "]}', archive=archive)
    assert result.decisions[0].action == "excerpt" and "value_0_100 " in results_of(result.messages)[0]
    return result.messages, result.decisions[0].ref


def removed(messages, archive):
    """The reference that the first call has once it is listed, and the list's."""
    messages = [*messages[:3], *session(*reads(3))[1:], *step("Bash", {}, "ok"), *messages[3:]]
    result = compact_to_budget(messages, keep=0, archive=archive)
    assert result.decisions[0].action == "drop_call"
    return result.decisions[0].ref, re.search(r"ref=(\w+) lists", "".join(results_of(result.messages)))[1]


def test_an_excerpt_that_is_removed_keeps_its_first_reference():
    archive = {}
    messages, ref = excerpted(listing(200), archive)
    assert removed(messages, archive)[0] == ref


@pytest.mark.parametrize("tool", ["Read", "recall"])
def test_a_gap_names_the_line_at_which_recall_and_the_file_have_what_it_stands_for(tool):
    archive = {}
    text = listing(200).replace("value_0_50 ", "x" * 5000)
    first_ref = put_call(archive, text)
    if tool == "recall":
        text = recall(archive, first_ref, start=9)
    messages, ref = excerpted(text, archive, tool, ref=first_ref, start=9)
    gaps = re.findall(r"lines \d+-(\d+)\n(.*)", results_of(messages)[0])
    assert len(gaps) == 2
    for last, next_line in gaps:
        assert recall(archive, ref, start=int(last) + 1).split("\n")[1] == next_line
        assert archive[ref].split("\n")[int(last)] == next_line


@pytest.mark.parametrize("tool", ["recall", "mcp__jevcompact__recall"])
@pytest.mark.parametrize("more", [{}, {"start": 40}, {"find": ["value_0_7"]}])
def test_a_recalled_text_that_is_removed_again_keeps_its_first_reference(tool, more):
    archive = {}
    ref = put_call(archive, listing(200).replace("offset", "margin"))
    page = recall(archive, ref, **more)
    again, list_ref = removed(session(step(tool, {"ref": ref, **more}, page)), archive)
    assert again == ref and f"[Bash; ref={ref}]" in recall(archive, list_ref, find="7, limit) + margin")
    other, _ = removed(session(step(tool, {"ref": ref, **more}, f"{page}\nand news")), archive)
    assert "and news" in recalled(archive, other)


def test_one_search_reaches_the_calls_of_every_step():
    history, archive = session(), {}
    for turn in range(120):
        history += step("Read", {"file_path": f"m{turn}.py"}, listing(20, turn))
        history = compact_to_budget(history, token_limit=6000, archive=archive).messages
    [ref] = re.findall(r"ref=(\w+) lists", "".join(results_of(history)))
    answer = recall(archive, ref, find=[f"value_{turn}_7" for turn in range(0, 100, 2)])
    assert len(set(refs_in(answer))) == 50 and "Read m0.py; ref=" in answer


@pytest.mark.parametrize("has_archive", [False, True])
def test_what_a_compaction_without_this_archive_left_is_saved_by_the_next(has_archive):
    messages, _ = excerpted(listing(200), {} if has_archive else None)
    archive = {}
    ref, _ = removed(messages, archive)
    assert results_of(messages)[0] in recalled(archive, ref)


def test_a_copy_of_another_calls_note_is_not_believed():
    archive = {}
    messages, _ = excerpted(listing(200), archive)
    imitation = results_of(messages)[0].replace("compute", "COMPUTE")
    assert imitation in recalled(archive, removed(session(step("Read", {}, imitation)), archive)[0])


def test_entries_whose_hashes_start_alike_get_references_of_their_own(monkeypatch):
    monkeypatch.setattr(archiver, "_REF_DIGITS", 1)
    archive = {}
    for calls in (reads(20), reads(40)):
        decisions = compact_to_budget(session(*calls), keep=0, archive=archive).decisions
    assert all(archive[each.ref].startswith(listing(60, n)) for n, each in enumerate(decisions))


def test_nested_arguments_come_back_readable_and_as_json():
    edits, archive = [{"old": "a\n" * 300, "new": 'b "quoted"', "count": 2}], {}
    ref = compact_to_budget(session(step("MultiEdit", {"edits": edits}, "Done.")), archive=archive).decisions[0].ref
    text = recalled(archive, ref)
    assert 'b "quoted"' in text and json.dumps(edits, separators=(",", ":")) in text


@pytest.mark.parametrize("rule", [by_budget(0), by_threshold(0, 0), by_threshold(40, 1)])
def test_images_come_back_as_images_and_never_as_text(rule):
    data, url = "iVBORw0KGgo" + "Q" * 901, "https://files.example/scan.png"
    messages = look({"type": "base64", "media_type": "image/png", "data": data}, {"type": "url", "url": url})
    archive = {}
    result = rule(messages, archive)
    answers = [recall_with_images(archive, each.ref) for each in result.decisions]
    assert [answer.images for answer in answers] == [[Image("image/png", data)], [Image(address=url)]]
    assert url in answers[1].text and "QQQQ" not in archive[result.decisions[0].ref]
    assert not any("QQQQ" in recall(archive, ref, find) for ref in archive for find in (None, "QQQ"))

    [image_ref] = [ref for ref in archive if data in archive[ref]]
    archive[image_ref] = ""
    assert "damaged" in recall(archive, result.decisions[0].ref)
    rule(messages, archive)
    assert recall_with_images(archive, result.decisions[0].ref) == answers[0]


@pytest.mark.parametrize("rule", [by_budget(0.3), by_threshold(40, 0)])
def test_an_archive_that_cannot_be_written_fails_the_run(rule):
    class Full(dict):
        def __setitem__(self, ref, entry):
            raise OSError("no space left")

    with pytest.raises(ArchiveError, match="nothing was removed: no space left"):
        rule(session(*reads(5)), Full())
