"""The recall tool in Claude Code: what the model is told of it, and the answer to a call."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..archive.reading import RECALL_TOOL, recall_with_images
from ..core.errors import ArchiveError
from ..core.lists import references
from ..core.notes import REF
from .folders import session_archive

_REMOVED = "A [jevcompact: ...] note in a tool result says what was removed to save space; the calls it lists did run"
_RECALL = "if you need what was removed, call mcp__jevcompact__recall with its ref rather than guess or run it again"
# The shim prevents this refusal only in the main conversation, and only where the file's text is still there.
_READ_AGAIN = "if Edit or Write says that a file has not been read, Read it again"


def start(request: Mapping[str, Any]) -> dict[str, Any]:
    """The model's standing `sentence`, and the `tool` to register unless archiving is off."""
    if request["options"].get("archive") is False:
        return {"sentence": f"{_REMOVED}; {_READ_AGAIN}."}

    # A fork takes its parent's entries now, while they exist. If that fails, a recall or a compaction will say why.
    refs = [ref for text in request["results"] for ref in references(text)]
    with suppress(ArchiveError):
        session_archive(request["folder"], refs)
    tool = {
        "name": RECALL_TOOL["name"],
        "description": RECALL_TOOL["description"],
        "inputSchema": RECALL_TOOL["input_schema"],
    }
    return {"sentence": f"{_REMOVED}; {_RECALL}, and {_READ_AGAIN}.", "tool": tool}


def answer_recall(request: Mapping[str, Any]) -> dict[str, Any]:
    """The `content` of the tool's result. The call holds the model's arguments among the host's own fields."""
    call = request["call"]
    ref = call.get("ref", "")
    archive = session_archive(request["folder"], re.findall(REF, str(ref).lower()))
    recalled = recall_with_images(archive, ref, call.get("find"), call.get("start"))

    content: list[dict[str, Any]] = [{"type": "text", "text": recalled.text}]
    for image in recalled.images:
        if image.data:  # the text gives the address of any other
            source = {"type": "base64", "media_type": image.media_type, "data": image.data}
            content.append({"type": "image", "source": source})
    return {"content": content}
