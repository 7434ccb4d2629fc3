import pytest

from jevcompact import collect_tool_calls
from jevcompact.budget.activity import activity_of
from tests.builders import step


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("MultiEdit", {"file_path": "a.py"}, "edit"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "view"),
        ("exec_command", {"cmd": "sed -n 1,9p a.py"}, "view"),
        ("Bash", {"command": "cat build.log"}, "run"),
        ("mcp__docs__WebFetch", {}, "page"),
        ("TodoWrite", {}, "tasks"),
        ("get_credit_limit", {}, "search"),
        ("get_employee_skills", {}, "search"),
        ("update_budget", {}, "run"),
        ("add_to_list", {}, "run"),
        ("start_thread", {}, "run"),
    ],
)
def test_the_kind_follows_whole_words_of_the_name_and_the_command(tool, arguments, kind):
    assert activity_of(collect_tool_calls(step(tool, arguments, ""))[0]).kind == kind
