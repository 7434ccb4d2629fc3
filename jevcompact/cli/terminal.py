"""What the commands tell the user: messages, summaries and exit codes."""

from __future__ import annotations

import json
import sys
from enum import IntEnum
from typing import Any

from ..core import errors
from ..core.result import CompactResult
from ..core.text import plural


class Exit(IntEnum):
    OK = 0
    CHECK_FAILED = 1
    USAGE = 2
    BAD_TRANSCRIPT = 3
    FILE = 4
    TOO_LARGE = 5
    OVER_CEILING = 6
    JEV_KEY = 7
    JEV_CREDIT = 8
    JEV_FIREWALL = 9
    JEV_FAILED = 10
    INTERRUPTED = 130


_EXITS = {
    errors.InvalidOption: Exit.USAGE,
    errors.LimitExceeded: Exit.TOO_LARGE,
    errors.HistoryTooLarge: Exit.TOO_LARGE,
    errors.InputError: Exit.BAD_TRANSCRIPT,
    errors.JevAuthError: Exit.JEV_KEY,
    errors.JevCreditError: Exit.JEV_CREDIT,
    errors.JevFirewallError: Exit.JEV_FIREWALL,
}


def exit_code_for(error: errors.JevCompactError) -> Exit:
    return next((code for kind, code in _EXITS.items() if isinstance(error, kind)), Exit.JEV_FAILED)


def printable(text: str) -> str:
    """File names, transcripts and servers must not be able to send the terminal commands."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2), flush=True)


def summarise(result: CompactResult) -> None:
    stats = result.stats
    saved = 1 - stats.tokens_after / stats.tokens_before if stats.tokens_before else 0
    counts = {
        "pinned": stats.pinned,
        "kept whole": stats.kept,
        "excerpted": stats.excerpted,
        "truncated": stats.results_dropped,
        "dropped": stats.calls_dropped,
    }
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    asked = f"{plural(stats.requests, 'request')} to Jev" if stats.requests else "nothing sent"
    tokens = f"{stats.tokens_before:,} -> {stats.tokens_after:,} tokens"
    say(f"About {tokens} ({saved:.0%} less) in {stats.ms:.0f} ms; {asked}.")
    say(f"{plural(stats.calls, 'tool call')}: {outcomes}." if stats.calls else "No tool calls with results were found.")
    for count, noun in ((stats.thinking_removed, "thinking block"), (stats.images_removed, "image")):
        if count:
            say(f"Removed {plural(count, noun)}.")
    if not stats.fits:
        say(f"Still over the token limit: text, pinned and protected content alone take {stats.floor_tokens:,}.")
