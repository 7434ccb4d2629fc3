"""The recall tool's side in Python, and which sessions' archives it reaches."""

import shutil

import pytest

from jevcompact.core.notes import references
from jevcompact.plugin.hook import answer
from jevcompact.plugin.recalling import answer_recall, start

from .events import conversation, exchange, folder, output, rebuilt_results, request

COMMAND = {"command": "make report"}
FORK = {"session": "fork", "project": "another-project"}


@pytest.fixture
def shortened():
    """What a compaction in the default session left of a report."""
    return rebuilt_results(answer(request(conversation(exchange(output(), arguments=COMMAND), bulk=0))))[0]


def recalled(call, **session):
    return answer_recall({"call": {"tool": "mcp__jevcompact__recall", **call}, "folder": str(folder(**session))})[
        "text"
    ]


def test_a_fork_takes_the_entries_that_its_notes_name_as_it_starts(shortened):
    start({"results": [shortened], "folder": str(folder(**FORK)), "options": {}})
    shutil.rmtree(folder())
    assert output() in recalled({"ref": references(shortened)[0]}, **FORK)


def test_a_fork_made_inside_a_running_client_finds_them_at_its_first_recall(shortened):
    assert output() in recalled({"ref": f"ref={references(shortened)[0].upper()}"}, **FORK)


def test_a_fork_keeps_the_first_reference_when_it_compacts_again(shortened):
    asked = {
        **request(conversation(exchange(shortened, arguments=COMMAND), bulk=0), keep=0),
        "folder": str(folder(**FORK)),
    }
    assert references(rebuilt_results(answer(asked))[0]) == references(shortened)


def test_a_new_session_takes_nothing_from_the_others(shortened):
    start({"results": [], "folder": str(folder(**FORK)), "options": {}})
    recalled({"ref": "0123456789"}, **FORK)
    assert not folder(**FORK).exists()


@pytest.mark.parametrize("call", [{}, {"ref": 12}, {"ref": ["a"]}, {"ref": "../../session.jsonl"}, {"ref": "*"}])
def test_a_malformed_call_gets_a_sentence(shortened, call):
    text = recalled(call)
    assert "ref" in text and "report line" not in text
