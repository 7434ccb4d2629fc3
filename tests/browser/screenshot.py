"""Remake docs/report.png from the bundled example: python -m tests.browser.screenshot"""

import json
from pathlib import Path

from playwright.sync_api import sync_playwright

from jevcompact.cli import report
from jevcompact.core.options import BudgetOptions
from jevcompact.pipeline import Compaction
from tests.browser.conftest import launch

ROOT = Path(__file__).parents[2]


def main():
    messages = json.loads((ROOT / "jevcompact/cli/assets/example.json").read_bytes())
    compaction = Compaction(messages, BudgetOptions())
    html = report.render("example.json", compaction, compaction.run(archive={}), "originals")
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1100, "height": 1000}, reduced_motion="reduce")
        page.set_content(html.decode())
        page.locator("#search").fill("itertools")
        page.locator(".row.shortened > summary").first.click()
        page.locator(".body").wait_for()
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
