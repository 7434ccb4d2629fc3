"""The data behind the report page. tests/browser has the page itself."""

import itertools
import json
import re
from typing import get_args

import pytest

from jevcompact import CompactOptions, ScriptedAsker
from jevcompact.cli import report
from jevcompact.cli.report.reasons import REASONS
from jevcompact.cli.report.texts import cut_into_pieces
from jevcompact.core.options import BudgetOptions
from jevcompact.core.result import Reason
from jevcompact.pipeline import Compaction
from tests.formats.stories import Call, Step, listing, plain_story
from tests.formats.writers import WRITERS

STORY = [
    *plain_story(steps=3, thinking=True),
    Step(calls=[Call(19, "long", result=f"{listing(18, 100)}\nthe one line that matters\n{listing(19, 100)}")]),
    Step(calls=[Call(20, "write", "Write", {"path": "a.py", "content": listing(20, 60)}, "Done.")]),
    Step(calls=[Call(21, "image", result=listing(21, 40), extra="image"), Call(22, "open", result=None)]),
    Step("Go on.", "Done."),
]
SETTINGS = [
    BudgetOptions(preserve_recent_messages=1),
    BudgetOptions(preserve_recent_messages=1, token_limit=500),
    CompactOptions(preserve_recent_messages=1),
]


def page_data(messages, options):
    compaction = Compaction(messages, options, thinking="drop")
    advice = None if isinstance(options, CompactOptions) else json.dumps({"t4": [9, "the one line that matters"]})
    asker = ScriptedAsker({"call_t2": 1, "call_t5": 1}, default=0) if isinstance(options, CompactOptions) else None
    page = report.render("in.json", compaction, compaction.run(asker, advice, archive={}), "archive").decode()
    return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


@pytest.mark.parametrize(("name", "options"), list(zip(WRITERS, itertools.cycle(SETTINGS))))
def test_the_strip_adds_up_to_the_headline(name, options):
    data = page_data(WRITERS[name].write(STORY), options)
    before, after = ([row[when] for row in data["rows"]] for when in ("before", "after"))
    assert (sum(before), sum(after)) == (data["stats"]["tokens_before"], data["stats"]["tokens_after"])
    assert sum(after) < sum(before)


@pytest.mark.parametrize("options", [SETTINGS[0], SETTINGS[2]])
def test_a_line_is_marked_kept_exactly_if_the_agent_still_sees_it(options):
    shortened = [call for call in page_data(WRITERS["plain"].write(STORY), options)["rows"] if call.get("newResult")]
    assert any(call["outcome"] == "shortened" for call in shortened)
    for call in shortened:
        pieces = call["sources"][-1]["pieces"]
        assert all(piece.strip() in call["newResult"] for piece in pieces[::2])
        assert not any(piece.strip() in call["newResult"] for piece in pieces[1::2])


def test_every_reason_has_words():
    assert set(REASONS) == set(get_args(Reason))


def test_pieces_alternate_and_lose_nothing():
    assert cut_into_pieces("ab\ncd\nef\ngh", [(3, 5), (6, 8)]) == ["", "ab\n", "cd\nef", "\ngh", ""]
    assert cut_into_pieces("ab\n", [(0, 2)]) == ["ab\n"]
