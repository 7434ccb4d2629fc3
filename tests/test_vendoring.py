"""The folder works when it is copied: renamed, nested, trimmed or zipped, and with no site-packages."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import jevcompact
from tests.builders import reads, session

PACKAGE = Path(jevcompact.__file__).parent
LAYERS = {
    "core": 0,
    "formats": 1,
    "jev": 1,
    "threshold": 2,
    "budget": 2,
    "pipeline": 3,
    "api": 4,
    "cli": 6,
    "plugin": 6,
}

BOTH_RULES = """
import json, sys
import {name} as copy
messages = json.load(sys.stdin)
print(copy.compact_to_budget(messages).stats.excerpted > 0)
print(copy.compact(messages, copy.ScriptedAsker(default=0)).stats.calls_dropped)
try:
    copy.JevClient(base_url="http://127.0.0.1").ask({{}}, {{}})
except copy.JevError as error:
    print("requests" in str(error))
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
    shutil.copytree(PACKAGE, target, ignore=shutil.ignore_patterns("__pycache__", *without))


def bare_python(folder, path, *arguments):
    messages, env = json.dumps(session(*reads(5))), {"PYTHONPATH": str(path)}
    done = subprocess.run(
        [sys.executable, "-S", "-B", *arguments], input=messages, cwd=folder, env=env, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["shrink", "app.vendor.shrink"])
@pytest.mark.parametrize("zipped", [False, True])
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
    copy_to(tmp_path / "shrink", "cli", "plugin", "__main__.py")
    assert bare_python(tmp_path, tmp_path, "-c", BOTH_RULES.format(name="shrink")).split() == ["True", "5", "True"]


def test_importing_opens_no_socket_and_writes_nothing(tmp_path):
    copy_to(tmp_path / "shrink")
    assert bare_python(tmp_path, tmp_path, "-c", WATCH_IMPORT) == "[]\n"


def test_imports_run_one_way():
    checked = 0
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and node.module and parts[0] in LAYERS:
                target = node.module.partition(".")[0]
                assert LAYERS[target] < LAYERS[parts[0]], f"{path} imports {target}"
                checked += 1
    assert checked
