"""Remake docs/report.png from the bundled example: python -m tests.browser.screenshot"""

import os
import tempfile
from pathlib import Path
from unittest import mock

from playwright.sync_api import sync_playwright

from jevcompact import cli
from tests.browser.conftest import launch

ROOT = Path(__file__).resolve().parents[2]
ASSETS = ROOT / "jevcompact/cli/assets"


def example_report():
    """As an installed command writes it, without the folders of this machine."""
    with tempfile.TemporaryDirectory() as folder, mock.patch("jevcompact.cli.shell.program", lambda: "jevcompact"):
        archive, report = os.path.join(folder, "originals"), Path(folder, "report.html")
        inputs = [str(ASSETS / "example.json"), "--advice", str(ASSETS / "example.advice.json")]
        cli.main(["compact", *inputs, "-o", os.devnull, "--archive", archive, "--report", str(report)])
        return report.read_text(encoding="utf-8").replace(archive, "originals")


def main():
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1100, "height": 1000}, reduced_motion="reduce")
        page.set_content(example_report())
        page.locator("#search").fill("anchor day")
        page.locator("#t19 > summary").click()
        page.locator(".body").wait_for()
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
