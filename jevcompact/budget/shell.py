"""Whether a shell command provably only reads, and which files it plainly shows or overwrites."""

from __future__ import annotations

import re
from dataclasses import dataclass

VIEWERS = frozenset({"cat", "head", "nl", "sed", "tail", "view"})
SEARCHERS = frozenset({"grep", "rg"})

_TAKES_A_SCRIPT = frozenset({"sed", *SEARCHERS})  # or a pattern, before its files
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|[^\s'"])+""")
_PATH = re.compile(r"(?![0-9]+\Z)[\w./~][\w./~@\[\]() -]*")  # which is no number and no option

_GIT_READERS = "blame|diff|grep|log|ls-files|rev-parse|show|status"
_ALWAYS_READERS = frozenset(
    {"cat", "cd", "cut", "diff", "du", "echo", "grep", "head", "jq", "ls", "nl", "printf"}
    | {"pwd", "stat", "tail", "tr", "true", "view", "wc", "which"}
)
# These programs only read, unless their arguments match.
_WRITING_ARGUMENTS = {
    "find": r"\s['\"]?-(?:delete|exec|ok|fp|fls)",
    "rg": r"--pre\b",
    "sort": r"\s['\"]?-[a-z-]*o",
    "tree": r"\s['\"]?-[a-z]*o",
    "sed": r"^(?!\s+-n\s+['\"]?(?:[0-9,$]+p;? ?)+['\"]?(?:\s+[^\s-]\S*)*\s*$)",  # all but "-n 10,20p FILE"
    "git": rf"^(?!\s+(?:-C \S+\s+|--no-pager\s+)*(?:{_GIT_READERS})\b)|\s-(?:-out|O)",
}
_READERS = _ALWAYS_READERS.union(_WRITING_ARGUMENTS)

_QUOTED = re.compile(r"""'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.""", re.DOTALL)  # in quotes, or after a backslash
_SILENCED = re.compile(r"[12&]?> ?/dev/null(?!\S*\w)|2>&1")  # the redirections that write no file
_SIMPLE_COMMAND = re.compile(r"[^;&|\n]+")
_SUBSTITUTION_OR_COMMENT = r"\$\(|`|\s#"  # a comment can hold a lone quote
_NOT_UNDERSTOOD = r"""[>('"]|<<"""  # outside quotes: a redirection, a subshell, a lone quote or a here-document
# The text of a here-document. The rest of the line that opens it is group 2.
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"]?(\w+)['"]?(.*)(?s:.*?)(?:\n[ \t]*\1$|\Z)""", re.MULTILINE)
# Whichever group matches holds the names of the files.
_OVERWRITING = re.compile(
    r"""(?<![=-])> ?['"]?(?!/dev/)(?P<target>[\w./-]+)"""  # "> FILE", or ">> FILE"
    r"|\b(?:rm|mv|tee|git (?:restore|checkout)|(?:sed|perl)(?: -\w+)* -[\w-]*i\S*) "  # these change
    r"""(?P<all>(?:'[^']*'|"[^"]*"|[^;&|\n<>'"])*)"""  # all their arguments
    r"|\bcp (?:[^\s;&|]+ )+(?P<last>[\w./-]+)"  # and cp only its last
)
_LONGEST_COMMAND = 2000


@dataclass(frozen=True)
class Reader:
    """A program that only reads, as a command runs it."""

    program: str
    arguments: str

    def files(self) -> list[str]:
        words = [word for word in _WORD.findall(self.arguments) if not word.startswith("-")]
        return _paths_among(words[1:] if self.program in _TAKES_A_SCRIPT else words)


def readers_in(command: str) -> list[Reader]:
    """The programs that a command runs, if all of them only read. Anything that is not understood gives none."""
    if command.lstrip().partition(" ")[0] not in _READERS:
        return []
    if len(command) > _LONGEST_COMMAND or re.search(_SUBSTITUTION_OR_COMMENT, command):
        return []
    command = _SILENCED.sub("", command)
    unquoted = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), command)  # positions stay as they are
    if re.search(_NOT_UNDERSTOOD, unquoted):
        return []
    readers = []
    for simple in _SIMPLE_COMMAND.finditer(unquoted):
        program, _, arguments = command[simple.start() : simple.end()].strip().partition(" ")
        if not program:
            continue
        if program not in _READERS:
            return []
        if program in _WRITING_ARGUMENTS and re.search(_WRITING_ARGUMENTS[program], f" {arguments}"):
            return []
        readers.append(Reader(program, arguments))
    return readers


def overwritten_files(command: str) -> list[str]:
    """The files that a command writes to or removes by name. What a script does is not seen."""
    if "<<" in command:
        command = _HERE_DOCUMENT.sub(r"\2", command)
    files = []
    for match in _OVERWRITING.finditer(command[:_LONGEST_COMMAND]):
        files += _paths_among(_WORD.findall(match["target"] or match["all"] or match["last"] or ""))
    return files


def _paths_among(words: list[str]) -> list[str]:
    """The words that may name a file. One that does not is harmless, since no other call will share it."""
    unquoted = [word.strip("'\"") for word in words]
    return list(filter(_PATH.fullmatch, unquoted))
