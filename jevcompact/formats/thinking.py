"""What happens to a model's thinking when something before it is edited.

Providers want opposite things. Newer Claude models sign each thinking block over all that precedes it, and refuse the
block after an edit, so it must be dropped. Older Claude models and other makers' models check no such thing, but may
refuse a conversation whose thinking is missing, so it must be kept.

"auto" finds out which of the two wrote the newest thinking. If nothing shows that, it satisfies both as far as it can:
it drops the thinking that follows an edit, and keeps the call whose thinking opens the current round.
"""

from __future__ import annotations

import binascii
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from ..core.model import Entry
from .base import Format, Thinking
from .records import get, get_text
from .turns import forbid_dropping

# The first version in each of Claude's families that binds thinking to what precedes it.
_BINDS_FROM = {"opus": (5, 5), "sonnet": (5, 5), "haiku": (5, 5), "fable": (5, 1), "mythos": (5, 1)}
_CLAUDE_VERSION = r"claude-(?:[a-z]+-)?([3-9]|\d\d)(?!\d)(?:[-.](\d\d?)(?!\d))?"
_OTHER_MAKERS = r"deepseek|kimi|moonshot|glm|minimax|qwen|gpt|gemini|gemma|grok|mistral|magistral|llama|mimo"
_UUID_OR_DIGEST = r"[0-9a-fA-F-]{32,64}"  # what servers that imitate Anthropic's sign with
_SIGNATURE_HEADER_CHARS = 240


class BindsThinking(Format):
    """A format that can carry Claude's thinking. Its `read` sets `bound_thinking` on the entries that do."""

    @abstractmethod
    def thinking_wanted(self, item: Any) -> Thinking:
        """What the model that wrote this reply wants, or "auto" if the reply does not show."""

    @abstractmethod
    def without_thinking(self, item: Any, original: Any = None) -> Any:
        """The item without the thinking that an edit invalidates, or `REMOVED` if nothing else is left.

        Up to the first edited item, `original` is given, and thinking before the edit stays if something follows it.
        """

    def ends_in_thinking_without_calls(self, item: Any) -> bool:
        """Whether dropping the item's calls would leave a reply that ends in thinking."""
        return False


def thinking_for_request(body: Any) -> Thinking:
    """What a request body shows about the model that it is for, or "auto" if nothing."""
    binding = get(get(body, "thinking"), "block_binding")
    if get(binding, "prefix_mismatch_behavior") == "drop_block":
        return "keep"  # the server itself drops what is stale
    return thinking_for_model(get_text(body, "model") or get_text(body, "modelId"))


def thinking_for_model(model: str) -> Thinking:
    """What the model of this name wants, or "auto" if we do not know the name."""
    model = model.lower()
    version = re.search(_CLAUDE_VERSION, model)
    for family, first_that_binds in _BINDS_FROM.items():
        if version and family in model:
            return "drop" if (int(version[1]), int(version[2] or 0)) >= first_that_binds else "keep"
    if "claude" not in model and re.search(_OTHER_MAKERS, model):
        return "keep"
    return "auto"


def thinking_for_reply(model: str, signatures: Sequence[Any]) -> Thinking:
    """What a reply shows: the model's name if it has one, and the signature of each of its thinking blocks."""
    wanted = thinking_for_model(model)
    if wanted != "auto" or not signatures:
        return wanted
    signature = signatures[-1]
    if not any(signatures):
        return "keep"  # Claude always signs
    if not isinstance(signature, str):
        return "auto"
    if re.fullmatch(_UUID_OR_DIGEST, signature):
        return "keep"
    return thinking_for_model(_model_in(signature))


def _model_in(signature: str) -> str:
    """Claude's signatures are base64. Many open with the model's name, after a byte that gives its length."""
    try:
        header = binascii.a2b_base64(signature[:_SIGNATURE_HEADER_CHARS])
    except ValueError:
        return ""
    start = header.find(b"claude-")
    return header[start : start + header[start - 1]].decode("ascii", "replace") if start > 0 else ""


def settle_thinking(format: BindsThinking, items: Sequence[Any], entries: Sequence[Entry], asked: Thinking) -> bool:
    """Keep the calls that thinking depends on, and return whether thinking after an edit is to be dropped."""
    if not any(entry.bound_thinking for entry in entries):
        return False
    wanted = _wanted_by_newest_reply(format, items, entries) if asked == "auto" else asked
    if wanted != "drop":
        _keep_open_round(entries, is_sure=wanted == "keep")
    if wanted == "keep":
        for item, previous, entry in zip(items, [Entry(), *entries], entries):
            # The API joins neighbours from one side, so thinking in the item before counts too.
            if entry.uses and (previous.bound_thinking or format.ends_in_thinking_without_calls(item)):
                forbid_dropping(entry.uses)
    return wanted != "keep"


def _wanted_by_newest_reply(format: BindsThinking, items: Sequence[Any], entries: Sequence[Entry]) -> Thinking:
    for item, entry in zip(reversed(items), reversed(entries)):
        if entry.role == "assistant":
            wanted = format.thinking_wanted(item)
            if wanted != "auto" or entry.bound_thinking:
                return wanted
    return "auto"


def _keep_open_round(entries: Sequence[Entry], is_sure: bool) -> None:
    """Older models think only at the start of a round of calls, and want that thinking back until the next prompt."""
    prompts = [index for index, entry in enumerate(entries) if entry.role == "user" and not entry.outputs]
    open_round = entries[max(prompts, default=0) :]
    opener = next((entry for entry in open_round if entry.role == "assistant"), Entry())
    if not opener.bound_thinking:
        return
    opener.is_needed_later = is_sure
    if not opener.text.strip():
        forbid_dropping(opener.uses)
    for entry in open_round:
        if entry.text:
            forbid_dropping(entry.outputs)  # or the text beside them would become a prompt


def valid_parts(parts: Sequence[Any], original: Sequence[Any], is_thinking: Callable[[Any], bool]) -> list[Any]:
    """`parts` without the thinking that follows their first difference from `original`, or that they end in."""
    unchanged = 0
    for part, original_part in zip(parts, original):
        if part is not original_part:
            break
        unchanged += 1
    valid = [part for at, part in enumerate(parts) if at < unchanged or not is_thinking(part)]
    while valid and is_thinking(valid[-1]):
        valid.pop()
    return valid


def ends_in_thinking(parts: Sequence[Any], is_thinking: Callable[[Any], bool]) -> bool:
    """Whether these parts end in thinking and hold something else too. Thinking alone goes with its calls."""
    return bool(parts) and is_thinking(parts[-1]) and not all(map(is_thinking, parts))
