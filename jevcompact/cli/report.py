"""One self-contained page that shows what a compaction kept."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from ..budget.drafts import RESULT, sections
from ..core.edits import Edit
from ..core.model import Output, ToolCall
from ..core.notes import GAP, detach
from ..core.result import JSON_VERSION
from ..core.text import clip, flatten, to_json
from ..core.tokens import IMAGE_TOKENS, entry_tokens
from ..pipeline import Compaction, Outcome

_GAPS = re.compile(rf"\n?^{GAP}\n?|{GAP}$\n?", re.MULTILINE)


def asset(name: str) -> bytes:
    import pkgutil  # which reads from a zip too

    return pkgutil.get_data(__package__, f"assets/{name}") or b""


def render(name: str, compaction: Compaction, outcome: Outcome, archive: str | None = None) -> bytes:
    calls = [
        {**vars(decision), **_call(call, outcome.edits.get(call.id), compaction)}
        for call, decision in zip(compaction.calls, outcome.result.decisions)
    ]
    data = {
        "version": JSON_VERSION,
        "name": os.path.basename(name),
        "stats": asdict(outcome.result.stats),
        "calls": calls,
        "blocks": list(_blocks(compaction, calls)),
    }
    # With no "<" in it, no text can close the script element that holds the data.
    parts = {
        b"/*CSS*/": asset("report.css"),
        b"/*JS*/": asset("report.js"),
        b"/*DATA*/": json.dumps(data).replace("<", "\\u003c").encode(),
    }
    page = asset("report.html")
    for marker, part in parts.items():
        page = page.replace(marker, part)
    return page


def _call(call: ToolCall, edit: Edit | None, compaction: Compaction) -> dict[str, Any]:
    count = compaction.count
    before = count(call.use.input_json) + count(call.output.text) + IMAGE_TOKENS * call.output.images
    kept_input = call.input if edit is None or edit.input is None else edit.input
    after = before if edit is None else 0 if edit.drop else count(to_json(kept_input)) + count(edit.text)
    left = {}  # of each text that is no longer whole
    if edit is not None:
        removed = [key for key in call.input if edit.drop or key not in kept_input]
        excerpts = sections(*detach(Output(0, "", edit.text)))
        left = {**dict.fromkeys([*removed, RESULT], ""), **{source.label: source.text for source in excerpts}}
    texts = [*((key, flatten(value)) for key, value in call.input.items()), (RESULT, call.output.text)]
    return {
        "summary": clip(" ".join(flatten(list(call.input.values())[:2])[:400].split()), 160),
        "before": before,
        "after": after,
        "sent": None if edit is None else edit.text,
        "sections": [_section(str(key), text, left.get(key)) for key, text in texts],
    }


def _section(label: str, text: str, kept_text: str | None) -> dict[str, Any]:
    """A text as stretches that were lost and kept in turn. None stands for a text that stayed whole."""
    if kept_text in (None, text):
        return {"label": label, "stretches": ["", text]}
    stretches, position = [], 0
    for run in filter(None, _GAPS.split(kept_text or "")):
        if (start := text.find(run, position)) >= 0:
            stretches += [text[position:start], run]
            position = start + len(run)
    return {"label": label, "stretches": [*stretches, text[position:]]}


def _blocks(compaction: Compaction, calls: list[dict[str, Any]]) -> Iterator[list[int]]:
    """The strip, in order: [tokens, the call's position or -1 for what was said]."""
    position_of = {id(call.use): at for at, call in enumerate(compaction.calls)}
    said = 0
    for entry in compaction.entries:
        said += entry_tokens(replace(entry, uses=(), outputs=()), compaction.count)
        for at in (position_of[id(use)] for use in entry.uses if id(use) in position_of):
            if said:
                yield [said, -1]
            yield [calls[at]["before"], at]
            said = 0
    if said:
        yield [said, -1]
