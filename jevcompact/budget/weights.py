"""What each signal adds to a score.

tests/benchmarks/fit.py writes these numbers, and docs/benchmarks.md credits the data.
"""

from .signals import BlockSignals, SourceSignals

SOURCE = SourceSignals(
    age=-0.49,
    size=-0.64,
    is_current_view=1.0,
    is_written_text=0.83,
    is_other_argument=-0.35,
    is_before_commit=-0.19,
    file_in_prompts=0.58,
    file_in_replies=0.37,
)
BLOCK = BlockSignals(
    on_topic=0.59,
    repeated=-0.34,
    short_lines=0.39,
)
