"""Log-odds for each signal in `signals`, written by tests/benchmarks/fit.py. docs/benchmarks.md credits the data."""

# That the agent quotes a given line of a source.
SOURCE = {
    "is_file_text": 1.02,
    "age": -0.37,
    "size": -0.16,
    "since_last_prompt": 0.57,
    "viewed_but_not_yet_edited": 0.73,
    "file_type_edited_lately": 0.75,
    "file_spoken_of": 0.42,
    "file_in_focus": 0.11,
    "file_in_newest_results": 0.36,
}
PASSAGE = {
    "cues_nearby": 0.34,
    "repeated_later": 0.04,
    "imports": 0.72,
}

# That the agent uses a name again.
NAME = {
    "passages": 0.17,
    "files": 0.06,
    "written_by_agent": 0.66,
    "age": -0.15,
    "since_last_prompt": 0.49,
    "last_seen_in_report": 0.06,
    "last_seen_in_search": -0.17,
    "source_heat": 0.15,
    "source_familiarity": 0.44,
    "cues_beside": 0.24,
    "parts_in_focus": 0.37,
    "last_seen_in_docs": 0.31,
    "last_seen_in_tests": 0.28,
    "last_seen_in_script": 0.41,
    "file_was_edited": -0.29,
    "in_header": 0.12,
    "has_digit": -0.11,
    "length": -0.18,
    "is_file_name": 0.35,
    "is_constant": 0.08,
    "is_hyphenated": -0.04,
    "is_number_or_hash": -0.38,
    "starts_with_digit": -0.35,
    "is_test_name": -0.08,
}
