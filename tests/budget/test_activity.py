import pytest

from jevcompact import collect_tool_calls
from jevcompact.budget.activity import READS, activities_of
from tests.builders import step


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("MultiEdit", {"file_path": "a.py"}, "edit"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "view"),
        ("exec_command", {"cmd": "sed -n 1,9p a.py"}, "view"),
        ("Bash", {"command": "cat build.log"}, "view"),
        ("mcp__docs__WebFetch", {}, "lookup"),
        ("TodoWrite", {}, "tasks"),
        ("get_credit_limit", {}, "lookup"),
        ("get_employee_skills", {}, "lookup"),
        ("update_budget", {}, "run"),
        ("add_to_list", {}, "run"),
        ("start_thread", {}, "run"),
    ],
)
def test_the_kind_follows_whole_words_of_the_name_and_the_command(tool, arguments, kind):
    assert kind_of(tool, arguments) == kind


def kind_of(tool, arguments):
    return activities_of(collect_tool_calls(step(tool, arguments, "")))[0].kind


@pytest.mark.parametrize(
    "command",
    [
        "cd /app && grep -rn 'a|b; rm' src | head -5",
        "git -C /app log --oneline 2>/dev/null",
        "sed -n '1,40p' a.py; cat b.py",
        "find . -name '*.py' | sort | wc -l",
    ],
)
def test_a_command_is_a_read_if_all_its_parts_are(command):
    assert kind_of("Bash", {"command": command}) in READS


@pytest.mark.parametrize(
    "command",
    [
        "ls; make install",
        "ls\nrm a",
        "cat a > b",
        "echo $(reboot)",
        "cat a | sh",
        "grep -l a * | xargs rm",
        "find . -name a -exec rm {} +",
        "sed -n 1p -i a.py",
        "sed 's/a/b/w out' a.py",
        "sort -o a a",
        "git branch -D old",
        "git diff --output=a.patch",
        "ls & rm a",
        "cat 'a",
        "ls # what's there\nrm -r out # it's old",
    ],
)
def test_anything_else_may_have_changed_something(command):
    assert kind_of("Bash", {"command": command}) not in READS


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_or_create_user", {}),
        ("mark_as_read", {}),
        ("search_and_replace", {}),
        ("browser_navigate", {}),
        ("query", {"sql": "drop table t"}),
        ("fetch", {"url": "a", "method": "POST"}),
        ("open_ticket", {}),
        ("run", {"command": "find", "args": [".", "-delete"]}),
    ],
)
def test_so_may_a_tool_that_only_sounds_like_a_read(tool, arguments):
    assert kind_of(tool, arguments) not in READS


def test_a_relative_path_is_the_absolute_one_unless_two_end_alike():
    paths = ["/r/a/x.py", "a/x.py", "/r/b/x.py", "x.py"]
    calls = collect_tool_calls([message for path in paths for message in step("Read", {"path": path}, "")])
    assert [each.files[0] for each in activities_of(calls)] == ["/r/a/x.py", "/r/a/x.py", "/r/b/x.py", "x.py"]
