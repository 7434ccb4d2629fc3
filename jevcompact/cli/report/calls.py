"""What the page says about one call: its outcome, the reason in words, and its texts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...archive.store import read_intact
from ...core.edits import Edit
from ...core.model import ToolCall
from ...core.result import Decision
from .reasons import REASONS
from .texts import argument_text, cut_into_pieces, source

_JSON_CHARS = 500  # of the arguments, which are also searched as JSON has them


def describe_call(
    call: ToolCall, label: str, decision: Decision, edit: Edit | None, archive: Mapping[str, str]
) -> dict[str, Any]:
    """A call as the page's scripts read it."""
    sources = []
    for name, value in call.input.items():
        text = argument_text(value)
        sources.append(source(str(name), [text] if _keeps_argument(edit, name) else ["", text], is_argument=True))
    result_pieces = [call.output.text]
    if edit is not None:
        kept = [(span.start, span.end) for span in edit.kept if span.argument is None]
        result_pieces = cut_into_pieces(call.output.text, kept)
    sources.append(source("error" if call.is_error else "result", result_pieces))

    is_saved = decision.ref and read_intact(archive, decision.ref) is not None  # a dry run saves nothing
    return {
        "id": call.id,
        "tool": call.tool,
        "label": label,
        "outcome": _outcome(call, edit, result_pieces),
        "reason": REASONS[decision.reason],
        "answers": None if call.held else {"call": decision.keep_call, "result": decision.keep_result},
        "ref": decision.ref if is_saved else None,
        "names": [call.id, call.tool_use_id, call.tool, decision.ref or "", label, call.use.input_json[:_JSON_CHARS]],
        "sources": sources,
        "images": call.output.images,
        "newResult": None if edit is None or edit.drop else edit.text,
    }


def _keeps_argument(edit: Edit | None, name: str) -> bool:
    if edit is None:
        return True
    return not edit.drop and (edit.input is None or name in edit.input)


def _outcome(call: ToolCall, edit: Edit | None, result_pieces: list[str]) -> str:
    """A key of `OUTCOMES` in report.base.js."""
    if edit is None:
        return "whole"
    if edit.drop:
        return "dropped"
    had_result = bool(call.output.text.strip() or call.output.images)
    keeps_text = any(piece.strip() for piece in result_pieces[::2])
    return "emptied" if had_result and not keeps_text else "shortened"
