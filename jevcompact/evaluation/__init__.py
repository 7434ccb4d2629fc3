"""Measuring what a compaction keeps of what the agent went on to need.

A *case* is a transcript that was cut in the middle. Its *past* is compacted, and its labels say what the agent later
needed from the past's old calls. The labels come from one of two places:

- `replay` reads them off the rest of the transcript: the lines that later edits quoted, and the names that came up.
- `labels` reads *needs* from a file: facts, each with the verbatim evidence for it.

A *method* (`methods`) is one of our rules, or a simple *control* to compare it with. `scores` looks for the labels in
what a method kept, and `tables` does that for every case, setting and method.

Nothing here opens a file. Nothing is imported from `budget`, so a change to the rule cannot move the measure.
"""

from .cases import Case, Need, as_plain, call_text
from .labels import Label, labelled_case, parse_labels
from .methods import CONTROLS, Kept, by_rule, drop_oldest, head_and_tail, mask_oldest, recorded_asker
from .names import names_in
from .replay import replay_cases
from .scores import Scores, average, need_scores, replay_scores
from .tables import Row, needs_table, replay_table

__all__ = [
    "CONTROLS",
    "Case",
    "Kept",
    "Label",
    "Need",
    "Row",
    "Scores",
    "as_plain",
    "average",
    "by_rule",
    "call_text",
    "drop_oldest",
    "head_and_tail",
    "labelled_case",
    "mask_oldest",
    "names_in",
    "need_scores",
    "needs_table",
    "parse_labels",
    "recorded_asker",
    "replay_cases",
    "replay_scores",
    "replay_table",
]
