"""What a call did, and to which files, told from its tool's name and its arguments so that unknown tools work too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from ..core.model import ToolCall
from ..core.text import flatten
from .shell import SEARCHERS, VIEWERS, Reader, overwritten_files, readers_in

# view     shows a file, and provably only reads
# lookup   shows anything else, and provably only reads
# edit     writes a file, with text that is in its arguments
# report   gives another agent's findings, or a plan
# tasks    reads or writes the task list
# skill    loads instructions
# recall   gives back what we removed
# run      is any other call, and may have changed something
Kind = Literal["view", "lookup", "edit", "report", "tasks", "skill", "recall", "run"]
READS = ("view", "lookup", "recall")

# "*** Update File: app.py", or "+++ b/app.py".
PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?:b/)?)(.+)", re.MULTILINE)

_REPLACED_FILE = re.compile(r"^\*\*\* (?:Add|Delete) File: (.+)", re.MULTILINE)
_SAVED_ARGUMENT = re.compile(r"\n--- argument (\w+) ---\n(.+)")  # in what `recall` gives back
_APPLIES_A_DIFF = re.compile(r"\b(?:git apply|patch -p[0-9])\b")
_COMMAND_KEYS = ("command", "cmd")
_PATH_KEY = r"\b(?:paths?|files?|file ?(?:name|path)s?)$"  # matched against the words of an argument's name
_WHOLE_TEXT_KEYS = frozenset({"content", "file_text"})  # in which a tool takes all of a file
_SENDING_KEYS = ("body", "data", "json", "form", "payload", "sql", "statement", "script", "action", "operation")

_CHANGING = (
    r"add|and|append|apply|book|cancel|clear|click|close|create|delete|edit|execute|install|manage|mark|modify|move"
    r"|or|patch|post|put|remove|replace|reset|run|save|send|set|submit|then|update|upload|write"
    r"|drop|import|insert|pop|push|rebuild|refresh|rename|start|stop|sync"
)
_FILE_VERBS = "create|delete|overwrite|remove|save|update"
_LOADING = "activate|fetch|get|invoke|load|open|read|show|use|view"
_LOOKING = "describe|fetch|find|get|glob|grep|list|lookup|ls|search|show"
# Matched against the words of a tool's name, as in "web search". The first kind that matches counts.
_KINDS_BY_NAME: dict[Kind, str] = {
    "skill": rf"^(?:(?:{_LOADING}) )?(?:skills?|instructions)(?: (?:{_LOADING}|content|file|resource|tool))?$",
    "recall": r"^(?:jevcompact )?recall$",
    "tasks": r"\btodo(?!ist)|\btask (?:list|tracker)\b|^(?:update|write) plan$",
    "report": r"^(?:task(?: output)?|(?:wait )?agent|exit plan mode)$|\bsubagent\b|\bdelegate\b",
    "edit": rf"\b(?:edit|editor|write(?! stdin)|patch|replace|apply diff|(?:{_FILE_VERBS}) file)\b",
    "run": rf"\b(?:{_CHANGING})\b",
    "view": r"\b(?:read|view|cat)\b|^open file$|^get file contents?$",
    "lookup": rf"^(?:(?:web|file|code|codebase|tool) ?)?(?:{_LOOKING})\b",
}
_COMMAND_CHARS = 500  # enough to see what a command is about
_MOST_FILES = 20
_NAME_CHARS = 200
_MOST_PATH_PARTS = 8  # of a short spelling


@dataclass
class Activity:
    kind: Kind
    files: tuple[str, ...]  # each under one spelling throughout the transcript
    text: str  # the arguments, flattened
    command: str  # the shell command among them, if any
    overwritten: tuple[str, ...]  # the files that it replaced whole, or removed


def activities_of(calls: Sequence[ToolCall]) -> list[Activity]:
    """What each call did."""
    activities = [_activity_of(call) for call in calls]
    paths: set[str] = set()
    for activity in activities:
        paths.update(activity.files, activity.overwritten)
    spellings = _longest_spellings(paths)

    for activity in activities:
        activity.files = tuple(map(spellings.__getitem__, activity.files))
        activity.overwritten = tuple(map(spellings.__getitem__, activity.overwritten))
    return activities


def command_of(arguments: dict[str, Any]) -> str:
    """The shell command in a call's arguments, as one string. It is empty if there is none."""
    for key in _COMMAND_KEYS:
        command = arguments.get(key)
        if command is None:
            continue
        if isinstance(command, str) and isinstance(arguments.get("args"), list):
            command = [command, *arguments["args"]]
        if isinstance(command, str):
            return command
        if isinstance(command, list) and len(command) == 3 and command[1] in ("-c", "-lc"):  # ["bash", "-c", "ls"]
            return flatten(command[2])
        if isinstance(command, list):
            return " ".join(map(flatten, command))
    return ""


