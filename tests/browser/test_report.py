"""The report page, in Chromium."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import jevcompact
from jevcompact import FolderArchive
from jevcompact.archive.phrases import Phrase, folded
from jevcompact.cli import main
from jevcompact.core.edits import Edit, Span
from tests.builders import listing, reads, results_of, say, session, step

MARKUP = "</script><img src=x onerror=\"document.title='broken'\"><!-- /*JS*/ /*DATA*/ \ud83d"
LONG_TOOL = "mcp__canvas-canvas__list_course_assignments_with_submissions"
PHONE = {"width": 360, "height": 700}


def keeping(text, *parts, **fields):
    """An edit that keeps the last occurrence of each part of a text."""
    spans = tuple(Span(None, text.rindex(part), text.rindex(part) + len(part)) for part in parts)
    return Edit("\n".join(["[a note]", *parts]), kept=spans, **fields)


LOG = f"😀 started\n{listing(300)}\nE  KeyError: 'order_17' (x+y)\nexit code 1"
MIXED = session(
    step("Bash", {"command": "pytest -x"}, LOG),
    step("Read", {"path": "orders.csv"}, f"{listing(40)}\norder_17,paid"),
    step("Grep", {"pattern": "order_17"}, "nothing"),
    step("Read", {"path": "old.txt"}, listing(600)),
)
DROP = Edit("", drop=True)
MIXED_EDITS = {"t1": keeping(LOG, "E  KeyError: 'order_17' (x+y)"), "t2": Edit("[a note]"), "t4": DROP}


def open_call(page, call_id):
    page.locator(f"#{call_id} > summary").click()
    body = page.locator(f"#{call_id} .body")
    expect(body).to_be_visible()
    return body


def written():
    """The transcript that `open_report` had the command write."""
    return json.loads(Path("out.json").read_bytes())


def listed(page):
    return page.locator(".row .id").all_text_contents()


def painted_share(page, row="after"):
    return page.locator(f"#{row}").evaluate("""canvas => {
        const pixels = canvas.getContext("2d").getImageData(0, 5, canvas.width, 1).data;
        return pixels.findLastIndex((value, at) => at % 4 === 3 && value > 0) / pixels.length;
    }""")


def click_strip(page, share):
    width = page.locator("#before").bounding_box()["width"]
    page.locator("#before").click(position={"x": share * width, "y": 10})


# Search


def test_each_hit_in_results_and_arguments_is_marked_kept_or_removed(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    page.locator("#search").fill("ORDER_17")
    expect(page.locator("#count")).to_have_text("3 of 4 calls · 3 hits: 2 kept, 1 removed")
    assert page.locator(".status").all_text_contents() == ["kept", "removed", "kept"]
    assert page.locator(".snippet .name").all_text_contents() == ["result: ", "result: ", "pattern: "]
    assert page.locator(".ref").count() == 0


@pytest.mark.parametrize("phrase", ["[Store] Failed to parse", 'open "C:\\data" in café', "café next line"])
def test_text_is_found_as_the_user_reads_it(open_edits, phrase):
    result = "\x1b[33m[Store] \x1b[39m\x1b[31mFailed to parse\n" + json.dumps('open "C:\\data" in café\nnext line')
    page = open_edits(session(step("Read", {"path": "src/app.py"}, result), step("Read", {}, "other")), {})
    page.locator("#search").fill(phrase)
    expect(page.locator("#count")).to_contain_text("1 of 2 calls")


def test_the_page_and_recall_find_the_same(open_edits):
    texts = [
        '{"status":"held"}',
        "status: held",
        "\x1b[1mstatus:\x1b[0m held",
        "Zürich",
        "ZÜRICH a/b",
        "into 😀",
        "in\n  to",
        "C:\\new (x+y)",
    ]
    texts += [json.dumps(text).replace("/", "\\/") for text in texts]
    texts += [json.dumps(text) for text in texts]
    phrases = [
        "status: held",
        '"status": "held"',
        "zürich",
        "a/b",
        "in to",
        "😀",
        "C:\\new",
        "(x+y)",
        "x.y",
        "Z\\u00fc",
    ]
    page = open_edits(session(*(step("Read", {}, text) for text in texts)), {})
    for phrase in phrases:
        page.locator("#search").fill(phrase)
        expected = [f"t{n}" for n, text in enumerate(texts, 1) if any(Phrase(phrase).spans_in(folded(text)))]
        assert listed(page) == expected and bool(expected) == (phrase != "x.y"), phrase


@pytest.mark.parametrize("phrase", ["state: held", '"state": "held"', '"id":7,"state":"held"', '"depth": 2'])
def test_arguments_are_found_as_the_page_shows_them_and_as_json_has_them(open_edits, phrase):
    arguments = {"id": 7, "state": "held", "options": {"depth": 2}}
    page = open_edits(session(step("Set", arguments, "ok"), step("Set", {"state": "free"}, "held")), {"t1": DROP})
    page.locator("#search").fill(phrase)
    assert listed(page) == ["t1"]


def test_what_survives_in_a_message_is_found_there(open_edits):
    messages = session(step("Bash", {}, "KeyError: 17"), step("Read", {}, "x", text="That KeyError is the cause."))
    page = open_edits(messages, {"t1": DROP})
    assert listed(page) == ["t1", "t2"]
    page.locator("#search").fill("keyerror")
    expect(page.locator("#count")).to_have_text("1 of 2 calls and 1 message · 2 hits: 1 kept, 1 removed")
    expect(open_call(page, "m3").locator("pre")).to_have_text("That KeyError is the cause.")


def test_the_page_says_when_the_filter_hides_hits(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    page.locator("#outcome").select_option("dropped")
    expect(page.locator("#hidden")).to_be_hidden()
    page.locator("#search").fill("order_17")
    page.get_by_role("button", name="The filter hides 3 more rows").click()
    assert listed(page) == ["t1", "t2", "t3"]
    expect(page.locator("#hidden")).to_be_hidden()


def test_a_call_is_found_by_the_transcripts_own_id(open_report):
    page = open_report()
    page.locator("#search").fill("call_03")
    expect(page.locator("#count")).to_have_text("1 of 37 calls")


def test_a_phrase_is_literal_and_may_run_over_a_line_break(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    page.locator("#search").fill("(x+y) exit code")
    expect(page.locator("#count")).to_have_text("1 of 4 calls · 1 hit: 1 partly kept")
    page.locator("#search").fill("order.17")
    expect(page.locator("#count")).to_have_text("0 of 4 calls")


def test_an_open_call_shows_a_hit_that_was_removed(open_edits):
    page = open_edits(MIXED, {"t1": MIXED_EDITS["t1"]})
    page.locator("#search").fill("value_0_150 =")
    body = open_call(page, "t1")
    expect(body.locator("pre.removed").first).to_have_text(listing(300).split("\n")[149])
    expect(body.locator("pre.removed mark")).to_be_in_viewport()


@pytest.mark.parametrize("how", ["module", "script"])
def test_the_command_beside_a_removed_hit_runs_as_we_were_run(open_page, tmp_path, how):
    """Neither way is on the PATH, and the command is pasted into a shell in another folder."""
    clone = tmp_path / "a clone"
    shutil.copytree(Path(jevcompact.__file__).parent, clone / "jevcompact")
    script = tmp_path / "jevcompact"
    script.write_text(
        f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(clone)!r})\n"
        "from jevcompact.cli import main\nsys.exit(main())"
    )
    script.chmod(0o700)
    (clone / "in.json").write_text(json.dumps(session(*reads(8))))
    program = [sys.executable, "-S", "-m", "jevcompact"] if how == "module" else ["../jevcompact"]
    options = ["--keep", "0", "--archive", "it's $HOME", "--report", "../report.html"]
    subprocess.run([*program, "compact", "in.json", *options], cwd=clone, env={}, check=True, capture_output=True)

    page = open_page()
    page.locator("#search").fill("value_2_30 =")
    command = open_call(page, "t3").locator(".recall code").text_content()
    assert page.locator(".ref").text_content() in command
    assert "value_2_30 =" in subprocess.check_output(command, shell=True, cwd="/", env={}, text=True)


def test_a_dry_run_offers_no_reference(open_report, tmp_path):
    page = open_report(session(*reads(8)), "--keep", "0", "--archive", str(tmp_path / "archive"), "--dry-run")
    expect(page.locator("#recovery")).to_contain_text("saved no archive")
    assert open_call(page, "t3").locator(".recall").count() == 0


# Reading a call


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE])
def test_long_tool_names_and_one_line_json_fit_the_screen(open_report, viewport):
    records = json.dumps([{"id": n, "url": f"https://example.org/{n}"} for n in range(300)], separators=(",", ":"))
    page = open_report(session(step(LONG_TOOL, {"course": 7}, records)), viewport=viewport)
    open_call(page, "t1").locator(".fold summary").first.click()
    tool = page.locator("#t1 .tool")
    assert tool.text_content() == LONG_TOOL and tool.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE])
def test_rows_lead_with_what_tells_them_apart(open_edits, viewport):
    book = "/data/" + "quarterly-reports/" * 12 + "book.xlsx"
    cells = [step("read_range", {"workbook": book, "range": f"A{n}:F{n}"}, "ok") for n in (1, 2)]
    where = {"workdir": "/srv/app", "yield_time_ms": 1000}
    commands = [step("exec_command", {**where, "cmd": f"{verb} {'pkg/one ' * 40}"}, "ok") for verb in ("vet", "test")]
    page = open_edits(session(*cells, *commands), {}, viewport=viewport)
    starts = [label.split()[0] for label in page.locator(".row .arguments").all_text_contents()]
    assert starts == ["range=A1:F1", "range=A2:F2", "vet", "test"]
    assert page.locator("#t3 .arguments").evaluate("cell => cell.scrollWidth <= cell.clientWidth")


def test_arguments_keep_their_keys_at_every_depth(open_edits):
    edits = [{"old": "first", "new": "second"}, {"old": "third", "new": "fourth"}]
    edit = Edit("[a note]", input={"result": "a.py"})
    body = open_call(open_edits(session(step("Edit", {"result": "a.py", "edits": edits}, "")), {"t1": edit}), "t1")
    assert body.locator("dt strong").all_text_contents() == ["result", "edits", "result"]
    assert body.locator("pre.kept").all_text_contents() == ["a.py"]
    expect(body.locator("pre.removed")).to_have_text("[0].old: first [0].new: second [1].old: third [1].new: fourth")


def test_a_dropped_call_shows_its_short_values_open(open_edits):
    page = open_edits(session(step("Read", {"path": "a.py", "offset": 1}, listing(60))), {"t1": DROP})
    body = open_call(page, "t1")
    assert body.locator("pre.removed").all_text_contents() == ["a.py", "1"]
    expect(body.locator(".fold summary")).to_contain_text("lines 1–60")


def test_removed_text_is_folded_and_opens(open_edits):
    body = open_call(open_edits(MIXED, MIXED_EDITS), "t1")
    expect(body.locator("pre.kept").last).to_have_text("E  KeyError: 'order_17' (x+y)")
    expect(body.locator("pre.kept").last).to_be_in_viewport()
    expect(body.locator(".fold summary")).to_contain_text("lines 1–301")
    assert body.locator("pre.removed").all_text_contents() == ["exit code 1"]
    body.locator(".fold summary").click()
    expect(body.locator(".fold pre.removed")).to_have_text(f"😀 started\n{listing(300)}")


def test_of_repeated_lines_the_one_that_was_kept_is_shown(open_edits):
    text = "retrying\nfirst host\nretrying\nsecond host"
    body = open_call(open_edits(session(step("Bash", {}, text)), {"t1": keeping(text, "retrying")}), "t1")
    expect(body.locator(".text > *")).to_have_class(["removed", "kept", "removed"])


def test_a_fold_counts_the_blank_line_that_it_starts_with(open_edits):
    text = "first\n\nthird\n" + "4" * 400
    body = open_call(open_edits(session(step("Bash", {}, text)), {"t1": keeping(text, "first\n")}), "t1")
    expect(body.locator(".fold summary")).to_have_text("removed: 407 characters, lines 2–4")


def test_the_headings_sort_by_size(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    expect(page.locator("#headings > *")).to_have_text(["Call", "Tool", "Arguments", "Outcome", "Tokens", "After"])
    page.get_by_role("button", name="Tokens").click()
    assert listed(page) == ["t4", "t1", "t2", "t3"]
    page.get_by_role("button", name="Tokens").click()
    assert listed(page) == ["t3", "t2", "t1", "t4"]
    page.get_by_role("button", name="After").click()
    assert (listed(page)[0], listed(page)[-1]) == ("t1", "t4")


# Saying only what is true


def test_the_legend_the_rows_and_the_filter_use_the_same_words(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    in_rows = page.locator(".row .outcome").all_text_contents()
    assert in_rows == ["partly kept", "left as a note", "kept whole", "dropped"]
    assert set(page.locator("#legend li").all_text_contents()) == {*in_rows, "message", "removed text"}
    for call_id, words in zip(listed(page), in_rows):
        page.locator("#outcome").select_option(label=f"{words} (1)")
        assert listed(page) == [call_id]


def test_the_strip_shows_the_saving_in_the_headline(open_report):
    page = open_report()
    percent = int(re.search(r"(\d+)% less", page.locator("#headline").text_content())[1])
    assert painted_share(page, "before") > 0.995
    assert painted_share(page) == pytest.approx(1 - percent / 100, abs=0.007)


def test_removed_thinking_is_drawn_as_removed(open_report):
    messages = [{"role": "user", "content": "Fix it."}]
    for n in range(8):
        thinking = {"type": "thinking", "thinking": "Hmm. " * 8000, "signature": "signed"}
        use = {"type": "tool_use", "id": f"u{n}", "name": "Read", "input": {}}
        result = {"type": "tool_result", "tool_use_id": f"u{n}", "content": listing(60, n)}
        messages += [{"role": "assistant", "content": [thinking, use]}, {"role": "user", "content": [result]}]
    messages += [{"role": role, "content": "Go on."} for role in ("assistant", "user") * 3]
    page = open_report(messages, "--thinking", "drop", "--keep", "0")
    expect(page.locator("#legend")).to_contain_text("removed thinking")
    expect(page.locator("#details")).to_contain_text("8 thinking blocks removed")
    assert painted_share(page) < 0.2


def test_the_passages_that_the_model_chose_are_shown(open_report, tmp_path):
    (tmp_path / "advice.txt").write_text('{"t2": [9], "t3": [9, "value_2_30 = ... value_2_32 ="]}')
    page = open_report(session(*reads(8)), "--keep", "0.2", "--advice", str(tmp_path / "advice.txt"))
    expect(open_call(page, "t2").locator(".why")).to_contain_text("The model's advice asked for it.")
    body = open_call(page, "t3")
    expect(body.locator(".why")).to_contain_text("partly kept. The model chose these passages.")
    assert "\n".join(listing(60, 2).split("\n")[29:32]) in body.locator("pre.kept").all_text_contents()


@pytest.mark.parametrize("options", [[], ["--archive", "kept"]])
def test_a_listed_call_shows_the_line_that_the_agent_sees(open_report, options):
    page = open_report(session(step("Bash", {"command": "make"}, f"{listing(90)}\n3 failed"), *reads(8)), *options)
    line = open_call(page, "t2").locator("pre.kept").text_content()
    assert line.startswith("… Read src/m0.py") and f"\n{line}\n" in "\n".join(results_of(written())) + "\n"
    page.get_by_text("The list of removed calls").first.click()
    expect(page.locator("header pre")).to_contain_text(line)
    page.locator("#search").fill("3 failed")
    expect(page.locator("#count")).to_have_text("1 of 9 calls · 2 hits: 1 kept, 1 removed")


def test_a_lists_reference_finds_the_calls_that_it_covers(open_report):
    page = open_report(session(*reads(8)), "--archive", "kept")
    removed = page.locator(".row:not(.whole) .id").all_text_contents()
    page.locator("#search").fill(re.search(r"ref=(\w+) lists", "".join(results_of(written())))[1])
    assert listed(page) == removed != []


@pytest.mark.parametrize(("archive", "keep"), [("first", "1"), ("second", "1"), ("second", "0.5"), (None, "0.5")])
def test_after_a_second_compaction_only_what_the_archive_has_is_offered(open_report, archive, keep):
    advice = json.dumps({f"t{n + 1}": [9, f"value_{n}_30 ="] for n in range(4)})
    earlier = jevcompact.compact_to_budget(
        session(*reads(5, 300)), keep=0.1, advice=advice, archive=FolderArchive("first")
    )
    page = open_report(earlier.messages, "--keep", keep, *(["--archive", archive] if archive else []))
    expect(page.locator("#details")).to_contain_text("What an earlier compaction removed is not on this page")
    if keep == "1":
        assert page.locator(".row .outcome").all_text_contents()[:4] == ["shortened earlier"] * 4
    bodies = [open_call(page, call_id) for call_id in listed(page)]
    assert ("is not in this run's archive" in bodies[0].text_content()) == (archive != "first")
    commands = page.locator(".recall code").all_text_contents()
    assert bool(commands) == (archive == "first" or (archive, keep) == ("second", "0.5"))
    for command in commands:
        assert main(shlex.split(command[command.index(" recall ") :])) == 0


def test_a_missed_limit_does_not_look_like_success(open_report):
    messages = session(*reads(3), prompt="Read all this. " * 1000)
    expect(open_report(messages, "--token-limit", "900", exit_code=6).get_by_role("alert")).to_contain_text(
        "over the limit of 900"
    )
    page = open_report(messages, "--token-limit", "90000")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#headline")).to_contain_text("nothing removed")


def test_a_transcript_without_calls_claims_no_saving(open_report):
    expect(open_report([]).locator("#headline")).to_have_text("The transcript is empty")
    page = open_report([say("user", "Hello.")])
    expect(page.locator("#headline")).to_contain_text("nothing removed")
    expect(page.locator("#list")).to_be_hidden()


def test_transcript_text_stays_text(open_report):
    page = open_report(session(step(MARKUP, {MARKUP: {MARKUP: MARKUP}}, f"{MARKUP}\n" * 200)))
    page.locator("#search").fill("<img")
    expect(open_call(page, "t1").locator("pre").first).to_contain_text("</script><img src=x")
    assert (page.title(), page.locator("img").count()) == ("jevcompact report", 0)


def test_light_and_dark_differ(open_report):
    pages = [open_report(color_scheme=scheme) for scheme in ("light", "dark")]
    colours = [page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages]
    assert colours == ["rgb(251, 250, 248)", "rgb(20, 23, 26)"]


# Moving about


def test_a_click_in_the_strip_shows_its_call_and_back_undoes_it(open_report):
    page = open_report(session(*reads(500, lines=5)))
    page.locator("#search").press_sequentially("m7.py")
    click_strip(page, 0.9)
    expect(page.locator(".row[open] > summary")).to_be_in_viewport()
    assert 440 < int(page.locator(".row[open] .id").text_content()[1:]) < 460
    expect(page.locator("#search")).to_have_value("")
    expect(page.locator("#count")).to_have_text("500 of 500 calls")
    page.go_back()
    expect(page.locator("#search")).to_have_value("m7.py")
    expect(page.locator("#count")).to_contain_text("1 of 500 calls")
    assert listed(page) == ["t8"]
    page.go_back()
    expect(page.locator("#count")).to_have_text("500 of 500 calls")


def test_a_click_in_the_strip_keeps_a_filter_that_its_call_passes(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    page.locator("#outcome").select_option("dropped")
    click_strip(page, 0.8)
    expect(page.locator("#t4 .body")).to_be_visible()
    expect(page.locator("#count")).to_have_text("1 of 4 calls")


def test_the_view_is_restored_on_coming_back_from_another_page(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    page.locator("#search").fill("order_17")
    page.locator("#outcome").select_option("emptied")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#count")).to_contain_text("1 of 4 calls")
    assert (page.locator("#search").input_value(), page.locator("#outcome").input_value()) == ("order_17", "emptied")
    assert listed(page) == ["t2"]


def test_a_remembered_filter_and_page_that_no_longer_exist_are_forgotten(open_edits):
    page = open_edits(session(*reads(201, lines=2)), {f"t{n}": DROP for n in range(1, 202)})
    page.locator("#outcome").select_option("dropped")
    page.get_by_role("button", name="Next").click()
    open_edits(MIXED, {})
    page.reload()
    assert (listed(page), page.locator("#outcome").input_value()) == (["t1", "t2", "t3", "t4"], "")


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE])
def test_focus_never_hides_under_the_headings(open_edits, viewport):
    page = open_edits(session(*reads(100, lines=2)), {}, viewport=viewport)
    page.locator("#t60 > summary").focus()
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        focused, headings = page.locator(":focus").bounding_box(), page.locator("#headings").bounding_box()
        assert focused["y"] >= headings["y"] + headings["height"] - 1


def test_space_replays_the_strip(open_report):
    page = open_report(reduced_motion="no-preference")
    expect(page.locator("#strip")).to_have_attribute("data-progress", "1")
    shrunk = painted_share(page)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)
    page.keyboard.press("Space")
    assert painted_share(page) > 0.99 > shrunk
    page.clock.run_for(3000)
    assert (painted_share(page), page.evaluate("scrollY")) == (shrunk, 0)


def test_space_scrolls_once_the_strip_is_off_screen(open_report):
    page = open_report(session(*reads(100, lines=5)))
    page.evaluate("scrollTo(0, 600)")
    page.keyboard.press("Space")
    page.wait_for_function("() => scrollY > 900")


def test_space_scrolls_after_a_click_in_the_strip(open_report):
    page = open_report(session(*reads(100, lines=5)))
    click_strip(page, 0.3)
    reached = page.evaluate("scrollY")
    page.keyboard.press("Space")
    page.wait_for_function(f"() => scrollY > {reached + 300}")
    assert page.locator(".row[open]").count() == 1


def test_the_keyboard_alone_searches_and_opens_a_call(open_edits):
    page = open_edits(MIXED, MIXED_EDITS)
    page.keyboard.press("/")
    page.keyboard.type("pytest -x")
    for key in ["Tab"] * 5 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#t1 .body")).to_be_visible()


def test_many_calls_are_drawn_a_page_at_a_time_and_all_are_searched(open_edits):
    page = open_edits(session(*reads(2000, lines=2)), {})
    page.get_by_role("button", name="Next").click()
    assert listed(page) == [f"t{n}" for n in range(201, 401)]
    expect(page.locator("#t201 > summary")).to_be_focused()
    expect(page.locator("#t201")).to_be_in_viewport()
    page.locator("#search").fill("value_1999_2")
    assert listed(page) == ["t2000"]


def test_a_huge_result_is_drawn_a_portion_at_a_time_and_searched_to_its_end(open_edits):
    page = open_edits(session(step("Read", {}, listing(20_000))), {})
    body = open_call(page, "t1")
    first = body.locator("pre").text_content()
    body.locator(".more").press("Enter")
    expect(body.locator("pre").last).to_be_focused()
    both = "".join(body.locator("pre").all_text_contents())
    assert len(first) < len(both) < 50_000 and listing(20_000).startswith(both)
    page.locator("#search").fill("value_0_19999 ")
    expect(open_call(page, "t1").locator("mark")).to_be_in_viewport()
