"""What a call did, and to which files, told from its tool's name and its arguments so that unknown tools work too."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ..core.model import ToolCall
from ..core.text import flatten
from .shell import FILE, VIEWERS, overwritten_files, reading_programs

# A view shows a file, and a lookup anything else; both provably only read. A run is a call of no other kind.
Kind = Literal["view", "lookup", "edit", "report", "tasks", "skill", "run"]
READS = ("view", "lookup")

PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Add|Update|Delete) File: |\+\+\+ (?:b/)?)(.+)", re.MULTILINE)

_COMMAND_KEYS = ("command", "cmd")
_PATH_KEYS = (
    "file_path",
    "path",
    "filePath",
    "notebook_path",
    "filename",
    "file",
    "target_file",
    "TargetFile",
    "absolute_path",
)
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
    "tasks": r"\btodo|\btask (?:list|tracker)\b|^(?:update|write) plan$",
    "report": r"^(?:task(?: output)?|(?:wait )?agent|exit plan mode)$|\bsubagent\b|\bdelegate\b",
    "edit": rf"\b(?:edit|editor|write(?! stdin)|patch|replace|apply diff|(?:{_FILE_VERBS}) file)\b",
    "run": rf"\b(?:{_CHANGING})\b",
    "view": r"^(?:file )?(?:read|view|cat)\b|^open file$|^get file contents?$",
    "lookup": rf"^(?:(?:web|file|code|codebase|tool) ?)?(?:{_LOOKING})\b",
}
_COMMAND_CHARS = 500  # enough to see what a command is about
_MOST_FILES = 20


class Activity(NamedTuple):
    kind: Kind
    files: tuple[str, ...]  # each under one spelling throughout the transcript
    text: str  # the arguments, flattened
    overwritten: tuple[str, ...]  # the files that a run replaced or removed


def activities_of(calls: Sequence[ToolCall]) -> list[Activity]:
    activities = [_activity_of(call) for call in calls]
    spelling = _longest_spellings({file for each in activities for file in each.files + each.overwritten}).__getitem__
    return [
        Activity(kind, tuple(map(spelling, files)), text, tuple(map(spelling, overwritten)))
        for kind, files, text, overwritten in activities
    ]


def command_of(arguments: dict[str, Any]) -> str:
    for key in _COMMAND_KEYS:
        command = arguments.get(key)
        if command is None:
            continue
        if isinstance(command, str) and isinstance(arguments.get("args"), list):
            command = [command, *arguments["args"]]
        if isinstance(command, str):
            return command
        if isinstance(command, list) and len(command) == 3 and command[1] in ("-c", "-lc"):
            return flatten(command[2])
        if isinstance(command, list):
            return " ".join(map(flatten, command))
    return ""


def is_document(activity: Activity) -> bool:
    return any(file.endswith((".md", ".rst", ".txt")) for file in activity.files)


def _normal_paths(paths: list[str]) -> tuple[str, ...]:
    return tuple([path.strip().replace("\\", "/").removeprefix("./") for path in paths[:_MOST_FILES]])


def _activity_of(call: ToolCall) -> Activity:
    kind, text = _kind_by_name(call.tool), flatten(call.input)
    paths = [path for key, path in call.input.items() if key in _PATH_KEYS and isinstance(path, str)]
    command = command_of(call.input)
    if "*** Begin Patch" in text or (kind == "edit" and not paths):
        kind, paths = "edit", PATCHED_FILE.findall(text)
    elif command and kind in ("run", "edit", *READS):
        kind, paths = _what_a_command_did(command, "edit" if kind == "edit" else "run", paths)
    elif kind in READS and _sends_something(call.input):
        kind = "run"
    overwritten = overwritten_files(command) if command and kind == "run" else []
    return Activity(kind, _normal_paths(paths), text, _normal_paths(overwritten))


def _what_a_command_did(command: str, otherwise: Kind, paths: list[str]) -> tuple[Kind, list[str]]:
    start = command[:_COMMAND_CHARS].partition("\n")[0]
    if programs := [program for program in reading_programs(command) if program != "cd"]:
        if programs[0] in VIEWERS:
            return "view", paths or FILE.findall(start)
        return "lookup", paths
    if "<<" in start and ("cat " in start or "tee " in start) and (written := overwritten_files(start)):
        return "edit", written  # the text that it wrote is in the command
    return otherwise, paths


def _sends_something(arguments: dict[str, Any]) -> bool:
    return any(
        str(value).upper() != "GET" if str(key).lower().endswith("method") else key in _SENDING_KEYS
        for key, value in arguments.items()
    )


@lru_cache(maxsize=1024)
def _kind_by_name(tool: str) -> Kind:
    name = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", tool[-200:].rpartition("__")[2])).lower()
    for kind, pattern in _KINDS_BY_NAME.items():
        if re.search(pattern, name):
            return kind
    return "run"


def _longest_spellings(paths: set[str]) -> dict[str, str]:
    """`b/c.py` stands for `/a/b/c.py`, unless another path ends in the same way."""
    longest: dict[str, str] = {}
    shared: set[str] = set()
    for path in sorted(paths, key=lambda path: (-len(path), path)):
        if path in longest:
            continue
        longest[path] = path
        parts = path.rsplit("/", 8)
        for count in range(1, len(parts)):
            ending = "/".join(parts[-count:])
            if longest.setdefault(ending, path) != path:
                shared.add(ending)
    return {path: path if path in shared else longest[path] for path in paths}
