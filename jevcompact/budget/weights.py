"""Log-odds for the signals in `signals`, written by tests/benchmarks/fit.py. docs/benchmarks.md credits the data."""

# That the agent will quote anything from its old calls, as it must to edit a file.
SESSION = {
    "always": -1.01,
    "quoted_lately": 0.77,
    "share_of_file_text": 1.57,
    "share_of_recent_runs": -0.61,
    "has_one_tool": -2.01,
}

# That it quotes a given passage.
PASSAGE = {
    "length": 0.54,
    "cues_nearby": 0.34,
    "imports": 0.78,
}
PASSAGE_SOURCE = {
    "is_file_text": 0.69,
    "is_argument": 0.6,
    "age": -0.31,
    "size": -0.11,
    "since_last_prompt": 0.64,
    "viewed_but_not_yet_edited": 0.96,
    "file_type_edited_lately": 0.76,
    "file_spoken_of": 0.46,
    "file_in_newest_results": 0.51,
}

# That it uses a name again. A name's source is the newest that holds it.
NAME = {
    "passages": 0.3,
    "written_by_agent": 0.75,
    "cues_beside": 0.25,
    "parts_in_focus": 0.38,
    "length": -0.11,
    "is_file_name": 0.34,
    "is_number_or_hash": -0.41,
    "starts_with_digit": -0.42,
}
NAME_SOURCE = {
    "is_file_text": -0.09,
    "is_argument": 0.12,
    "is_search": -0.03,
    "is_documentation": 0.1,
    "is_test": 0.19,
    "age": -0.23,
    "size": 0.03,
    "familiarity": 0.54,
    "since_last_prompt": 0.58,
    "viewed_but_not_yet_edited": 0.43,
    "file_type_edited_lately": -0.09,
    "file_spoken_of": 0.09,
}
