"""What the page says about one call: its outcome, the reason in words, and its texts."""

from __future__ import annotations

from typing import Any

from ...core.edits import Edit
from ...core.model import ToolCall
from ...core.notes import read_note
from ...core.result import Decision
from .reasons import REASONS
from .texts import argument_pieces, cut_into_pieces


def describe_call(call: ToolCall, decision: Decision, edit: Edit | None, archived: bool) -> dict[str, Any]:
    """A call as the page's scripts read it."""
    earlier = read_note(call.output.text)
    ref = decision.ref
    if not archived:  # a dry run makes references, but saves nothing under them
        ref = earlier.ref if earlier else None

    spans: dict[str | None, list[tuple[int, int]]] = {}
    for span in edit.kept if edit else ():
        spans.setdefault(span.argument, []).append((span.start, span.end))

    arguments = []
    for name, value in call.input.items():
        kept = None if _keeps_argument(edit, name) else spans.get(name, [])
        arguments.append({"name": str(name), "pieces": argument_pieces(value, kept)})
    result_pieces = cut_into_pieces(call.output.text, None if edit is None else spans.get(None, []))

    return {
        "id": call.id,
        "toolUseId": call.tool_use_id,
        "tool": call.tool,
        "outcome": _outcome(call, edit, result_pieces),
        "reason": REASONS[decision.reason],
        "answers": None if call.held else {"call": decision.keep_call, "result": decision.keep_result},
        "shortenedEarlier": earlier is not None,
        "ref": ref,
        "arguments": arguments,
        "result": {"name": "error" if call.is_error else "result", "pieces": result_pieces},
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
