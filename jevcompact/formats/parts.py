"""The common ground of formats whose message is a list of parts: text, thinking, calls and results, side by side."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ..core.edits import Edit, Patch
from ..core.errors import InvalidTranscript
from ..core.model import Entry, Output, Use
from .base import REMOVED, Format
from .content import ROLES, parts_of, signature_of
from .records import get, get_list, get_text, need, updated
from .thinking import judge_thinking, valid_parts

# "thinking" may be Claude's, which an edit invalidates. "reasoning" is another maker's, and stays with its reply.
Kind = Literal["text", "use", "result", "thinking", "reasoning", "other"]


class PartsFormat(Format):
    """A subclass tells the kinds of part apart, and reads and patches one part at a time.

    Its errors name a field from the part on; `read` adds which part that is.
    """

    parts_key = "content"
    text_key = "text"
    role_key = "role"
    roles: Mapping[str, str] = ROLES  # the format's name for each role, and the rules'

    @abstractmethod
    def kind(self, part: Any) -> Kind:
        """What the part is. A bare string is text."""

    @abstractmethod
    def read_use(self, slot: int, part: Any) -> Use:
        """The call in a part."""

    @abstractmethod
    def read_result(self, entry: Entry, slot: int, part: Any) -> Output:
        """The result in a part. What it holds beside text and images is counted towards `entry`."""

    @abstractmethod
    def weigh(self, entry: Entry, part: Any) -> None:
        """Count a part that is no text, call or result towards the entry's tokens."""

    @abstractmethod
    def patch_use(self, part: Any, edit: Edit) -> Any:
        """The call without the arguments that the edit removes."""

    @abstractmethod
    def patch_result(self, part: Any, edit: Edit) -> Any:
        """The result with the edit's text in place of its text and images."""

    def role(self, item: Any) -> str:
        """The message's role as the rules name it."""
        role = need(item, self.role_key, str)
        if role not in self.roles:
            raise InvalidTranscript(f"{self.role_key} must be one of {', '.join(self.roles)}, not {role[:40]!r}")
        return self.roles[role]

    def signature(self, part: Any) -> Any:
        """What a thinking part is signed with."""
        return signature_of(part)

    def writer(self, item: Any, part: Any) -> str:
        """The name of the model that wrote a thinking part, if the message tells."""
        return get_text(item, "model") or get_text(item, "model_name")

    def parts(self, item: Any) -> Sequence[Any]:
        """The message's parts, checked to be records or strings."""
        parts = get(item, self.parts_key)
        if parts is None:
            raise InvalidTranscript(f"{self.parts_key} is missing")
        return parts_of(parts, self.parts_key)

    def read(self, item: Any) -> Entry:
        texts: list[str] = []
        uses: list[Use] = []
        outputs: list[Output] = []
        entry = Entry(self.role(item), "", uses, outputs)
        for slot, part in enumerate(self.parts(item)):
            kind = self.kind(part)
            try:
                if kind == "use":
                    uses.append(self.read_use(slot, part))
                elif kind == "result":
                    outputs.append(self.read_result(entry, slot, part))
                elif kind == "text":
                    texts.append(self._text(part))
                else:
                    self.weigh(entry, part)
                    if kind == "thinking":
                        judge_thinking(entry, self.writer(item, part), self.signature(part))
            except InvalidTranscript as error:
                raise type(error)(f"{self.parts_key}[{slot}].{error.cause}") from None
        entry.text = "\n".join(texts)
        return entry

    def patch(self, item: Any, patch: Patch) -> Any:
        parts = []
        for slot, part in enumerate(self.parts(item)):
            edit = patch.uses.get(slot) or patch.outputs.get(slot)
            if edit is None:
                parts.append(part)
            elif not edit.drop:
                parts.append(self.patch_use(part, edit) if slot in patch.uses else self.patch_result(part, edit))
        if not any(map(self._is_worth_sending, parts)):
            return REMOVED
        return updated(item, **{self.parts_key: parts})

    def without_thinking(self, item: Any, original: Any = None) -> Any:
        parts = self.parts(item)
        valid = valid_parts(parts, get_list(original, self.parts_key), self._is_thinking)
        if len(valid) == len(parts):
            return item
        return updated(item, **{self.parts_key: valid}) if valid else REMOVED

    def _text(self, part: Any) -> str:
        text: str = part if isinstance(part, str) else need(part, self.text_key, str)
        return text

    def _is_thinking(self, part: Any) -> bool:
        return self.kind(part) == "thinking"

    def _is_worth_sending(self, part: Any) -> bool:
        kind = self.kind(part)
        return bool(self._text(part).strip()) if kind == "text" else kind not in ("thinking", "reasoning")
