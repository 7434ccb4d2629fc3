"""What the page says about one call: what became of it, why, and its texts."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ...archive.store import read_intact
from ...core.edits import Edit
from ...core.lists import CallList, split_list
from ...core.model import ToolCall
from ...core.notes import read_note, split_ending
from ...core.result import Decision
from ..fates import fate_of
from .reasons import reason_for
from .texts import argument_text, cut_into_pieces, source

_JSON_CHARS = 500  # of the arguments, which are also searched as JSON has them


def describe_call(
    call: ToolCall, decision: Decision, edit: Edit | None, archive: Mapping[str, str], list_lines: Collection[str]
) -> dict[str, Any]:
    """A call as the page's scripts read it. `list_lines` are those of the list that this run wrote."""
    fate = fate_of(call, edit)
    text, earlier_list = split_list(call.output.text)
    sources = _argument_sources(call, edit)
    kept = [(0, len(text))] if edit is None else [(span.start, span.end) for span in edit.kept]
    sources.append(source("error" if call.is_error else "result", cut_into_pieces(text, kept), "result"))
    if earlier_list:
        pieces = [str(earlier_list)] if edit is None else _list_pieces(earlier_list, list_lines)
        sources.append(source("earlier list", pieces))
    new_text, new_list = split_list(edit.text if edit else "")
    if edit and (line := edit.line or split_ending(new_text)[1]):
        sources.insert(0, source("line that the agent sees", [line]))

    reason = reason_for(decision, fate)
    if new_list:
        reason += " It carries the list of removed calls."
    elif earlier_list and edit:
        reason += " The list of removed calls that it carried is gone from it."
    if (note := read_note(text)) and not has_entry(archive, note.ref):
        reason += " What an earlier compaction removed from it is not in this run's archive."
    return {
        "id": call.id,
        "tool": call.tool,
        "outcome": fate,
        "reason": reason,
        "answers": None if call.held else {"call": decision.keep_call, "result": decision.keep_result},
        "ref": decision.ref if has_entry(archive, decision.ref) else None,
        "names": [call.id, call.tool_use_id, call.tool, decision.ref or "", call.use.input_json[:_JSON_CHARS]],
        "sources": sources,
        "images": call.output.images,
        "imagesStay": edit is None,
        "newResult": None if edit is None or edit.drop else edit.text,
    }


def has_entry(archive: Mapping[str, str], ref: str | None) -> bool:
    """A reference is no proof: a dry run saves nothing, and an earlier compaction may have had another archive."""
    return bool(ref and read_intact(archive, ref))


def _argument_sources(call: ToolCall, edit: Edit | None) -> list[dict[str, Any]]:
    sources = []
    for name, value in call.input.items():
        stays = edit is None or (not edit.drop and (edit.input is None or name in edit.input))
        text = argument_text(value)
        sources.append(source(str(name), [text] if stays else ["", text], "argument"))
    return sources


def _list_pieces(earlier_list: CallList, list_lines: Collection[str]) -> list[str]:
    """A line of an earlier list is kept if the new list has it."""
    text = str(earlier_list)
    kept = []
    start = 0
    for line in text.split("\n"):
        if line in list_lines:
            kept.append((start, start + len(line)))
        start += len(line) + 1
    return cut_into_pieces(text, kept)
