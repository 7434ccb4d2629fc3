"""Each old call on its way to an edit: the least that it keeps, and the texts that it may quote from."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any

from ..core.edits import Edit
from ..core.model import ToolCall
from ..core.notes import EXCERPT, GAP, NOTHING, START, WHOLE, Note, detach
from ..core.text import flatten, to_json
from .activity import EDIT, PAGE, PATCHED_FILE, REPLACED_KEYS, REPORT, VIEW, Activity
from .passages import Source

CALL_CHARS = 100  # a call's id, name and envelope
IMAGE_CHARS = 5000
LONG_ARGUMENT = 500
SHORT_RESULT, SHORT_ERROR = 150, 500
PASSAGE, PROSE_PASSAGE = 52, 150

RESULT = "result"
_LABEL = re.compile(rf"^{GAP} ([\w.-]{{1,24}}):\n", re.MULTILINE)
_SEARCH_BLOCK = re.compile(r"^[<-]{7} SEARCH\s.*?(?:^=======|\Z)", re.MULTILINE | re.DOTALL)
_LOCATORS = ("command", "cmd", "file_path", "path", "pattern", "url", "query", "code", "script", "sql", "input")


def call_size(call: ToolCall) -> int:
    """A call's share of the budget."""
    return CALL_CHARS + len(call.use.input_json) + len(call.output.text) + IMAGE_CHARS * call.output.images


class Draft:
    def __init__(self, call: ToolCall, activity: Activity, age: int) -> None:
        self.call, self.activity, self.age = call, activity, age  # age: how many calls are newer
        self.size = call_size(call)
        self.note, body = detach(call.output)
        if self.note.left == START:
            body += GAP  # the threshold rule cut it in the middle of a line
        self.sources = sections(self.note, body)
        self.result = self.sources[-1]
        self.input, self.input_chars = call.input, len(call.use.input_json)
        short = SHORT_ERROR if call.is_error else SHORT_RESULT
        self.is_short = len(self.result.text) <= short and self.note.left == WHOLE
        self.whole = False  # it stays as it is
        self.keeps_result = self.is_short
        self.weight = 1.0  # Jev's opinion
        if self.input_chars > LONG_ARGUMENT and call.may_remove_arguments:
            self._remove_long_arguments()

    @property
    def original_size(self) -> int:
        """About the size before any compaction, and the same after each."""
        arguments = self.input_chars + self.note.argument_chars
        return CALL_CHARS + arguments + self.note.chars + IMAGE_CHARS * self.note.images

    @property
    def work_list(self) -> Source:
        """For a subagent's call its report, and for a plan's the plan."""
        return next((source for source in self.sources if source.label == "plan"), self.result)

    def keep_work_list(self) -> None:
        if self.work_list is not self.result:
            self.whole = True
        self.keeps_result = True
        for passage in self.result.passages:
            passage.kept = True

    def holds_file(self, source: Source) -> bool:
        return self.activity.kind == (VIEW if source is self.result else EDIT)

    def holds_prose(self, source: Source) -> bool:
        return source is self.result and self.activity.kind in (PAGE, REPORT)

    def cut(self, replaced: Collection[str], least_passage: int) -> None:
        """Make the passages. `replaced` holds the lines that later edits took out of this call's files."""
        for source in self.sources:
            if source is self.result and self.is_short:
                continue
            files = [] if source is self.result else [match.start() for match in PATCHED_FILE.finditer(source.text)]
            first = re.search(r"^.*\S", source.text, re.MULTILINE) if source.label in _LOCATORS and not files else None
            size = max(PROSE_PASSAGE if self.holds_prose(source) else PASSAGE, least_passage)
            source.cut({first.start()} if first else set(files), replaced, bool(files), size)
        self.reset()

    def reset(self) -> None:
        """Keep only what makes the call recognisable."""
        self.whole, self.keeps_result = False, self.is_short
        for source in self.sources:
            for passage in source.passages:
                passage.kept = False
            for passage in source.required:
                passage.kept = True

    def edit(self) -> Edit | None:
        """The edit that leaves the kept passages, or None if the call is no larger as it is."""
        if self.whole:
            return None
        if self.keeps_result or self.result.is_whole():
            result, left = self.result.text, self.note.left
        else:
            result = self.result.excerpt()
            left = EXCERPT if result else NOTHING
        parts = [f"{GAP} {s.label}:\n{text}" for s in self.sources[:-1] if (text := s.excerpt())]
        if result:
            parts.append(f"{GAP} {RESULT}:\n{result}" if parts else result)
        text = self.note._replace(left=left).attach("\n".join(parts))
        edit = Edit(text, None if self.input is self.call.input else self.input)
        return edit if self.size_with(edit) < self.size else None

    def size_with(self, edit: Edit | None) -> int:
        return self.size if edit is None else 0 if edit.drop else CALL_CHARS + self.input_chars + len(edit.text)

    def _remove_long_arguments(self) -> None:
        texts = {key: flatten(value) for key, value in self.input.items() if _can_be_named(key)}
        long = {key: text for key, text in texts.items() if len(text) > LONG_ARGUMENT}
        if not long:
            return
        quotable = [Source(key, _without_replaced(self.input[key])) for key in long if key not in REPLACED_KEYS]
        self.sources[:0] = quotable
        self.input = {key: value for key, value in self.input.items() if key not in long}
        self.input_chars = len(to_json(self.input))
        self.note = self.note._replace(
            arguments=", ".join(filter(None, [self.note.arguments, *long])),
            argument_chars=self.note.argument_chars + sum(map(len, long.values())),
        )


def _can_be_named(key: object) -> bool:
    """Whether a note and a label can hold an argument's name."""
    return isinstance(key, str) and key != RESULT and _LABEL.fullmatch(f"{GAP} {key}:\n") is not None


def sections(note: Note, body: str) -> list[Source]:
    """The sources in the text beside a note. The result's is the last."""
    unlabelled, *rest = _LABEL.split(body) if note.arguments else [body]
    sources = [Source(label, text.removesuffix("\n")) for label, text in zip(rest[::2], rest[1::2])]
    if unlabelled or not sources:
        return [Source(RESULT, body)]
    return sources if sources[-1].label == RESULT else [*sources, Source(RESULT, "")]


def _without_replaced(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(GAP if key in REPLACED_KEYS else _without_replaced(item) for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_without_replaced, value))
    return _SEARCH_BLOCK.sub(GAP, flatten(value))
