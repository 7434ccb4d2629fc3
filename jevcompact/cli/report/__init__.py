"""The report: one self-contained page that shows what a compaction removed, and how to get it back.

This package turns an outcome into JSON, and the scripts in `assets` draw it. No excerpt is ever parsed: what the page
marks as kept are the spans that the edits carry.
"""

from __future__ import annotations

import json
import os
import pkgutil
from collections.abc import Mapping
from dataclasses import asdict

from ...archive.folder import FolderArchive
from ...core.lists import CallList, split_list
from ...core.notes import read_note
from ...core.options import BudgetOptions
from ...pipeline import Compaction, Outcome
from .. import shell
from ..fates import FATES
from .calls import has_entry
from .rows import rows_of

# They share one scope, and the last one starts the page.
_SCRIPTS = ("report.base.js", "report.search.js", "report.text.js", "report.row.js", "report.strip.js", "report.js")


def render(name: str, compaction: Compaction, outcome: Outcome, archive: str | None = None) -> bytes:
    """The page for the transcript in the file `name`. `archive` is the folder of this run's archive."""
    options = compaction.options
    saved: Mapping[str, str] = {} if archive is None else FolderArchive(archive)
    new_list = _new_list(outcome)
    earlier = [split_list(call.output.text) for call in compaction.calls]
    data = {
        "name": os.path.basename(name),
        "stats": asdict(outcome.result.stats),
        "tokenLimit": options.token_limit if isinstance(options, BudgetOptions) else None,
        "changed": outcome.result.changed,
        "program": shell.program(),
        "archiveArgument": None if archive is None else shell.quote(archive),
        "fates": FATES,
        "wasCompacted": any(call_list or read_note(text) for text, call_list in earlier),
        "list": new_list and str(new_list),
        "listRef": new_list.ref if new_list and has_entry(saved, new_list.ref) else None,
        "rows": rows_of(compaction, outcome, saved, new_list),
    }
    # With no "<" in it, no text can close the script element that holds the data.
    data_json = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    page = _asset("report.html")
    page = page.replace(b"/*CSS*/", _asset("report.css"))
    page = page.replace(b"/*JS*/", b"\n".join(map(_asset, _SCRIPTS)))
    return page.replace(b"/*DATA*/", data_json.encode())  # last, since a transcript may hold the other markers


def _new_list(outcome: Outcome) -> CallList | None:
    for edit in outcome.edits.values():
        if call_list := split_list(edit.text)[1]:
            return call_list
    return None


def _asset(name: str) -> bytes:
    """A file of `cli/assets`, also when the package is in a zip."""
    cli_package = __name__.rpartition(".")[0]
    return pkgutil.get_data(cli_package, f"assets/{name}") or b""
