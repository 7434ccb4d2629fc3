"""The kit catches each wrong version of the library, with a case of the rule that it breaks."""

import json

import pytest

from . import runner
from .variants import VARIANTS, right

CASES = runner.load_cases()


def passes(answer, case):
    request = json.loads(json.dumps(case.request))  # the library writes to the archive in it
    return not runner.judge(case, json.dumps(answer(request)).encode())


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.name)
def test_variant_is_caught(variant):
    cases = runner.select(CASES, rules=[variant.rule])
    assert any(passes(right, case) and not passes(variant.answer, case) for case in cases)


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.name)
def test_variant_is_right_about_an_ordinary_case(variant):
    """One that spoiled every reply would be caught by any case, and prove nothing."""
    [case] = runner.select(CASES, names=["valid/dropped/no-archive-no-trace"])
    assert passes(variant.answer, case)
