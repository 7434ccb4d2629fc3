"""The kit catches each wrong version of the library, with a case of the rule that it breaks."""

import shutil

import pytest

from . import runner
from .variants import VARIANTS

CASES = runner.load_cases()


@pytest.mark.parametrize(
    ("file", "rule", "old", "new"),
    [pytest.param(file, rule, old, new, id=fault) for file, each in VARIANTS.items() for rule, fault, old, new in each],
)
def test_variant_fails(file, rule, old, new, library, adapter_in, tmp_path):
    folder = shutil.copytree(library, tmp_path / "variant")
    path = folder / "jevcompact" / file
    source = path.read_text(encoding="utf-8")
    assert source.count(old) == 1, f"the patch no longer applies: {file} must hold {old!r} once; mend variants.py"
    path.write_text(source.replace(old, new), encoding="utf-8")

    outcomes = runner.run(adapter_in(folder), runner.select(CASES, rules=[rule]))

    found = [difference for differences in outcomes.values() for difference in differences]
    assert found, f"no case of {rule} notices"
    assert not [each for each in found if each.startswith("no reply")], "a crash proves nothing about the cases"
