import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevcompact import estimate_tokens
from jevcompact.core.tokens import context_tokens
from jevcompact.jev.estimate import plain_tenths, tenths


@given(st.text("aaaaaaaaZZ1 \n.é😀\ud83d"), st.sampled_from([1, 150]))
def test_the_fast_estimate_is_the_plain_one(text, times):
    assert tenths(text * times) == plain_tenths(text * times)


def test_the_densest_text_does_not_overflow_the_sum():
    assert tenths("a1" * 50_000) == plain_tenths("a1" * 50_000)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("", 0), ("hello world", 2), ("internationalization", 4), ("12345678", 4), ("." * 10, 9), ("😀" * 1000, 900)],
)
def test_samples(text, tokens):
    assert estimate_tokens(text) == tokens


@pytest.mark.parametrize("count", [estimate_tokens, context_tokens])
def test_hashes_count_at_least_twice_as_high_as_prose(count):
    assert count("9f86d081884c7d659a2feaa0c55ad015") >= 2 * count("the quick brown fox jumps over it")
