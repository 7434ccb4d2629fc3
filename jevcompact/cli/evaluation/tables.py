"""Printing the figures, for people or as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...core.result import JSON_VERSION
from ...core.text import plural
from ..terminal import print_json, print_text, printable
from .cases import Case
from .loop import CACHE_READ, CACHE_WRITE, LEAST_LENGTH, MOST_TALK, Comparison
from .scores import KIND, Table

# Each column, with what it shows and what it does not.
_EDITS = ("Later edits whose quoted lines were all in view.", "It misses what the agent had to know but never quoted.")
_NAMES = (
    "Identifiers, file names and ids that were in view when they were used later.",
    "It flatters scattered lines: a name counts even if nothing around it makes sense.",
)
_SIZE = ("What remains of the old calls' characters, notes included.", "It is not a count of tokens.")
_LOOP_COLUMNS = {
    "cost": (f"Of the input, against not compacting, with cache reads at {CACHE_READ} and writes at {CACHE_WRITE}.",),
    "tokens": ("The same in uncached tokens, by our estimate: multiply it by your model's price.",),
    "steps": ("How often a session's messages were changed, which breaks the prompt cache.",),
    "over": ("Requests that were over the limit.",),
    "edits": _EDITS,
    "names": _NAMES,
}
_CUT_COLUMNS = {
    "edits": _EDITS,
    "names": _NAMES,
    "calls": ("Old calls that are still there.", "It does not show how much of each is left."),
    "size": _SIZE,
}
_NEEDS_COLUMNS = {
    "needs": (
        "Labelled facts whose evidence all survives. Output over the size loses credit in proportion.",
        "It misses what was not labelled, and does not show that a model would find the fact.",
    ),
    "critical": (
        "The same for the needs that are marked critical; then for each kind of need.",
        "It does not show how few needs a column may rest on.",
    ),
    "size": _SIZE,
}
_NUMBER_FORMATS = {"tokens": ",", "steps": ".1f"}
_CAVEAT = "No column measures success at the task, or counts what the agent could recall from an archive."


def print_loop(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        counts = ("token_limit", "sessions", "too_short", "ended_early", "edits", "names")
        rows = [{"method": method, **row} for method, row in comparison.rows().items()]
        print_json({"version": JSON_VERSION, **{name: getattr(comparison, name) for name in counts}, "rows": rows})
        return
    sessions = f"{plural(comparison.sessions, 'session')} under a limit of {comparison.token_limit:,} tokens"
    lines = [f"{sessions}, {_copied(comparison.edits, comparison.names)}."]
    if comparison.too_short:
        lines.append(f"Left out: {comparison.too_short} with less than {LEAST_LENGTH} times the limit.")
    if comparison.ended_early:
        lines.append(f"Ended early: {comparison.ended_early} where talk alone came to {MOST_TALK} times the limit.")
    lines += ["", *_table_lines(comparison.rows(), list(_LOOP_COLUMNS)), "", *_legend(_LOOP_COLUMNS)]
    print_text("\n".join([*lines, "jevcompact ran without advice, and the agent's replies are the recorded ones."]))


def print_cases(cases: Sequence[Case], tables: Mapping[str, Table], as_json: bool) -> None:
    counts = {"cases": len(cases)}
    if cases[0].needs:
        columns = _NEEDS_COLUMNS
        counts["needs"] = sum(len(case.needs) for case in cases)
        found = f"with {plural(counts['needs'], 'labelled need')}"
    else:
        columns = _CUT_COLUMNS
        counts["edits"] = sum(len(case.edits) for case in cases)
        counts["names"] = sum(len(case.names) for case in cases)
        found = _copied(counts["edits"], counts["names"])

    if as_json:
        rows = []
        for setting, table in tables.items():
            for method, row in table.rows().items():
                rows.append({"setting": setting, "method": method, "cases": table.cases, **row})
        print_json({"version": JSON_VERSION, **counts, "rows": rows})
        return
    kinds = sorted({KIND + need.kind for case in cases for need in case.needs if need.kind})
    *measures, size = columns
    lines = [f"{plural(len(cases), 'case')}, {found}."]
    for setting, table in tables.items():
        lines += ["", f"{setting}, {plural(table.cases, 'case')}"]
        lines += _table_lines(table.rows(), [*measures, *kinds, size])
    print_text("\n".join([*lines, "", *_legend(columns)]))


def _copied(edits: int, names: int) -> str:
    return f"with {plural(edits, 'later edit')} and {plural(names, 'name')} that only old calls could supply"


def _table_lines(rows: Mapping[str, Mapping[str, float]], columns: Sequence[str]) -> Iterator[str]:
    grid = [["", *(printable(column.removeprefix(KIND)) for column in columns)]]
    for method, row in rows.items():
        grid.append([method, *(_cell(row, column) for column in columns)])
    method_width, *widths = (max(map(len, cells)) for cells in zip(*grid))
    for method, *cells in grid:
        yield "  ".join(["", method.ljust(method_width), *map(str.rjust, cells, widths)])


def _cell(row: Mapping[str, float], column: str) -> str:
    return format(row[column], _NUMBER_FORMATS.get(column, ".3f")) if column in row else "-"


def _legend(columns: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for column, (meaning, *limits) in columns.items():
        yield f"{column:10}{meaning}"
        yield from (f"{'':10}{limit}" for limit in limits)
    yield _CAVEAT