def _normal_paths(paths: list[str]) -> tuple[str, ...]:
    return tuple([path.strip().replace("\\", "/").removeprefix("./") for path in paths[:_MOST_FILES]])


def _activity_of(call: ToolCall) -> Activity:
    kind = _kind_by_name(call.tool)
    text = flatten(call.input)
    paths = list(_paths_in(call.input))
    command = command_of(call.input)
    overwritten: list[str] = []
    if "*** Begin Patch" in text or (kind == "edit" and not paths):
        kind, paths, overwritten = "edit", PATCHED_FILE.findall(text), _REPLACED_FILE.findall(text)
    elif command and kind in ("run", "edit", *READS):
        if readers := readers_in(command):
            kind, paths = _what_was_read(readers, paths)
        else:
            overwritten = overwritten_files(command)
            kind, paths = _what_was_changed(command, overwritten, kind, paths)
    elif kind in READS and _sends_something(call.input):
        kind = "run"
    elif kind == "recall":
        paths = [path for key, path in _SAVED_ARGUMENT.findall(call.output.text) if is_path_key(key)]
    if kind == "edit" and not _WHOLE_TEXT_KEYS.isdisjoint(call.input) and "append" not in call.tool:
        overwritten = paths
    return Activity(kind, _normal_paths(paths), text, command, _normal_paths(overwritten))


def _paths_in(arguments: dict[str, Any]) -> Iterator[str]:
    """The values of the arguments that name files, also in a list of files or of edits."""
    for key, value in arguments.items():
        for item in value[:_MOST_FILES] if isinstance(value, list) else (value,):
            if isinstance(item, dict):
                yield from _paths_in(item)
            elif isinstance(item, str) and is_path_key(key):
                yield item


def _what_was_read(readers: list[Reader], paths: list[str]) -> tuple[Kind, list[str]]:
    """The kind and the files of a command that only reads, whatever its tool's name says."""
    viewed, searched = [], []
    for reader in readers:
        if reader.program in VIEWERS:
            viewed += reader.files()
        elif reader.program in SEARCHERS:
            searched += reader.files()
    is_an_editors_view = bool(paths) and readers[0].program in VIEWERS  # {"command": "view", "path": ...}
    return "view" if viewed or is_an_editors_view else "lookup", paths or viewed + searched


def _what_was_changed(
    command: str, overwritten: list[str], kind_by_name: Kind, paths: list[str]
) -> tuple[Kind, list[str]]:
    """The kind and the files of any other command. It is an edit if the text that it wrote is in it."""
    first_line, _, _ = command[:_COMMAND_CHARS].partition("\n")
    if "<<" in first_line:
        if _APPLIES_A_DIFF.search(first_line):
            return "edit", PATCHED_FILE.findall(command)
        if ("cat " in first_line or "tee " in first_line) and overwritten_files(first_line):
            return "edit", overwritten
    return "edit" if kind_by_name == "edit" else "run", paths


def _sends_something(arguments: dict[str, Any]) -> bool:
    """Whether a tool with a harmless name, such as `fetch`, was given a body or a method other than GET."""
    for key, value in arguments.items():
        if key in _SENDING_KEYS:
            return True
        if str(key).lower().endswith("method") and str(value).upper() != "GET":
            return True
    return False


@lru_cache(maxsize=1024)
def _kind_by_name(tool: str) -> Kind:
    _, _, own_name = tool[-_NAME_CHARS:].rpartition("__")  # without a prefix such as "mcp__server__"
    words = _words_of(own_name)
    for kind, pattern in _KINDS_BY_NAME.items():
        if re.search(pattern, words):
            return kind
    return "run"


@lru_cache(maxsize=1024)
def is_path_key(key: object) -> bool:
    return re.search(_PATH_KEY, _words_of(str(key)[-_NAME_CHARS:])) is not None


def _words_of(name: str) -> str:
    """`webSearch` and `web_search` both give "web search"."""
    return " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower()


def _longest_spellings(paths: set[str]) -> dict[str, str]:
    """`b/c.py` stands for `/a/b/c.py`, unless another path ends in the same way."""
    longest: dict[str, str] = {}  # for each ending, the longest path that has it
    shared: set[str] = set()  # the endings that several paths have
    for path in sorted(paths, key=lambda path: (-len(path), path)):
        if path in longest:
            continue
        longest[path] = path
        parts = path.rsplit("/", _MOST_PATH_PARTS)
        for count in range(1, len(parts)):
            ending = "/".join(parts[-count:])
            if longest.setdefault(ending, path) != path:
                shared.add(ending)
    return {path: path if path in shared else longest[path] for path in paths}
