"""Names: the identifiers, file names and ids that a model cannot guess, and so has to copy."""

from __future__ import annotations

import re

_EXTENSIONS = (
    "c|cc|cfg|conf|cpp|cs|css|csv|dart|env|ex|exs|go|h|hpp|html|ini|ipynb|java|js|json|jsonl|jsx|kt|lock|lua|md|mdx"
    "|mjs|pdf|php|proto|py|rb|rs|rst|scala|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml|zig"
)
_WORD = rf"(?a)\w[\w-]*(?:\.(?:{_EXTENSIONS})\b)?"
_UNLIKE_PROSE = r"[0-9_.]|[a-z][A-Z]|-[a-z]+-"
_SHORTEST, _LONGEST = 5, 80


def names_in(text: str) -> set[str]:
    """The words that do not look like prose, such as `max_retries`, `parseHeader` and `main.py`."""
    unlike_prose = re.compile(_UNLIKE_PROSE).search
    words = set(re.findall(_WORD, text))
    return {word for word in words if _SHORTEST <= len(word) <= _LONGEST and unlike_prose(word)}
