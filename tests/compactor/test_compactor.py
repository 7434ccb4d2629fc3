"""The Compactor's interface: its advisor, `prepare`, its attributes and its errors."""

import pytest

from jevcompact import CeilingOutOfReach, Compactor, InvalidOption, InvalidTranscript
from tests.formats.helpers import assistant, text, user

from .loops import LIMIT, Model, exchange, history_of, tokens, views_of


def test_changed_and_last_step_tell_what_happened():
    compactor, history = Compactor(LIMIT), history_of(14)
    short = history[:3]
    assert compactor(short) is not short
    assert (compactor.changed, compactor.last_step) == (False, None)
    view = compactor(history)
    step = compactor.last_step
    assert (step.messages, step.stats.tokens_before, step.stats.tokens_after) == (view, tokens(history), tokens(view))
    compactor(history)
    assert compactor.changed
    compactor(view)
    assert not compactor.changed
    assert compactor.last_step is step


def test_the_advisor_gets_the_last_request_and_the_new_messages_unless_those_are_large():
    advisor = Model()
    history = history_of(11) + exchange(20, 15) + history_of(5, 30)[1:] + exchange(40, 200)
    views = views_of(Compactor(LIMIT, advisor=advisor), history)
    (first, _), *_, (last, _) = advisor.questions
    assert first[:-2] in views
    assert last == views[-2]


def test_no_advice_is_asked_about_a_history_that_no_request_could_hold():
    advisor = Model()
    Compactor(LIMIT, advisor=advisor)(history_of(40))
    assert advisor.questions == []


def test_prepare_yields_the_question_and_the_reply_decides_what_stays():
    history = history_of(14)
    assert history[4] not in Compactor(LIMIT)(history)
    preparing = Compactor(LIMIT).prepare(history, advise=True)
    question = next(preparing)
    assert (question.purpose, question.messages) == ("advice", history)
    with pytest.raises(StopIteration) as finished:
        preparing.send('{"t2": [9]}')
    assert history[4] in finished.value.value


@pytest.mark.parametrize("reply", ["I cannot say.", "", None, 7, TimeoutError("no reply"), StopIteration()])
def test_without_usable_advice_the_step_is_taken_and_a_warning_logged(reply, caplog):
    history = history_of(14)
    assert Compactor(LIMIT, advisor=Model(reply))(history) == Compactor(LIMIT)(history)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_an_interrupted_step_leaves_no_trace():
    archive, advisor, history = {}, Model(KeyboardInterrupt()), history_of(14)
    compactor = Compactor(LIMIT, advisor=advisor, archive=archive)
    with pytest.raises(KeyboardInterrupt):
        compactor(history)
    assert archive == {}
    advisor.reply = "{}"
    assert tokens(compactor(history)) <= LIMIT


def test_a_limit_out_of_reach_raises_on_every_turn_with_a_stable_best_result():
    advisor = Model()
    compactor = Compactor(LIMIT, advisor=advisor)
    history = [*history_of(10), assistant(text("Many words. " * 2000)), user("Go on.")]
    best = []
    for _ in range(3):
        with pytest.raises(CeilingOutOfReach) as raised:
            compactor(history)
        best.append(raised.value.result.messages)
    assert LIMIT < tokens(best[0]) < tokens(history)
    assert best[0] == best[1] == best[2]
    assert advisor.questions == []


def test_a_malformed_message_is_named_by_its_place_in_the_callers_list():
    compactor, history = Compactor(LIMIT), history_of(14)
    assert len(compactor(history)) < len(history)
    with pytest.raises(InvalidTranscript, match="message 29"):
        compactor([*history, {"role": "assistant", "content": [{"type": "tool_use"}]}])


@pytest.mark.parametrize("messages", [None, "Hello.", {"messages": []}])
def test_anything_but_a_list_of_messages_is_refused(messages):
    with pytest.raises(InvalidTranscript, match="messages must be"):
        Compactor(LIMIT)(messages)


@pytest.mark.parametrize("count", [-1, 2.5, "900", True])
def test_a_count_must_be_a_whole_number(count):
    with pytest.raises(InvalidOption, match="input_tokens"):
        Compactor(LIMIT)([user()], count)


async def async_advisor(messages, prompt):
    return "{}"


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("token_limit", None),
        ("token_limit", 0),
        ("advisor", "a model"),
        ("advisor", async_advisor),
        ("summarizer", Model()),  # with no archive
        ("archive", "a folder"),
        ("asker", 1),
        ("keep", 2),
        ("preserve_recent_messages", -1),
        ("format", "unheard-of"),
        ("thinking", True),
    ],
)
def test_a_bad_option_is_refused_before_the_first_turn(option, value):
    with pytest.raises(InvalidOption, match=option):
        Compactor(**{"token_limit": LIMIT, option: value})
