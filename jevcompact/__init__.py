"""Shrink long AI-agent transcripts by removing stale tool output, never by summarising. MIT licence."""

from .api import apply_decisions, collect_tool_calls, compact, compact_messages, compact_to_budget, fit_state
from .core.errors import (
    HistoryTooLarge,
    InputError,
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
from .core.model import Message, ToolCall, ToolResult, ToolUse
from .core.options import CompactOptions
from .core.result import CompactResult, Decision, Stats, reduction_ratio
from .jev.asking import JevAsker
from .jev.client import JevClient
from .jev.estimate import estimate_tokens
from .jev.questions import batch_calls
from .jev.scripted import ScriptedAsker
from .jev.wire import build_jev_request, parse_jev_response
from .threshold import decide_call

__version__ = "0.1.0"

__all__ = [
    "CompactOptions",
    "CompactResult",
    "Decision",
    "HistoryTooLarge",
    "InputError",
    "InvalidOption",
    "InvalidTranscript",
    "JevAsker",
    "JevAuthError",
    "JevClient",
    "JevCompactError",
    "JevCreditError",
    "JevError",
    "JevFirewallError",
    "JevResponseError",
    "JevTooLongError",
    "JevUnavailableError",
    "LimitExceeded",
    "Message",
    "ScriptedAsker",
    "Stats",
    "ToolCall",
    "ToolResult",
    "ToolUse",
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
    "reduction_ratio",
]
