"""How lines are numbered, so that a gap, `recall` and a tool that reads an entry's file mean the same line."""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence


def line_starts(text: str) -> Sequence[int]:
    """The position at which each line starts. Only a line feed ends a line, however long it is."""
    return array("q", map(re.Match.start, re.finditer(r".+\n?|\n", text)))
