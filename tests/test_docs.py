"""The manual's examples run, its links lead somewhere, and it lists what the code has."""

import doctest
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import jevcompact
from jevcompact.cli import main
from jevcompact.cli.terminal import Exit
from jevcompact.jev import estimate
from tests.jev.standin import StandIn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = ROOT / "jevcompact/cli/assets/example.json"


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text_of(page))


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder with the `chat.json` that the examples speak of, and a stand-in for Jev."""
    shutil.copy(EXAMPLE, tmp_path / "chat.json")
    monkeypatch.chdir(tmp_path)
    with StandIn() as jev:
        monkeypatch.setenv("TYPESAFE_BASE_URL", jev.url)
        yield


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/tuning.md", "docs/vendoring.md"])
def test_python_examples_run(page, workplace):
    namespace = {"messages": json.loads(EXAMPLE.read_bytes())}
    for block in blocks(page, "python"):
        exec(block, namespace)
    assert namespace["result"].stats.chars_after < namespace["result"].stats.chars_before


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md", "docs/tuning.md"])
def test_commands_run(page, workplace):
    commands = re.findall(r"(?m)^(?:python3 -m )?jevcompact ((?:compact|demo|evaluate).*)", "".join(blocks(page, "sh")))
    assert commands
    for command in commands:
        assert main(shlex.split(command, comments=True)) == 0, command


def test_docstring_examples_run():
    assert tuple(doctest.testmod(estimate)) == (0, 1)


@pytest.mark.parametrize("command", ["compact", "session", "evaluate", "demo", "doctor"])
def test_every_option_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"(?m)^  (?:-\w(?: \w+)?, )?(--[\w-]+)", capsys.readouterr().out)) - {"--help"}
    assert options and options <= set(re.findall(r"--[\w-]+", text_of("docs/command-line.md")))


def test_every_exit_code_and_public_name_is_documented():
    assert [int(code) for code in re.findall(r"(?m)^\| (\d+) \|", text_of("docs/command-line.md"))] == list(Exit)
    assert set(jevcompact.__all__) <= set(re.findall(r"\w+", text_of("docs/library.md")))


def test_links_lead_to_files_and_headings():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text_of(page))]
    assert links
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings]
