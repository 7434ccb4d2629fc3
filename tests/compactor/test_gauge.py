"""With `input_tokens` the limit is in the provider's tokens, and covers what is sent beside the messages."""

import pytest

from jevcompact import CeilingOutOfReach, Compactor
from tests.formats.helpers import assistant, text, user

from .loops import exchange, history_of, tokens

LIMIT = 12_000


def counts_of(scale, beside, report=lambda count, turn: count, is_new_each_turn=False, large=0):
    """What the provider counts for each request."""
    archive, history, counts = {}, history_of(0), []
    compactor = Compactor(LIMIT, archive=archive)
    for turn in range(30):
        if is_new_each_turn:
            compactor = Compactor(LIMIT, archive=archive)
        view = compactor(history, report(counts[-1], turn) if counts else None)
        counts.append(int(scale * tokens(view)) + beside)
        history = history + exchange(turn, large if large and turn % 14 == 13 else 32)
    return counts


@pytest.mark.parametrize("is_new_each_turn", [False, True])
@pytest.mark.parametrize(("scale", "beside", "large"), [(0.55, 0, 0), (0.6, 7000, 200), (1, 4000, 230), (1.3, 0, 250)])
def test_requests_come_near_the_limit_and_never_pass_it(scale, beside, large, is_new_each_turn):
    assert 0.85 * LIMIT <= max(counts_of(scale, beside, is_new_each_turn=is_new_each_turn, large=large)) <= LIMIT


@pytest.mark.parametrize(
    "report",
    [lambda count, turn: 6, lambda count, turn: 0, lambda count, turn: count // 2 if turn % 5 == 0 else 3],
)
def test_a_count_that_leaves_out_the_cache_is_not_believed(report):
    assert max(counts_of(1, 0, report)) <= LIMIT


def test_what_is_sent_beside_the_messages_is_remembered_when_counts_stop():
    assert max(counts_of(1, 4000, lambda count, turn: count if turn < 3 else None)) <= LIMIT


@pytest.mark.parametrize("stores", [False, True])
def test_repeating_a_request_after_a_step_takes_no_other(stores):
    compactor, history = Compactor(LIMIT), history_of(28)
    counted = tokens(history[:-2])
    view = compactor(history, counted)
    assert compactor(view if stores else history, counted) == view != history


@pytest.mark.parametrize("first_count", [384, 2000])
def test_a_first_request_that_is_mostly_system_prompt_does_not_inflate_what_follows(first_count):
    history = history_of(0) + exchange(0, 360)
    assert 0.6 * LIMIT < tokens(history) < LIMIT - first_count
    assert Compactor(LIMIT, archive={})(history, first_count) == history


def test_the_error_gives_the_floor_in_the_providers_tokens():
    history = [user("Hello."), assistant(text("Hello.")), user("and so " * LIMIT)]
    with pytest.raises(CeilingOutOfReach) as raised:
        Compactor(LIMIT)(history, 384)
    assert raised.value.result.stats.floor_tokens == pytest.approx(384 + tokens(history[1:]), abs=2)


def test_an_old_thread_far_over_the_limit_is_brought_under_it():
    history = history_of(100)
    assert LIMIT / 4 < tokens(Compactor(LIMIT)(history, tokens(history[:-2]))) <= LIMIT
