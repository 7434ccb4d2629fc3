"""The plain messages that callers build, and the format-neutral view that the rules work on."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Action = Literal["keep", "excerpt", "drop_result", "drop_call"]
Reason = Literal[
    # keep, under both rules
    "pinned",
    "user_text",
    "provider",
    "protected",
    "kept",
    # keep, under the budget rule
    "instructions",
    "task_list",
    "still_current",
    "under_budget",
    "refetched",
    # keep, or excerpt
    "advised",
    "named",
    # excerpt
    "shows_work",
    # drop_result
    "result_dropped",
    # excerpt, or drop_result
    "call_required",
    "lists_dropped",
    # drop_call
    "call_dropped",
    "no_room",
    "repeated",
    "outdated",
]

Thinking = Literal["auto", "drop", "keep"]


@dataclass(frozen=True)
class ToolUse:
    """A call as the assistant made it. `text` and `is_error` are a host's optional mirror of the result."""

    tool_use_id: str
    tool: str
    input: dict[str, Any] = field(default_factory=dict)
    text: str | None = None
    is_error: bool = False


@dataclass(frozen=True)
class ToolResult:
    """What the tool answered."""

    tool_use_id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Message:
    """A message of the plain format. `role` is user, assistant or system."""

    role: str
    text: str = ""
    tool_uses: Sequence[ToolUse] = ()
    tool_results: Sequence[ToolResult] = ()


@dataclass(frozen=True, repr=False)
class Image:
    """An image's `data`, as bytes, base64 or a `data:` URL, or else its `address`, such as a URL or a file's id."""

    media_type: str = ""
    data: bytes | str = ""
    address: str = ""

    @property
    def request_bytes(self) -> int:
        """What it takes in a request, where bytes are sent in base64."""
        if isinstance(self.data, bytes):
            return (len(self.data) + 2) // 3 * 4
        return len(self.data) + len(self.address)


# A format fills in the next three while it reads; after that nothing changes them.


@dataclass(eq=False, repr=False)
class Use:
    """The half of a call that the assistant wrote."""

    slot: Hashable  # where in its item the format finds it again
    id: str
    tool: str
    input: dict[str, Any]
    input_json: str
    mirrored: bool = False  # the use holds a copy of its result
    may_edit: bool = True  # false if the provider allows no change at all to this call
    may_drop: bool = True  # false if the call may be shortened, but must stay
    may_remove_arguments: bool = True  # false if the input is one required string
    signed: bool = False  # it carries a signature that the other calls of its reply rely on
    bond: Hashable = None  # uses that share a bond are dropped together or not at all


@dataclass(eq=False, repr=False)
class Output:
    """The half of a call that the tool wrote. It has the `id` of its use, and the same permissions."""

    slot: Hashable
    id: str
    text: str
    is_error: bool = False
    images: int = 0
    may_edit: bool = True
    may_drop: bool = True
    user_text: bool = False  # the host attached words of the user to it
    tool: str = ""  # the tool's name, where a result has that in place of an id
    image_sources: list[Image] = field(default_factory=list)  # those of its `images` that an archive can save
    holds_text: bool = True  # false if the provider takes only an image here, so the call stays whole or goes


@dataclass(eq=False, repr=False)
class Entry:
    """One item of a transcript: a message, a part of one, or (with no role) something the model never sees."""

    role: str = ""  # user, assistant, system or other; a message that holds results is the user's
    text: str = ""  # what was said, which is never edited
    uses: Sequence[Use] = ()
    outputs: Sequence[Output] = ()
    turn: int = -1  # entries that make up one API message share a turn
    aside: str = ""  # other text in the context, such as thinking: counted, never edited or sent
    opaque_tokens: int = 0  # images and encrypted content
    thinking_blocks: int = 0
    other_parts: int = 0  # parts that are no text, thinking, use or result
    thinking_wanted: Thinking | None = None  # after an edit before it; None if it has no thinking that may be Claude's
    marks_cache: bool = False  # it ends a prefix that the provider is asked to cache
    replaces_history: bool = False  # it holds the provider's own summary of all that precedes it
    is_needed_later: bool = False  # later replies depend on its reasoning, so no summary may replace it
    images: int = 0  # outside its results
    media: list[Image] = field(default_factory=list)  # its images and files, but for its results' images

    @property
    def media_bytes(self) -> int:
        return sum(each.request_bytes for each in self.media)

    @property
    def outlives_calls(self) -> bool:
        """Whether something worth sending is left once its uses and results are gone."""
        return bool(self.other_parts or self.text.strip())


@dataclass(frozen=True, repr=False)
class ToolCall:
    """A use and its result. `held` is the reason why no rule may touch it, or empty."""

    id: str
    call_index: int
    result_index: int
    use: Use
    output: Output
    held: Reason | Literal[""] = ""

    @property
    def tool_use_id(self) -> str:
        return self.use.id

    @property
    def tool(self) -> str:
        return self.use.tool

    @property
    def input(self) -> dict[str, Any]:
        return self.use.input

    @property
    def result_chars(self) -> int:
        return len(self.output.text)

    @property
    def is_error(self) -> bool:
        return self.output.is_error

    @property
    def pinned(self) -> bool:
        return self.held == "pinned"

    @property
    def may_drop(self) -> bool:
        return not self.held and self.use.may_drop and self.output.may_drop

    @property
    def may_remove_arguments(self) -> bool:
        return self.use.may_remove_arguments

    def __repr__(self) -> str:
        return f"<ToolCall {self.id}: {self.tool} {self.use.input_json[:60]}>"
