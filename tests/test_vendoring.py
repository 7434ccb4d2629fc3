"""The folder works when it is copied: renamed, nested, trimmed or zipped, and with no site-packages."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jevcompact
from jevcompact.formats import FORMATS
from tests.builders import reads, session
from tests.formats.stories import plain_story
from tests.formats.writers import WRITERS

PACKAGE = Path(jevcompact.__file__).parent

# A part may import only from the rows above its own.
LAYERS = [
    ["core"],
    ["archive", "formats", "jev"],
    ["budget", "threshold"],
    ["pipeline"],
    ["api", "compactor", "jev_api"],
    ["__init__"],
    ["cli", "integrations", "plugin"],
    ["__main__"],
]
INTERFACES = ["cli", "integrations", "plugin", "__main__.py"]
JEV = ["jev", "jev_api.py", "threshold.py"]

BOTH_RULES = """
import json, sys
import {name} as copy
messages = json.load(sys.stdin)
print(copy.compact_to_budget(messages).changed)
print(copy.compact(messages, copy.ScriptedAsker(default=0)).stats.calls_dropped)
try:
    copy.JevClient(base_url="http://127.0.0.1").ask({{}}, {{}})
except copy.JevError as error:
    print("requests" in str(error))
"""

OFFLINE = """
import json, sys
import shrink
messages, archive = json.load(sys.stdin), {}
result = shrink.compact_to_budget(messages, advice='{"t2": [9]}', archive=archive)
print(json.dumps({
    "prompt": shrink.advice_prompt(messages),
    "messages": result.messages,
    "recalled": [shrink.recall(archive, decision.ref) for decision in result.decisions if decision.ref],
    "view": shrink.Compactor(result.stats.tokens_before - 1, archive=shrink.FolderArchive("archive"))(messages),
}))
"""

ONCE = """
import json, sys
import shrink
print(shrink.compact_to_budget(json.load(sys.stdin), archive={}).changed)
"""

WITHOUT_JEV = """
import shrink
try:
    shrink.compact_messages
except AttributeError as error:
    print(error)
"""

WATCH_IMPORT = """
import os, sys
def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event.startswith(("socket.", "subprocess.", "os.mkdir")):
        print(event, arguments)
sys.addaudithook(watch)
import shrink
print(sorted({"socket", "requests", "concurrent"} & set(sys.modules)))
"""


def copy_to(target, *without):
    """A copy of the package. `without` holds paths within it."""

    def left_out(folder, names):
        within = Path(folder).relative_to(PACKAGE)
        return [name for name in names if name == "__pycache__" or (within / name).as_posix() in without]

    shutil.copytree(PACKAGE, target, ignore=left_out)
    return target


def imports_of(path):
    """Yield the dotted name, within the package, of all that a file imports by a relative name."""
    folders = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            start = folders[: len(folders) + 1 - node.level]
            for alias in node.names:
                yield ".".join(filter(None, [*start, node.module, alias.name]))


def unused_with(format):
    """The files in formats/ that neither this format nor the pipeline imports."""
    modules = {path.stem: path for path in PACKAGE.glob("formats/*.py")}
    needed = ["__init__", "transcript", "rounds", format.replace("-", "_")]
    while needed:
        if path := modules.pop(needed.pop(), None):
            needed += [name.split(".")[1] for name in imports_of(path) if name.startswith("formats.")]
    return [f"formats/{name}.py" for name in modules]


def bare_python(folder, path, *arguments, messages=None):
    stdin, env = json.dumps(messages or session(*reads(5))), {"PYTHONPATH": str(path)}
    done = subprocess.run(
        [sys.executable, "-S", "-B", *arguments], input=stdin, cwd=folder, env=env, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("name", "zipped"), [("shrink", True), ("app.vendor.shrink", False)])
def test_a_copy_runs_both_rules_and_the_command_line(tmp_path, name, zipped):
    path = tmp_path / "lib"
    copy_to(path.joinpath(*name.split(".")))
    if zipped:
        path = shutil.make_archive(str(path), "zip", path)
    assert bare_python(tmp_path, path, "-c", BOTH_RULES.format(name=name)).split() == ["True", "5", "True"]
    assert "[jevcompact: " in bare_python(tmp_path, path, "-m", name, "compact")
    bare_python(tmp_path, path, "-m", name, "demo")
    assert "<canvas" in (tmp_path / "jevcompact-demo.html").read_text(encoding="utf-8")


def test_the_library_needs_neither_the_command_line_nor_the_plugin(tmp_path):
    copy_to(tmp_path / "shrink", *INTERFACES)
    assert bare_python(tmp_path, tmp_path, "-c", BOTH_RULES.format(name="shrink")).split() == ["True", "5", "True"]


@pytest.mark.parametrize("format", FORMATS)
def test_the_offline_rule_needs_one_format_and_nothing_of_jev(tmp_path, format):
    unused = unused_with(format)
    assert len(unused) >= len(FORMATS) - 2  # a format builds on one other at most
    copy_to(tmp_path / "shrink", *INTERFACES, *JEV, *unused)
    writer = next(writer for writer in WRITERS.values() if writer.format == format)
    messages = writer.write(plain_story(20))

    outcome = json.loads(bare_python(tmp_path, tmp_path, "-c", OFFLINE, messages=messages))

    assert outcome["messages"] == jevcompact.compact_to_budget(messages, advice='{"t2": [9]}', archive={}).messages
    assert outcome["prompt"] and outcome["recalled"]
    assert messages not in (outcome["messages"], outcome["view"])
    assert list(tmp_path.glob("archive/*.txt"))


def test_the_manuals_smallest_copy_works_and_has_the_stated_size(tmp_path):
    manual = (Path(__file__).parents[1] / "docs/vendoring.md").read_text(encoding="utf-8")
    copy = copy_to(tmp_path / "shrink")
    subprocess.run(["bash", "-ec", "\n".join(re.findall(r"(?m)^rm .*", manual))], cwd=copy, check=True)
    messages = WRITERS["anthropic"].write(plain_story(20))
    assert bare_python(tmp_path, tmp_path, "-c", ONCE, messages=messages) == "True\n"

    lines = sum(path.read_bytes().count(b"\n") for path in copy.rglob("*.py"))
    assert int(re.search(r"about ([0-9,]+) lines", manual)[1].replace(",", "")) == pytest.approx(lines, rel=0.03)


def test_a_copy_without_jev_says_what_it_lacks(tmp_path):
    copy_to(tmp_path / "shrink", *INTERFACES, *JEV)
    assert "this copy of shrink has no compact_messages" in bare_python(tmp_path, tmp_path, "-c", WITHOUT_JEV)


def test_importing_opens_no_socket_and_writes_nothing(tmp_path):
    copy_to(tmp_path / "shrink")
    assert bare_python(tmp_path, tmp_path, "-c", WATCH_IMPORT) == "[]\n"


def test_imports_run_one_way():
    layer_of = {part: number for number, parts in enumerate(LAYERS) for part in parts}
    crossings = set()
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for name in imports_of(path):
            target = "__init__" if name == "__version__" else name.partition(".")[0]
            if target != part:
                assert layer_of[target] < layer_of[part], f"{path} imports {name}"
                crossings.add((part, target))
    assert {("pipeline", "threshold"), ("cli", "__init__"), ("formats", "core")} <= crossings
