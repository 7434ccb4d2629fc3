"""Finding what earlier compactions of a session saved, and writing saved images as files."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..archive import entries
from ..archive.folder import FolderArchive
from ..archive.store import reachable
from ..core.lists import references
from ..pipeline import Compaction
from . import files
from .clients import session_archives
from .notice import archive_in, is_notice
from .terminal import warn


def earlier_originals(compaction: Compaction, log: Path) -> dict[str, str]:
    """The entries that the session's notes and lists lead to, so that its copy depends on no other folder."""
    wanted = {ref for call in compaction.calls for ref in references(call.output.text)}
    originals: dict[str, str] = {}
    for folder in _places_to_look(compaction, log):
        if not wanted:
            break
        found = dict(reachable(FolderArchive(folder), wanted))
        originals.update(found)
        wanted.update(*map(entries.listed_refs, found.values()))
        wanted.difference_update(originals)
    return originals


def write_images(originals: Mapping[str, str], folder: Path) -> list[Path]:
    """Write each image among the entries to a file such as `REF.png`."""
    paths = []
    for ref, entry in originals.items():
        saved = entries.parse(entry)
        if saved is None or saved.kind != entries.IMAGE or not (image := entries.image_in(saved)).data:
            continue
        try:
            # Some sources leave out the padding, and spare padding is ignored.
            data = base64.b64decode(f"{image.data!s}==")
        except ValueError:
            warn(f"the image {ref} is not in base64, so it gets no file")
            continue
        subtype = re.match("image/([a-z0-9]{1,10})", image.media_type.lower())
        paths.append(folder / f"{ref}.{subtype[1] if subtype else 'image'}")
        files.write(str(paths[-1]), data)
    return paths


def _places_to_look(compaction: Compaction, log: Path) -> Iterator[Path]:
    yield log.with_suffix("") / "jevcompact"  # also if the log and its folder have been moved
    for entry in compaction.entries:
        for text in (entry.text, entry.aside):
            if is_notice(text):
                yield archive_in(text)
    yield from session_archives()  # a fork's originals are in its parent's folder
