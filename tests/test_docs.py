"""The manual's examples run, its links lead somewhere, and it lists what the code has."""

import doctest
import json
import pkgutil
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import jevcompact
from jevcompact.cli import main
from jevcompact.cli.terminal import Exit
from tests.builders import results_of
from tests.jev.standin import StandIn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNABLE = [page for page in PAGES if page.name != "integrations.md"]  # tests/providers runs that one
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


@pytest.mark.parametrize("page", [page.relative_to(ROOT) for page in RUNNABLE if blocks(page, "python")], ids=str)
def test_python_examples_run(page, workplace):
    messages = json.loads(EXAMPLE.read_bytes())
    namespace = {"messages": messages}
    for block in blocks(page, "python"):
        exec(block, namespace)
    results = [value for value in namespace.values() if isinstance(value, jevcompact.CompactResult)]
    assert any(result.stats.chars_after < result.stats.chars_before for result in results)


def test_the_readme_shows_what_the_example_becomes():
    messages = json.loads(EXAMPLE.read_bytes())
    shown = blocks("README.md", "text")[-1]
    advice = EXAMPLE.with_suffix(".advice.json").read_text(encoding="utf-8")
    assert json.loads("{" + blocks("README.md", "json")[0] + "}").items() <= json.loads(advice).items()
    assert shown in results_of(jevcompact.compact_to_budget(messages, advice=advice, archive={}).messages)


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md", "docs/benchmarks.md"])
def test_commands_run(page, workplace):
    commands = re.findall(r"(?m)^(?:python3 -m )?jevcompact ((?:compact|demo|evaluate).*)", "".join(blocks(page, "sh")))
    assert commands
    for command in commands:
        assert main(shlex.split(command, comments=True)) == 0, command


def test_docstring_examples_run():
    names = [module.name for module in pkgutil.walk_packages(jevcompact.__path__, "jevcompact.")]
    outcomes = [
        doctest.testmod(import_module(name)) for name in names if not re.search(r"__main__|integrations\.", name)
    ]
    assert sum(each.failed for each in outcomes) == 0 and sum(each.attempted for each in outcomes) > 10


@pytest.mark.parametrize("command", ["compact", "session", "recall", "evaluate", "demo", "doctor"])
def test_every_option_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"(?m)^  (?:-\w(?: \w+)?, )?(--[\w-]+)", capsys.readouterr().out)) - {"--help"}
    manual = text_of("docs/command-line.md") + (text_of("docs/benchmarks.md") if command == "evaluate" else "")
    assert options and options <= set(re.findall(r"--[\w-]+", manual))


def test_every_exit_code_and_public_name_is_documented():
    assert [int(code) for code in re.findall(r"(?m)^\| (\d+) \|", text_of("docs/command-line.md"))] == list(Exit)
    assert set(jevcompact.__all__) <= set(re.findall(r"\w+", "".join(map(text_of, PAGES))))


def test_links_lead_to_files_and_headings():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text_of(page))]
    assert links
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target))
            assert anchor in [re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings]
