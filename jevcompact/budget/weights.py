"""Log-odds for each signal in `signals`, written by tests/benchmarks/fit.py. docs/benchmarks.md credits the data."""

# That the agent quotes a given line of a source.
SOURCE = {
    "is_file_text": 0.93,
    "age": -0.37,
    "size": -0.17,
    "since_last_prompt": 0.52,
    "viewed_but_not_yet_edited": 0.72,
    "file_type_edited_lately": 0.71,
    "file_spoken_of": 0.41,
    "file_in_focus": 0.13,
    "file_in_newest_results": 0.34,
}
PASSAGE = {
    "cues_nearby": 0.34,
    "repeated_later": 0.06,
    "imports": 0.61,
}

# That the agent uses a name again.
NAME = {
    "passages": 0.16,
    "files": 0.12,
    "written_by_agent": 0.6,
    "age": -0.14,
    "since_last_prompt": 0.45,
    "last_seen_in_report": 0.06,
    "last_seen_in_search": -0.15,
    "source_heat": 0.17,
    "source_familiarity": 0.42,
    "cues_beside": 0.28,
    "parts_in_focus": 0.34,
    "length": -0.13,
    "is_file_name": 0.31,
    "is_constant": 0.1,
    "is_hyphenated": -0.05,
    "is_number_or_hash": -0.32,
    "starts_with_digit": -0.32,
    "is_test_name": 0.03,
}
