"""Frameworks store a prompt even if the model refuses it as too long. It must not block all the later ones."""

from __future__ import annotations

from typing import Any

from ..archive.archiver import Archiver
from ..archive.entries import talk_entry
from ..archive.store import Archive
from ..core.edits import Edit
from ..core.tokens import context_tokens
from ..formats.transcript import Transcript

_SHOWN_CHARS = 1000  # of the start, and of the end
_GAP = "\n(This message is too long to show. The recall tool has all {chars} characters under ref={ref})\n"


def without_giant_prompts(messages: list[Any], format: str, token_limit: int, archive: Archive) -> list[Any]:
    """Archive each text prompt that is over the limit by itself, if another follows it with no reply between."""
    transcript, messages = Transcript(messages, format), list(messages)
    entries = transcript.entries
    for index, (entry, following) in enumerate(zip(entries, entries[1:])):
        if not entry.role == following.role == "user" or entry.outputs or entry.other_parts:
            continue
        if len(entry.text) > 4 * _SHOWN_CHARS and context_tokens(entry.text) > token_limit:
            archiver = Archiver(archive)
            ref = archiver.reserve(talk_entry(entry.text, []))
            archiver.save([Edit("", list_ref=ref)])
            text = entry.text[:_SHOWN_CHARS] + _GAP.format(chars=len(entry.text), ref=ref) + entry.text[-_SHOWN_CHARS:]
            messages[index] = transcript.format.user_message(text, like=messages[index])
    return messages
