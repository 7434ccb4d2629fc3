"""What each signal adds to a block's score.

tests/benchmarks/fit.py writes these numbers, and docs/benchmarks.md credits the data.
"""

SOURCE = {
    "age": -1.9,
    "size": -2.5,
    "is_current_view": 3.1,
    "is_written_text": 2.8,
    "is_other_argument": -1.8,
    "is_before_commit": -0.7,
    "file_in_prompts": 3.0,
    "file_in_replies": 1.8,
}
BLOCK = {
    "on_topic": 2.6,
    "repeated": -1.9,
    "short_lines": 1.8,
}
