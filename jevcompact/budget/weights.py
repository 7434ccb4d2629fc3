"""What each signal adds to a score.

tests/benchmarks/fit.py writes these numbers, and docs/benchmarks.md credits the data.
"""

from .signals import SourceSignals

SOURCE = SourceSignals(
    age=-0.64,
    size=-0.54,
    is_current_view=1.38,
    is_written_text=1.06,
    is_file_spoken_of=0.57,
)
ON_TOPIC = 0.45
