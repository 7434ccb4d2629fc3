"""Which of the host's messages are rebuilt. A number in the answer is a message left untouched."""

import pytest

from jevcompact.core.options import BudgetOptions
from jevcompact.pipeline import Compaction
from jevcompact.plugin.hook import answer
from jevcompact.plugin.host import HostMessages
from tests.jev.standin import StandIn

from .events import IMAGE, THINKING, conversation, exchange, output, request, text

BINDING, OLDER = "claude-opus-5-6", "claude-sonnet-4-5"
SERVER_USE = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "advisor", "input": {}}
WRITE = {"file_path": "a.py", "content": output("code")}


def reminder(words):
    return f"\n\n<system-reminder>\n{words}\n</system-reminder>"


def calls_in(asked):
    return Compaction(asked["event"]["messages"], BudgetOptions(), HostMessages(asked["api"], asked["model"])).calls


def test_only_the_result_is_rebuilt_and_without_the_hosts_own_fields():
    asked = request(conversation(exchange(output(), output()), bulk=0), scorer="model")
    asked["event"]["messages"][1]["toolUses"][0].update(text=output(), result={"stdout": output()})
    asked["event"]["messages"][3]["toolResults"][0].update(result={"stdout": output()}, isError=True)
    messages = answer({**asked, "advice": {"reply": '{"t1": [9, "line 77 has"]}'}})["messages"]
    assert messages[:3] == [0, 1, 2] and set(messages[3]) == {"role", "text", "toolUses", "toolResults"}
    [result] = messages[3]["toolResults"]
    assert set(result) == {"tool_use_id", "text", "isError"}
    assert result["isError"] and result["text"].startswith("[jevcompact: ") and "line 77 has" in result["text"]


@pytest.mark.parametrize(
    "attached",
    [
        exchange(output(), output() + reminder("The user sent a new message while you were working:\nStop.")),
        exchange(output(), output() + reminder("A wording that no client has yet")),
        exchange(output(), output() + reminder("<new-diagnostics>x</new-diagnostics>") + reminder("A task ended.")),
        exchange(output(), output(), after=[text("The body of a skill.")]),
        exchange(output(), output(), after=[IMAGE]),
        exchange(output(), [text(output()), {"type": "tool_reference", "tool_name": "Fetch"}]),
    ],
)
def test_an_attachment_keeps_every_result_that_may_carry_it(attached):
    assert answer(request(conversation(attached), keep=0))["messages"][:5] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "plain",
    [
        exchange(f"  {output()}\n" + reminder("The task tools haven't been used recently.")),
        exchange(output(), after=[text(reminder("PostToolUse:Bash hook additional context: formatted"))]),
        exchange([text(output()), text(output())]),
    ],
)
def test_routine_reminders_and_several_parts_do_not_keep_a_result(plain):
    assert calls_in(request(conversation(plain)))[0].may_drop


def test_a_result_that_the_api_view_does_not_reach_is_kept():
    asked = request(conversation(exchange(output())), keep=0.05)
    del asked["api"][:3]
    assert answer(asked)["messages"][:3] == [0, 1, 2]


@pytest.mark.parametrize(
    ("written", "model", "may_remove"),
    [
        (exchange("ok", arguments=WRITE), OLDER, True),
        (exchange("ok", arguments=WRITE, before=[THINKING]), BINDING, True),
        (exchange("ok", arguments=WRITE, before=[THINKING]), OLDER, False),
        (exchange("ok", "ok", arguments=WRITE), BINDING, False),
    ],
)
def test_an_argument_is_removed_only_if_no_thinking_or_sibling_suffers(written, model, may_remove):
    assert calls_in(request(conversation(written), continued_by=model))[0].may_remove_arguments == may_remove


def blocks_left(api, model):
    """The types of the blocks that stay when Jev lets every call go."""
    with StandIn() as jev:
        messages = answer(request(api, continued_by=model, rule="threshold", baseUrl=jev.url, archive=False))[
            "messages"
        ]
    types = [block["type"] for message in api for block in message["content"]]
    return " ".join(types[each] if isinstance(each, int) else "note" for each in messages)


@pytest.mark.parametrize(
    ("model", "reply", "left"),
    [
        (BINDING, [THINKING], ""),
        (BINDING, [THINKING, text("So.")], "text"),
        (BINDING, [THINKING, SERVER_USE, THINKING], "server_tool_use tool_use note"),
        (OLDER, [THINKING], ""),
        (OLDER, [THINKING, text("So.")], "thinking text"),
        (OLDER, [THINKING, text("So."), THINKING], "thinking text"),
        ("a-gateways-own-name", [THINKING, text("So.")], "thinking text"),
    ],
)
def test_a_call_goes_with_the_thinking_that_the_model_would_refuse(model, reply, left):
    api = conversation(exchange("ok"), exchange(output(), before=reply))
    assert blocks_left(api, model).split()[1:-6] == left.split()


@pytest.mark.parametrize(("model", "start"), [(OLDER, "text thinking tool_use note"), (BINDING, "text tool_use")])
def test_only_an_older_model_keeps_the_call_that_opens_the_round(model, start):
    assert blocks_left(conversation(exchange(output(), before=[THINKING])), model).startswith(start)


def test_thinking_between_the_results_of_a_reply_stays_with_that_reply():
    reply, results = exchange("ok", "ok")
    reply["content"].insert(1, THINKING)
    asked = request([*conversation(), reply, results], continued_by=OLDER)
    messages = asked["event"]["messages"]
    messages[15:] = [messages[15 + at] for at in (0, 3, 1, 2, 4)]
    assert answer(asked)["messages"][-5:] == list(range(15, 20))


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [0, 3, 1, 4, 2, 5]], ids=["calls first", "interleaved"])
def test_the_blocks_of_one_message_are_pinned_together(order):
    asked = request(conversation() + exchange(output(), output(), output()), preserveRecentMessages=2, keep=0.1)
    messages = asked["event"]["messages"]
    messages[15:] = [messages[15 + at] for at in order]
    reply = answer(asked)
    assert reply["messages"][-6:] == list(range(15, 21))
    assert " 3 pinned" in reply["log"][0]
