"""Shrink long AI-agent transcripts by removing stale tool output, never by summarising. MIT licence.

Compactor           keep an agent loop under a token limit; `integrations` does that in a framework
CeilingOutOfReach   what it raises if it cannot
compact_to_budget   shrink a conversation once
advice_prompt       ask the agent's own model which passages it still needs
CompactResult       the new messages, and what became of each call
FolderArchive       keep what is removed on disk; a dict does for memory
recall              get back what was removed
RECALL_TOOL         the same, described for a model
compact_messages    the threshold rule of fast-jev-compaction
JevClient           Jev, which that rule asks
Message             a message of no provider
JevCompactError     the base of all errors
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .api import advice_prompt, collect_tool_calls, compact_to_budget
from .archive.folder import FolderArchive
from .archive.reading import RECALL_TOOL, Recalled, recall, recall_with_images
from .archive.store import Archive
from .core.edits import Edit, Patch, Span
from .core.errors import (
    ArchiveError,
    CeilingOutOfReach,
    HistoryTooLarge,
    InputError,
    InvalidAdvice,
    InvalidOption,
    InvalidTranscript,
    JevAuthError,
    JevCompactError,
    JevCreditError,
    JevError,
    JevFirewallError,
    JevResponseError,
    JevTooLongError,
    JevUnavailableError,
    LimitExceeded,
)
from .core.model import Action, Entry, Image, Message, Output, Reason, ToolCall, ToolResult, ToolUse, Use
from .core.options import CompactOptions
from .core.result import CompactResult, Decision, Stats, reduction_ratio
from .formats.base import REMOVED, Format, Thinking

__version__ = "0.3.0"

if TYPE_CHECKING:
    from .compactor import Advisor, Compactor, Question, Summarizer
    from .jev.asking import JevAsker
    from .jev.client import JevClient
    from .jev.estimate import estimate_tokens
    from .jev.questions import Questions, batch_calls
    from .jev.scripted import ScriptedAsker
    from .jev.state import FittedState
    from .jev.wire import JevRequest, build_jev_request, parse_jev_response
    from .jev_api import apply_decisions, compact, compact_messages, fit_state
    from .threshold import decide_call
else:
    # These are loaded when they are first used, so the rest works in a copy that lacks their files.
    _OPTIONAL_NAMES = {
        ".compactor": ["Advisor", "Compactor", "Question", "Summarizer"],
        ".jev.asking": ["JevAsker"],
        ".jev.client": ["JevClient"],
        ".jev.estimate": ["estimate_tokens"],
        ".jev.questions": ["Questions", "batch_calls"],
        ".jev.scripted": ["ScriptedAsker"],
        ".jev.state": ["FittedState"],
        ".jev.wire": ["JevRequest", "build_jev_request", "parse_jev_response"],
        ".jev_api": ["apply_decisions", "compact", "compact_messages", "fit_state"],
        ".threshold": ["decide_call"],
    }

    def __getattr__(name):
        for module, names in _OPTIONAL_NAMES.items():
            if name in names:
                try:
                    return getattr(import_module(module, __name__), name)
                except ModuleNotFoundError as error:
                    raise AttributeError(f"this copy of {__name__} has no {name}: {error}") from error
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "RECALL_TOOL",
    "REMOVED",
    "Action",
    "Advisor",
    "Archive",
    "ArchiveError",
    "CeilingOutOfReach",
    "CompactOptions",
    "CompactResult",
    "Compactor",
    "Decision",
    "Edit",
    "Entry",
    "FittedState",
    "FolderArchive",
    "Format",
    "HistoryTooLarge",
    "Image",
    "InputError",
    "InvalidAdvice",
    "InvalidOption",
    "InvalidTranscript",
    "JevAsker",
    "JevAuthError",
    "JevClient",
    "JevCompactError",
    "JevCreditError",
    "JevError",
    "JevFirewallError",
    "JevRequest",
    "JevResponseError",
    "JevTooLongError",
    "JevUnavailableError",
    "LimitExceeded",
    "Message",
    "Output",
    "Patch",
    "Question",
    "Questions",
    "Reason",
    "Recalled",
    "ScriptedAsker",
    "Span",
    "Stats",
    "Summarizer",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "ToolUse",
    "Use",
    "advice_prompt",
    "apply_decisions",
    "batch_calls",
    "build_jev_request",
    "collect_tool_calls",
    "compact",
    "compact_messages",
    "compact_to_budget",
    "decide_call",
    "estimate_tokens",
    "fit_state",
    "parse_jev_response",
    "recall",
    "recall_with_images",
    "reduction_ratio",
]
