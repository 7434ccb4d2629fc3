"""The default scorer in the real Claude Code: asking the session's own model, and each way in which that fails."""

import threading

import pytest

from .models import ADVICE_SIGN, Refusal
from .work import reads, result_of, size, small_talk


def compact(claude, command="/compact", **options):
    """The toast, and the messages of the requests before and after."""
    with claude.chat(**options) as chat:
        before = chat.say("Study the code.", *claude.work, *small_talk())
        chat.say(command)
        after = chat.say("Go on.")
    [toast] = chat.toasts
    return toast, before, after


@pytest.fixture(autouse=True)
def eight_reads(claude):
    claude.work = reads(claude.project, 8)


def test_the_calls_and_passages_that_the_model_points_at_stay(claude):
    advice = '{"t2": [9], "t5": [8, "def module4_step90(order) ... attempt=95)"]}'
    claude.model.advise = lambda prompt: f"Here it is:\n```json\n{advice}\n```"
    toast, before, after = compact(claude, keep=0.2)
    assert toast.endswith("scored with the model's advice") and size(after) < 0.5 * size(before)
    [whole], [cut] = claude.work[1], claude.work[4]
    assert result_of(after, whole).startswith(result_of(before, whole).strip())
    assert "module4_step93(" in result_of(after, cut) and "module4_step150(" not in result_of(after, cut)
    assert ADVICE_SIGN not in str(after)


def test_the_request_repeats_the_last_one_so_that_the_cache_serves_it(claude):
    compact(claude, "/compact keep the migration")
    [asked], last = claude.model.advice_requests, claude.model.requests[-2]
    for field in ("model", "tools"):
        assert asked[field] == last[field]
    assert asked["messages"][:15] == last["messages"][:15]
    assert "keep the migration" in str(asked["messages"][-2:])


def refuse(prompt):
    raise Refusal


@pytest.mark.parametrize(
    ("advise", "reason"),
    [
        (refuse, "the request for advice failed: 400"),
        (lambda prompt: "I would rather not say.", "the model's reply held no usable advice"),
        (lambda prompt: "", "the model's reply was empty"),
    ],
    ids=["failure", "prose", "empty"],
)
def test_without_advice_it_scores_locally_and_says_why(claude, advise, reason):
    claude.model.advise = advise
    toast, before, after = compact(claude)
    assert f"scored locally, as {reason}" in toast
    assert size(after) < 0.5 * size(before) and not claude.model.summaries


def test_a_model_that_does_not_answer_is_not_waited_for(claude):
    test_is_over = threading.Event()
    claude.model.advise = lambda prompt: str(test_is_over.wait())
    try:
        toast, before, after = compact(claude, adviceSeconds=1)
    finally:
        test_is_over.set()
    assert toast.endswith("scored locally, as the model gave no advice within 1 s")
    assert size(after) < 0.5 * size(before) and not claude.model.summaries


def test_straight_after_a_resume_it_scores_locally_and_says_why(claude):
    with claude.chat() as chat:
        chat.say("Study the code.", *claude.work, *small_talk())
    with claude.chat("--resume", chat.id) as resumed:
        resumed.say("/compact")
    [toast] = resumed.toasts
    assert "no summary" in toast and "scored locally, as the model cannot be asked" in toast


def test_an_interrupt_while_the_model_is_asked_changes_nothing(claude):
    test_is_over = threading.Event()
    with claude.chat() as chat:
        claude.model.advise = lambda prompt: chat.interrupt() or str(test_is_over.wait())
        before = chat.say("Study the code.", *claude.work, *small_talk())
        try:
            chat.type("/compact")
            chat.wait_until(lambda: len(chat.seen("result")) == 2)
        finally:
            test_is_over.set()
        after = chat.say("Go on.")
    assert size(after) > size(before) and not chat.toasts and not claude.model.summaries
