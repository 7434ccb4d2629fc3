"""Chromium, and ways to open a report in it. A script error or a further request fails the test."""

import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from jevcompact.cli import main, report
from jevcompact.core.options import BudgetOptions
from jevcompact.pipeline import Compaction

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def launch(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens report.html in the test's folder."""
    address = (tmp_path / "report.html").as_uri()
    problems, pages = [], []

    def open_(reduced_motion="reduce", **emulation):
        page = browser.new_page(reduced_motion=reduced_motion, **emulation)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url == address or problems.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def open_report(open_page, tmp_path, monkeypatch):
    """Opens the report that the command line writes for these messages, or for the demo."""
    monkeypatch.chdir(tmp_path)

    def open_(messages=None, *options, exit_code=0, **emulation):
        command = ["demo"]
        if messages is not None:
            (tmp_path / "in.json").write_text(json.dumps(messages))
            command = ["compact", "in.json"]
            command += [] if "--dry-run" in options else ["-o", "out.json"]
        assert main([*command, *options, "--report", str(tmp_path / "report.html")]) == exit_code
        return open_page(**emulation)

    return open_


@pytest.fixture
def open_edits(open_page, tmp_path):
    """Opens the report of edits that the test chose itself, so that it does not depend on what a rule keeps."""

    def open_(messages, edits, **emulation):
        compaction = Compaction(messages, BudgetOptions(keep=1))
        outcome = replace(compaction.run(), edits=edits)
        (tmp_path / "report.html").write_bytes(report.render("in.json", compaction, outcome))
        return open_page(**emulation)

    return open_
