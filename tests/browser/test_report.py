"""The report page, in Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from jevcompact.cli import main
from tests.builders import listing, session, step

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "</script><img src=x onerror=\"document.title='broken'\"><!-- /*JS*/ \ud83d"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report of the given messages, or of the demo. Any error or further request fails the test."""
    path, problems = tmp_path / "report.html", []

    def open_(messages=None, **emulation):
        (tmp_path / "in.json").write_text(json.dumps(messages))
        command = ["compact", str(tmp_path / "in.json"), "--dry-run"] if messages else ["demo"]
        assert main([*command, "--report", str(path)]) == 0
        page = browser.new_page(**emulation)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_
    assert problems == []


def painted_share_of_lower_row(page):
    return page.evaluate("""() => {
        const row = strip.getContext("2d").getImageData(0, strip.height - 5, strip.width, 1).data;
        return row.findLastIndex((value, at) => at % 4 === 3 && value > 0) / row.length;
    }""")


def test_the_strip_shrinks_and_space_replays_it(open_report):
    page = open_report()
    expect(page.locator("#strip")).to_have_attribute("data-progress", "1")
    assert 0.2 < painted_share_of_lower_row(page) < 0.5
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    page.keyboard.press("Space")
    assert painted_share_of_lower_row(page) > 0.99
    page.clock.run_for(3000)
    assert painted_share_of_lower_row(page) < 0.5


def test_the_keyboard_alone_filters_and_opens_a_call(open_report):
    page = open_report()
    page.keyboard.press("/")
    page.keyboard.type("pytest -x")
    expect(page.locator("#count")).to_have_text("1 of 37 calls")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".why")).to_contain_text("excerpt (over_budget)")
    assert "NameError: name 'itertools' is not defined" in "".join(page.locator("mark").all_text_contents())
    assert "test session starts" in "".join(page.locator("del").all_text_contents())


def test_a_click_on_the_strip_opens_that_call(open_report):
    page = open_report(session(step("Read", {"path": "big.txt"}, listing(900)), step("Read", {"path": "b"}, "b")))
    page.locator("#strip").click(position={"x": 500, "y": 10})
    expect(page.locator("details[open] .arguments")).to_have_text("big.txt")


def test_transcript_text_stays_text(open_report):
    page = open_report(session(step(MARKUP, {MARKUP: MARKUP}, f"{MARKUP}\n" * 200)))
    page.locator("summary").first.click()
    expect(page.locator("pre").first).to_contain_text("</script><img src=x")
    assert (page.title(), page.locator("img").count()) == ("jevcompact report", 0)


def test_light_and_dark_differ(open_report):
    colours = [
        open_report(color_scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        for scheme in ("light", "dark")
    ]
    assert colours == ["rgb(251, 250, 248)", "rgb(20, 23, 26)"]


def test_two_thousand_calls_are_listed_and_their_text_is_laid_out_on_demand(open_report):
    page = open_report(session(*(step("Read", {"path": f"f{n}.py"}, listing(20, n)) for n in range(2000))))
    page.locator("#search").fill("f1234.py")
    expect(page.locator("#count")).to_have_text("1 of 2,000 calls")
    assert page.locator("pre").count() == 0
