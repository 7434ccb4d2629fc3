"""Transcripts that release 0.1.0 compacted. It wrote version_1.json, under the budget rule and the threshold rule."""

import json
import re
from pathlib import Path

import pytest

from jevcompact import CompactOptions, ScriptedAsker, compact, compact_to_budget, recall
from tests.builders import results_of

STORED = json.loads(Path(__file__).with_name("version_1.json").read_bytes())


def sizes(text):
    """The original sizes of the result and of any removed arguments, in either version's note."""
    return re.findall(r"(\d+) chars", re.search(r"\[jevcompact: .*\]", text)[0])


def harder(messages, archive):
    yield compact_to_budget(messages, keep=0.6, archive=archive)
    yield compact_to_budget(messages, keep=0, archive=archive)
    yield compact(
        messages,
        ScriptedAsker({f"call_t{n}": 1 for n in range(9)}, 0),
        CompactOptions(truncate_head_chars=90),
        archive=archive,
    )


def test_the_fixture_has_every_kind_of_note():
    notes = "".join(text for messages in STORED.values() for text in results_of(messages))
    assert all(
        kind in notes for kind in ("all of", "start of", "excerpt of", ": removed ", "removed argument", "\n…\n")
    )


@pytest.mark.parametrize("rule", STORED)
def test_they_open_unchanged(rule):
    assert compact_to_budget(STORED[rule], keep=1).messages == STORED[rule]


@pytest.mark.parametrize("rule", STORED)
def test_they_compact_further_with_their_sizes_intact_and_what_was_left_can_be_recalled(rule):
    archive = {}
    for result in harder(STORED[rule], archive):
        assert result.changed
        for old, new, decision in zip(results_of(STORED[rule]), results_of(result.messages), result.decisions):
            if "[jevcompact" in old and new != old:
                assert new.count("[jevcompact") == 1 and sizes(new) == sizes(old)
                assert old in recall(archive, decision.ref)
