"""What each signal adds to a score.

tests/benchmarks/fit.py writes these numbers, and docs/benchmarks.md credits the data.
"""

from .signals import SourceSignals

SOURCE = SourceSignals(
    age=-0.65,
    size=-0.56,
    is_current_view=1.27,
    is_written_text=1.02,
    is_file_spoken_of=0.69,
)
ON_TOPIC = 0.41
