"""The recall tool's side in Python, and which sessions' archives it reaches."""

import shutil

import pytest

from jevcompact.core.lists import split_list
from jevcompact.plugin.hook import answer
from jevcompact.plugin.recalling import answer_recall, start

from .events import IMAGE, conversation, exchange, folder, output, rebuilt_results, request

FORK = {"session": "fork", "project": "another-project"}


@pytest.fixture
def carrier():
    """The result that ends in the list, after a compaction in the default session."""
    [text] = rebuilt_results(answer(request(conversation(exchange(output()), exchange([IMAGE])))))
    return text


def recalled(call, **session):
    asked = {"call": {"tool": "mcp__jevcompact__recall", **call}, "folder": str(folder(**session))}
    return answer_recall(asked)["content"]


def test_a_fork_takes_all_that_its_list_names_as_it_starts(carrier):
    start({"results": [carrier], "folder": str(folder(**FORK)), "options": {}})
    shutil.rmtree(folder())
    call_list = split_list(carrier)[1]
    assert "report line 150 has" in recalled({"ref": call_list.ref, "find": "report line 150"}, **FORK)[0]["text"]
    assert recalled({"ref": call_list.lines[1].ref}, **FORK)[1:] == [IMAGE]


def test_a_fork_made_inside_a_running_client_finds_an_entry_at_its_first_recall(carrier):
    ref = split_list(carrier)[1].lines[0].ref
    assert output() in recalled({"ref": f"ref={ref.upper()}"}, **FORK)[0]["text"]


def test_a_new_session_takes_nothing_from_the_others(carrier):
    start({"results": [], "folder": str(folder(**FORK)), "options": {}})
    recalled({"ref": "0123456789"}, **FORK)
    assert not folder(**FORK).exists()


@pytest.mark.parametrize("call", [{}, {"ref": 12}, {"ref": ["a"]}, {"ref": "../../session.jsonl"}, {"ref": "*"}])
def test_a_malformed_call_gets_a_sentence(carrier, call):
    [block] = recalled(call)
    assert "is not a ref" in block["text"]
