"""Finding the transcripts in folders, and their places in the output folder."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Sequence

from ..core.errors import InvalidOption

# A compressed transcript is taken too, so that the user is told of it.
_TRANSCRIPT_NAME = re.compile(r"(?i)[^.].*\.(json|jsonl|ndjson)(\.(gz|xz|zst|bz2))?")


def find_inputs(names: Sequence[str]) -> list[str]:
    """The files that are named, and the transcripts under the folders that are. Each comes once."""
    by_path: dict[str, str] = {}
    for name in names:
        for each in _transcripts_under(name) if os.path.isdir(name) else [name]:
            by_path.setdefault(os.path.abspath(each), each)
    if not by_path:
        raise FileNotFoundError(errno.ENOENT, "no .json, .jsonl or .ndjson file was found", ", ".join(names))
    return list(by_path.values())


def _transcripts_under(folder: str) -> list[str]:
    """A folder that cannot be listed is among them, and so is reported as a bad input."""
    found: list[str] = []
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [os.path.join(parent, name) for name in names if _TRANSCRIPT_NAME.fullmatch(name)]
    return sorted(found + [error.filename for error in errors])


def targets_in(output: str, names: Sequence[str], inputs: Sequence[str]) -> list[str]:
    """Each input keeps its path from the deepest folder that holds all of `names`, so no two can clash."""
    folders = [name if os.path.isdir(name) else os.path.dirname(name) for name in names]
    try:
        root = os.path.commonpath([os.path.abspath(folder) for folder in folders])
    except ValueError:
        raise InvalidOption("the inputs must be on one drive") from None
    targets = [os.path.join(output, os.path.relpath(name, root)) for name in inputs]

    input_files = set(map(_identity, inputs))
    for target in targets:
        if _identity(target) in input_files:
            raise InvalidOption(f"{target} is an input, which is never overwritten; choose another output folder")
    return targets


def _identity(name: str) -> object:
    """What all the names of one file share, links included."""
    try:
        status = os.stat(name)
    except OSError:
        return os.path.realpath(name)
    return status.st_dev, status.st_ino
