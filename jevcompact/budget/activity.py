"""What a call did, guessed from its tool's name and its arguments, so that unknown tools work too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from ..core.model import ToolCall
from ..core.text import flatten
from .terms import EXTENSIONS

VIEW, SEARCH, EDIT, RUN, REPORT, PAGE, TASKS, SKILL = (
    "view",
    "search",
    "edit",
    "run",
    "report",
    "page",
    "tasks",
    "skill",
)
READS = (VIEW, SEARCH, PAGE)

COMMAND_KEYS = ("command", "cmd")
_QUOTED_KEYS = ("old_string", "old_str", "oldText", "old_text", "oldString", "old_content", "old")
REPLACED_KEYS = (*_QUOTED_KEYS, "search", "find")
PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File:|\+\+\+) (.+)", re.MULTILINE)

_PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "filename", "file")
# Matched against the words of a tool's name. The first kind that matches counts.
_TOOL_KINDS = {
    SKILL: "^(?:(?:load|use|activate|read) )?(?:skill|instructions)$",
    TASKS: "^(?:todo ?write|write todos|update plan|task list)$",
    REPORT: "^(?:task(?: output)?|(?:wait )?agent|exit plan mode)$|subagent|delegate",
    EDIT: "edit|write(?! stdin)|patch|create file|replace",
    RUN: "add|book|cancel|create|delete|modify|remove|send|set|update",
    PAGE: "web(?:fetch|search)?|fetch|browser?|scrape|wiki",
    SEARCH: "grep|glob|search|find|list|get|query|lookup|ls",
    VIEW: "read|view|open|cat",
}
_PROGRAM = re.compile(
    r"""(?:^|cmd"?: ?["'`])(?:(?:ba|z)?sh\n-l?c\n)?(?:cd \S+ (?:&&|;) )?"""
    r"(?:(?P<edit>sed -i|cat (?:>|<<)|tee )|(?P<view>(?:cat|sed|nl|head|tail|view)\b)"
    r"|(?P<search>(?:grep|rg|find|ls|tree|wc|pwd|git (?:grep|log|diff|show|status))\b))"
)
_FILE = re.compile(rf"(?<![\w./-])[\w./-]+\.(?:{EXTENSIONS})\b")
_LOG_FILE = re.compile(r"\.(?:log|out|output)\b")
_COMMAND_CHARS = 300  # enough to see what a command is about


class Activity(NamedTuple):
    kind: str
    files: tuple[str, ...]  # folder/name, which mostly matches whether a path was absolute or relative
    text: str  # the arguments, flattened


def activity_of(call: ToolCall) -> Activity:
    arguments, text = call.input, flatten(call.input)
    kind = _kind_by_name(call.tool)
    paths = [value for key in _PATH_KEYS if isinstance(value := arguments.get(key), str)]
    if "*** Begin Patch" in text or (kind == EDIT and not paths):
        kind, paths = EDIT, PATCHED_FILE.findall(text)
    elif kind in (RUN, EDIT):
        command = next(
            (flatten(arguments[key]) for key in COMMAND_KEYS if key in arguments), text if kind == RUN else ""
        )
        if program := _PROGRAM.search(command, 0, _COMMAND_CHARS):
            kind = str(program.lastgroup)
            paths = paths or _FILE.findall(command, 0, _COMMAND_CHARS)
    if kind == VIEW and _LOG_FILE.search(text, 0, _COMMAND_CHARS):
        kind = RUN  # a log is the output of one
    return Activity(kind, tuple("/".join(path.strip().replace("\\", "/").split("/")[-2:]) for path in paths), text)


def quoted_texts(arguments: dict[str, Any]) -> Iterator[str]:
    """The stretches of a file that an edit has to reproduce exactly."""
    for part in replacements(arguments):
        yield from (part[key] for key in _QUOTED_KEYS if isinstance(part.get(key), str))
    if "*** Update File" in (text := flatten(arguments)):
        for hunk in text.split("\n@@")[1:]:
            lines = hunk.partition("\n*** ")[0].split("\n")[1:]
            yield "\n".join(line[1:] for line in lines if not line.startswith("+"))


def replaced_lines(arguments: dict[str, Any]) -> set[str]:
    """The lines, stripped, that an edit took out of its file."""
    old: set[str] = set()
    new: set[str] = set()
    for part in replacements(arguments):
        for key, value in part.items():
            if not isinstance(value, str):
                continue
            lines = value.split("\n")
            if PATCHED_FILE.search(value):
                old.update(line[1:].strip() for line in lines if line.startswith("-"))
                new.update(line[1:].strip() for line in lines if line.startswith("+"))
            else:
                (old if key in REPLACED_KEYS else new).update(map(str.strip, lines))
    return old - new


def replacements(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    """An edit's arguments, and those of each edit in a list of them."""
    lists = [value for value in arguments.values() if isinstance(value, list)]
    return [arguments, *(part for parts in lists for part in parts if isinstance(part, dict))]


@lru_cache(maxsize=1024)
def _kind_by_name(tool: str) -> str:
    name = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", tool.rpartition("__")[2])).lower()
    return next((kind for kind, pattern in _TOOL_KINDS.items() if re.search(rf"\b(?:{pattern})\b", name)), RUN)
