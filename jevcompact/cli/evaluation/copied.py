"""What a model cannot guess, and so has to copy from its context: names, and the lines that an edit replaces."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...core.model import Message
from ...core.text import flatten

_EXTENSIONS = (
    "c|cc|cfg|conf|cpp|cs|css|csv|dart|env|ex|exs|go|h|hpp|html|ini|ipynb|java|js|json|jsonl|jsx|kt|lock|lua|md|mdx"
    "|mjs|pdf|php|proto|py|rb|rs|rst|scala|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml|zig"
)
_WORD = re.compile(rf"(?a)\w[\w-]*(?:\.(?:{_EXTENSIONS})\b)?")
_UNLIKE_PROSE = re.compile(r"[0-9_.]|[a-z][A-Z]|-[a-z]+-")
_SHORTEST_NAME, _LONGEST_NAME = 5, 80

_QUOTING_ARGUMENTS = ("old_string", "old_str", "oldText", "old_text", "oldString", "old_content", "old")
_SHORTEST_LINE = 12  # a shorter line, such as `else:`, could have come from anywhere
_MOST_LINES = 200  # each costs a search, and more would tell nothing new


def names_in(text: str) -> set[str]:
    """The words that do not look like prose, such as `max_retries`, `parseHeader` and `main.py`."""
    return set(filter(_is_name, set(_WORD.findall(text))))


def _is_name(word: str) -> bool:
    if word.endswith("000"):  # a round number, such as a timeout, is made up rather than copied
        return False
    return _SHORTEST_NAME <= len(word) <= _LONGEST_NAME and bool(_UNLIKE_PROSE.search(word))


def quotes_in(message: Message) -> Iterator[list[str]]:
    """For each part of a file that the message's edits reproduce exactly, its lines without their indentation."""
    for use in message.tool_uses:
        for quote in _quoted_texts(use.input):
            lines = map(str.strip, quote.split("\n"))
            yield [line for line in lines if len(line) >= _SHORTEST_LINE][:_MOST_LINES]


def _quoted_texts(arguments: dict[str, Any]) -> Iterator[str]:
    replacements = [arguments]
    for value in arguments.values():
        if isinstance(value, list):  # some tools take a list of edits
            replacements += [each for each in value if isinstance(each, dict)]
    for replacement in replacements:
        for name in _QUOTING_ARGUMENTS:
            if isinstance(replacement.get(name), str):
                yield replacement[name]

    patch = flatten(arguments)
    if "*** Update File" in patch:
        for hunk in patch.split("\n@@")[1:]:
            lines = hunk.partition("\n*** ")[0].split("\n")[1:]
            yield "\n".join(line[1:] for line in lines if not line.startswith("+"))
