"""The lines that tell the user what a compaction did."""

from __future__ import annotations

from collections.abc import Mapping

from .fates import FATES
from .terminal import say


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def summarise(counts: Mapping[str, int], fates: Mapping[str, int], seconds: float) -> None:
    """`counts` has the fields of `Stats`, of one compaction or added up over many. `fates` counts the calls."""
    before, after = counts["tokens_before"], counts["tokens_after"]
    saved = min(1 - after / before, 0.99) if before else 0  # something always remains, so it must not round to 100%
    took = f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    asked = f"{counted(counts['requests'], 'request')} to Jev" if counts["requests"] else "nothing sent"
    say(f"About {before:,} -> {after:,} tokens ({saved:.0%} less) in {took}; {asked}.")

    if counts["calls"]:
        parts = [f"{fates[fate]:,} {words}" for fate, words in FATES.items() if fates.get(fate)]
        say(f"{counted(counts['calls'], 'tool call')}: {', '.join(parts)}.")
    else:
        say("No tool calls with results were found.")
    if counts["thinking_removed"]:
        say(f"Removed {counted(counts['thinking_removed'], 'thinking block')}.")
    if counts["images_removed"]:
        say(f"Removed {counted(counts['images_removed'], 'image')}.")
