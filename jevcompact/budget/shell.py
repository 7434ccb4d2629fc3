"""Whether a shell command provably only reads, and which files it plainly overwrites."""

from __future__ import annotations

import re

VIEWERS = frozenset({"cat", "head", "nl", "sed", "tail", "view"})
FILE = re.compile(r"(?<![\w./-])[\w./-]*\w\.[A-Za-z]\w{0,5}(?![\w./-])")

_GIT_READERS = "blame|diff|grep|log|ls-files|rev-parse|show|status"
# For each program that can be harmless, the arguments with which it is not.
_READERS = {
    **dict.fromkeys(["cat", "cd", "cut", "diff", "du", "echo", "grep", "head", "jq", "ls", "nl", "printf"], "(?!)"),
    **dict.fromkeys(["pwd", "stat", "tail", "tr", "true", "view", "wc", "which"], "(?!)"),
    "find": r"\s['\"]?-(?:delete|exec|ok|fp|fls)",
    "rg": r"--pre\b",
    "sort": r"\s['\"]?-[a-z-]*o",
    "tree": r"\s['\"]?-[a-z]*o",
    "sed": r"^(?!\s+-n\s+['\"]?(?:[0-9,$]+p;? ?)+['\"]?(?:\s+[^\s-]\S*)*\s*$)",  # all but printing a range of lines
    "git": rf"^(?!\s+(?:-C \S+\s+|--no-pager\s+)*(?:{_GIT_READERS})\b)|\s-(?:-out|O)",
}
_QUOTED = re.compile(r"""'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.""", re.DOTALL)
_SILENCED = re.compile(r"[12&]?> ?/dev/null(?!\S*\w)|2>&1")
_SIMPLE_COMMAND = re.compile(r"[^;&|\n]+")
_OVERWRITING = re.compile(
    r"""[ '"]> ?['"]?(?P<target>[\w./-]+)"""
    r"|\b(?:rm|mv|tee(?! -a)|git (?:restore|checkout)|(?:sed|perl)(?: -\w+)* -\w*i\S*) (?P<all>(?:'[^']*'|[^;&|\n<'])*)"
    r"|\bcp (?:[^\s;&|]+ )+(?P<last>[\w./-]+)"
)
_LONGEST_COMMAND = 2000


def reading_programs(command: str) -> list[str]:
    """The programs that a command runs, if all of them only read. Anything that is not understood gives none."""
    if command.lstrip().partition(" ")[0] not in _READERS:
        return []
    if len(command) > _LONGEST_COMMAND or re.search(r"\$\(|`|\s#", command):  # a comment can hold a lone quote
        return []
    command = _SILENCED.sub("", command)
    unquoted = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), command)
    if re.search("""[>('"]|<<""", unquoted):
        return []
    programs = []
    for simple in _SIMPLE_COMMAND.finditer(unquoted):
        program, _, arguments = command[simple.start() : simple.end()].strip().partition(" ")
        if not program:
            continue
        if program not in _READERS or re.search(_READERS[program], f" {arguments}"):
            return []
        programs.append(program)
    return programs


def overwritten_files(command: str) -> list[str]:
    """The files that a command replaces or removes by name. What a script does is not seen."""
    before, mark, rest = command[:_LONGEST_COMMAND].partition("<<")
    commands = before + mark + rest.partition("\n")[0]  # without the text of a here-document
    return [file for match in _OVERWRITING.finditer(commands) for file in FILE.findall(match[match.lastgroup or 0])]
