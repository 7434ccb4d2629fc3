"""How lines are numbered, so that a gap and `recall` mean the same line by the same number."""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence

# A longer line counts as several, so that every part of it has a number and fits on a page.
LINE_CHARS = 2000


def line_starts(text: str) -> Sequence[int]:
    """The position at which each line starts."""
    lines = re.finditer(rf".{{1,{LINE_CHARS}}}\n?|\n", text)
    return array("q", map(re.Match.start, lines))
