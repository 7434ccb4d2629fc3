"""What edits did to files, so that text which they replaced does not pass for current."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from ..core.model import ToolCall
from ..core.text import flatten
from . import failures
from .activity import Activity
from .outline import LINE_NUMBER, Stretch, unescaped

# The arguments in which edit tools take the text to replace.
OLD_TEXT_KEYS = (
    "old_string",
    "old_str",
    "oldText",
    "old_text",
    "oldString",
    "old_content",
    "old",
    "search",
    "find",
    "TargetContent",
)

_OLD_TEXT_MEMBER = re.compile(f'"(?:{"|".join(OLD_TEXT_KEYS)})":"')  # at any depth of the input's JSON
_DIFF = re.compile(r"^(?:\*\*\* Update File: |@@ -[0-9])", re.MULTILINE)
_HUNK_HEADING = r"\n(?:@@|\*\*\* ).*"
_REMOVED_LINES = re.compile(r"^-.*\n?", re.MULTILINE)
# The old text, between the lines "<<<<<<< SEARCH" and "=======".
_SEARCH_BLOCK = re.compile(r"^[<-]{7} SEARCH\n(.*?)(?:^=======|\Z)", re.MULTILINE | re.DOTALL)
_LINE_PREFIX = rf"\n(?:{LINE_NUMBER}|\+)"  # what a viewer or a patch puts before a file's line
_SUBCOMMAND_CHARS = 9  # enough for an editor's command, such as "insert"
_MOST_CHANGES = 100  # of one edit, since each is looked for in every earlier text
_TELLING_LINE = 12  # shorter lines, such as a closing brace, recur everywhere


class Change(NamedTuple):
    """One replacement in a file. Lines are stripped, since a view may have changed their indentation."""

    old_lines: list[str]
    new_lines: frozenset[str]


class FileEdit:
    """An edit's arguments. Its changes are worked out only if a text that it may have outdated is split."""

    def __init__(self, arguments: dict[str, Any]) -> None:
        self._arguments = arguments

    @cached_property
    def changes(self) -> list[Change]:
        return list(islice(_changes_in(self._arguments), _MOST_CHANGES))


def has_failed(call: ToolCall) -> bool:
    """Whether an edit failed, even if no flag says so. Errors after a claim of success are about the new text."""
    if call.is_error:
        return True
    text = call.output.text
    return any(not failures.claims_success(text[:sign]) for sign in failures.sign_at_start(text))


def says_what_it_replaced(call: ToolCall, activity: Activity) -> bool:
    """Whether an edit shows the text that it replaced, or only added text. If not, it may have replaced any."""
    if "*** Begin Patch" in activity.text:
        return True  # the files that it adds or deletes count as overwritten
    if _OLD_TEXT_MEMBER.search(call.use.input_json) or "@@ -" in activity.text or " SEARCH\n" in activity.text:
        return True
    subcommand = str(call.input.get("command"))[:_SUBCOMMAND_CHARS]
    mode = f"{call.tool} {call.input.get('mode')} {subcommand}".lower()
    return "append" in mode or "insert" in mode or call.input.get("append") is True


def _changes_in(value: Any) -> Iterator[Change]:
    """The replacements that an edit's arguments describe."""
    if isinstance(value, str):
        yield from _changes_in_text(value)
    elif isinstance(value, list):
        for item in value:
            yield from _changes_in(item)
    elif isinstance(value, dict):
        old_keys = [key for key in OLD_TEXT_KEYS if isinstance(value.get(key), str)]
        if old_keys:
            new_text = flatten([item for key, item in value.items() if key not in old_keys])
            yield Change(_stripped(value[old_keys[0]].strip()), frozenset(_stripped(new_text)))
        else:
            yield from _changes_in(list(value.values()))


def old_text_in(value: Any, offset: int = 0) -> Iterator[Stretch]:
    """Where, in the flattened value of an edit's argument, the text that it replaced stands."""
    if isinstance(value, str):
        pattern = _REMOVED_LINES if _DIFF.search(value) else _SEARCH_BLOCK
        for match in pattern.finditer(value):
            yield offset + match.start(), offset + match.end()
    elif isinstance(value, (dict, list)):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in members:
            end = offset + len(flatten(item)) + 1  # with the line break that follows
            if key in OLD_TEXT_KEYS:
                yield offset, end
            else:
                yield from old_text_in(item, offset)
            offset = end


def replaced_in(text: str, edits: Sequence[FileEdit]) -> list[Stretch]:
    """The lines of a file's earlier text that `edits` replaced."""
    if text.startswith("{") and text.count("\\n") > text.count("\n"):  # the file is a string in JSON
        text = unescaped(text)
    without_prefixes = re.sub(_LINE_PREFIX, "\n", f"\n{text}").removeprefix("\n")
    changes = chain.from_iterable(edit.changes for edit in edits)
    replaced = _replaced_lines(_stripped(without_prefixes), changes)
    if not replaced:
        return []
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    return [(starts[index], starts[index + 1]) for index in sorted(replaced)]


def _replaced_lines(lines: Sequence[str], changes: Iterable[Change]) -> set[int]:
    """The indexes of the lines that these changes replaced."""
    text = "\n".join(lines)
    replaced: set[int] = set()
    unplaced: set[str] = set()  # replaced lines of the changes whose whole old text is not here
    for old_lines, new_lines in changes:
        changed = [index for index, line in enumerate(old_lines) if line and line not in new_lines]
        if not changed:
            continue
        first_lines = _lines_where("\n".join(old_lines), text)
        for first_line in first_lines:
            replaced.update(first_line + index for index in changed)
        if not first_lines:
            unplaced.update(old_lines[index] for index in changed if len(old_lines[index]) >= _TELLING_LINE)
    # The text may still show a part of such a change, so its lines count wherever they stand.
    if not unplaced.isdisjoint(lines):
        replaced.update(index for index, line in enumerate(lines) if line in unplaced)
    return replaced


def _changes_in_text(text: str) -> Iterator[Change]:
    """The replacements in a patch, or in search-and-replace blocks."""
    if "\n-" in text and _DIFF.search(text):
        for hunk in re.split(_HUNK_HEADING, f"\n{text}"):
            lines = hunk.strip("\n").split("\n")
            old_lines = [line[1:].strip() for line in lines if not line.startswith("+")]
            new_lines = frozenset(line[1:].strip() for line in lines if not line.startswith("-"))
            yield Change(old_lines, new_lines)
    elif " SEARCH\n" in text:
        new_lines = frozenset(_stripped(_SEARCH_BLOCK.sub("", text)))
        for old_text in _SEARCH_BLOCK.findall(text):
            yield Change(_stripped(old_text.strip()), new_lines)


def _lines_where(wanted: str, text: str) -> list[int]:
    """The index of the line in which each occurrence starts."""
    indexes = []
    line = 0
    for before in text.split(wanted)[:-1]:
        line += before.count("\n")
        indexes.append(line)
        line += wanted.count("\n")
    return indexes


def _stripped(text: str) -> list[str]:
    """The lines, without the blanks that differ from one view of a file to another."""
    text = text.replace('" ', '"')  # `unescaped` leaves a blank after each quote
    return list(map(str.strip, text.split("\n")))
