"""The envelopes and encodings in which a transcript reaches the command line."""

import bz2
import gzip
import json
import lzma
import re

import pytest

from jevcompact import InvalidTranscript, LimitExceeded, compact_to_budget
from jevcompact.cli import files, main
from jevcompact.cli.documents import parse
from jevcompact.formats.base import REMOVED
from tests.formats.stories import plain_story
from tests.formats.writers import WRITERS


def written(name):
    story = plain_story()
    story[0].prompt = "Répare 日本語 \u2028 \x85 🙂"
    return WRITERS[name].write(story)


def lines_of(rows):
    """With spacing that we would never write, so that a rewritten line shows."""
    return [json.dumps(row, ensure_ascii=False, separators=(" , ", " : ")) + "\n" for row in rows]


def rows_of(data):
    return [json.loads(line) for line in data.splitlines() if line.strip()]


CHAT, LOG = written("openai-chat"), written("claude-code")


@pytest.fixture
def run(tmp_path, capsysbinary):
    def run(data, *options):
        (tmp_path / "in").write_bytes(data.encode() if isinstance(data, str) else data)
        code = main(["compact", str(tmp_path / "in"), *options])
        out, err = capsysbinary.readouterr()
        return code, out, err.decode()

    return run


@pytest.mark.parametrize(
    ("name", "wrap"),
    [
        ("plain", list),
        ("anthropic", lambda messages: {"model": "m", "system": "Be brief.", "messages": messages, "top_p": 0.5}),
        ("openai-responses", lambda items: {"input": items, "tools": [], "store": False}),
        ("openai-chat", lambda messages: {"info": {"cost": 1}, "history": messages}),
        ("langchain-data", lambda messages: {"messages": messages}),
    ],
)
@pytest.mark.parametrize("indent", [None, "\t"])
def test_the_envelope_and_its_indentation_come_back(run, name, wrap, indent):
    messages = written(name)
    layout = {"indent": indent} if indent else {"separators": (",", ":")}
    code, out, _ = run(json.dumps(wrap(messages), ensure_ascii=False, **layout))
    expected = json.dumps(wrap(compact_to_budget(messages).messages), ensure_ascii=False, **layout)
    assert (code, out.decode()) == (0, expected)


@pytest.mark.parametrize("removed", [[0], [1], [3], [0, 1], [2, 3], [0, 1, 2, 3]])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_removed_message_takes_its_comma_along(removed, indent):
    messages = [{"role": "user", "content": f"], {n}"} for n in range(4)]
    document = parse(json.dumps({"a": [1], "messages": messages, "z": {}}, indent=indent).encode())
    items = [REMOVED if n in removed else item for n, item in enumerate(document.items)]
    left = [message for n, message in enumerate(messages) if n not in removed]
    assert json.loads(document.render(items)) == {"a": [1], "messages": left, "z": {}}


def test_untouched_messages_and_the_envelope_stay_byte_for_byte(run):
    first = '{ "role":"user" , "content":"caf\\u00e9 \\/", "n":-0, "n":1.0 }'
    opening, closing = f' {{"messages":7, "top_p":1E0,\n "mess\\u0061ges" : [ {first} ,', '] ,"a":1,"a":2}\n\n'
    _, out, _ = run(opening + json.dumps(CHAT)[1:-1] + closing)
    assert out.startswith(opening.encode()) and out.endswith(closing.encode())
    assert json.loads(out)["messages"] == compact_to_budget([json.loads(first), *CHAT]).messages


@pytest.mark.parametrize("number", ["1e999", "1234567890123456789.25", "0.10"])
@pytest.mark.parametrize("form", ["value", "lines", "--json"])
def test_numbers_keep_their_spelling_even_in_an_edited_message(run, number, form):
    messages = [{**message, "meta": ["@@"]} for message in CHAT]
    text = "".join(lines_of(messages)) if form == "lines" else json.dumps(messages)
    _, out, _ = run(text.replace('"@@"', number), *([form] if form == "--json" else []))
    assert b"[jevcompact: " in out
    assert re.findall(r'"meta"\s*:\s*\[\s*([^\s\]]+)', out.decode()) == [number] * len(compact_to_budget(CHAT).messages)


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"dataclasses"}))
def test_untouched_json_lines_stay_byte_for_byte(run, name):
    rows = written(name)
    expected = compact_to_budget(rows).messages
    _, out, _ = run("".join(lines_of(rows)))
    assert rows_of(out) == expected != rows
    untouched = [line.encode() for line, row in zip(lines_of(rows), rows) if any(row is new for new in expected)]
    assert [line for line in out.splitlines(keepends=True) if b" : " in line[:40]] == untouched != []


def test_a_wrapper_with_one_log_row_a_line_is_one_value(run):
    code, out, err = run('{"messages": [\n' + ",\n".join(map(json.dumps, LOG)) + "\n]}")
    assert (code, json.loads(out)) == (0, {"messages": compact_to_budget(LOG).messages})
    assert "warning" not in err


@pytest.mark.parametrize(
    "stray",
    [b'{"type": "user", "mess', b"[1, 2]", b"[INFO] started", b'{"a": 1}{"b": 2}', b'{"a": "\xff"}'],
)
@pytest.mark.parametrize("position", [0, 5, len(LOG)])
def test_a_torn_or_foreign_line_of_a_log_passes_through_with_a_warning(run, stray, position):
    lines = [line.encode() for line in lines_of(LOG)]
    lines.insert(position, stray + b"\n")
    code, out, err = run(b"".join(lines))
    kept = out.splitlines()
    kept.remove(stray)
    assert code == 0
    assert list(map(json.loads, kept)) == compact_to_budget(LOG).messages
    assert f"line {position + 1} is not one JSON object" in err


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda line: line + ",", "Extra data"),
        (lambda line: f"12:00 {line}", "Extra data"),
        (lambda line: line[:-5], "column"),
        (lambda line: f"{line[:90]}\n{line[90:]}", "column"),
    ],
)
def test_a_log_that_is_mostly_unreadable_is_refused(run, damage, cause):
    *lines, last = map(json.dumps, LOG)
    code, out, err = run("\n".join([*map(damage, lines), last]))
    assert (code, out) == (3, b"") and cause in err and re.search(r"line \d", err)


def test_so_is_one_that_has_lost_its_line_breaks(run):
    first, *rest = [json.dumps(row) for row in LOG if "message" in row]
    code, out, err = run(f"{first}\n{''.join(rest)}")
    assert (code, out) == (3, b"") and "line 2 is not one JSON object" in err


ENCODINGS = [
    ("", "utf-8"),
    ("", "utf-16-le"),
    *(("\ufeff", f"utf-{each}") for each in ("8", "16-le", "16-be", "32-le")),
]


@pytest.mark.parametrize(("mark", "encoding"), ENCODINGS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("as_lines", [True, False], ids=["lines", "value"])
def test_files_as_people_save_them(run, mark, encoding, newline, as_lines):
    text = "\n \n".join(lines_of(LOG)) if as_lines else json.dumps(LOG, indent=1, ensure_ascii=False)
    data = f"{mark}\n{text}".replace("\n", newline).encode(encoding)
    assert run(data, "--keep", "1")[:2] == (0, data)

    code, out, err = run(data)
    assert (code, "warning" in err) == (0, False)
    assert json.detect_encoding(out) == json.detect_encoding(data)
    text = out.decode(json.detect_encoding(out))
    assert text.count("\n") == text.count(newline)
    assert (rows_of(text.encode()) if as_lines else json.loads(text)) == compact_to_budget(LOG).messages


def test_lines_that_end_in_a_bare_carriage_return(run):
    assert rows_of(run("".join(lines_of(LOG)).replace("\n", "\r"))[1]) == compact_to_budget(LOG).messages


def test_a_missing_final_newline_stays_missing(run):
    assert run("".join(lines_of(LOG)).rstrip())[1].endswith(b"}")


def test_a_lone_surrogate_is_written_as_its_escape(run):
    messages = [{"role": "user", "content": "\ud83d cut in two"}, *CHAT]
    assert json.loads(run(json.dumps(messages))[1].decode("utf-8"))[0] == messages[0]


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "the input is empty"),
        (b"\xef\xbb\xbf \r\n", "the input is empty"),
        (b'[\n {"role": "user",}\n]', "line 2, column 1[78]: not valid JSON"),
        (b'{"messages": []}\n{"messages": []}\n', "line 2, column 1: .* more after the first"),
        (b'{"role": "user", "content": "a"}\n\n{"role": "us', "line 3 is not one JSON object"),
        (b'[{"role": "user", "content": "caf\xe9"}]', "not JSON text: 'utf-8' codec"),
        (b"\xff\xfe[\x00]", "not JSON text: 'utf-16"),
        (gzip.compress(b"[]", mtime=0), "compressed with gzip"),
        (lzma.compress(b"[]"), "compressed with xz"),
        (bz2.compress(b"[]"), "compressed with bzip2"),
        (b"```json\n[]\n```", "line 1, column 1: .* at '```json"),
        (b'[{"role": "user"},\n]', "comma before"),
        (b'[{"role": "user", "content": "cut of', "ends too early"),
        (b"42", "expected a list of messages"),
        (b'{\n"messages": "none"}', "expected a list of messages"),
    ],
)
def test_what_is_no_transcript_is_refused_with_its_place(data, complaint):
    with pytest.raises(InvalidTranscript, match=complaint):
        parse(data)


def test_a_bad_message_is_named_by_its_line_or_its_index(run):
    messages = [*CHAT[:2], {"role": "user", "content": 7}, *CHAT[2:]]
    assert "line 5: content must be" in run("\n".join(lines_of(messages)))[2]
    assert "message 2: content must be" in run(json.dumps(messages))[2]


@pytest.mark.parametrize("levels", [201, 100_000])
@pytest.mark.parametrize("template", [b"[%s]", b'{"role": "user"}\n{"a": %s}'], ids=["value", "lines"])
def test_deep_nesting_is_refused(levels, template):
    with pytest.raises(LimitExceeded, match="200 levels"):
        parse(template % (b"[" * (levels - 1) + b"]" * (levels - 1)))


@pytest.mark.parametrize("levels", [300, 900, 5000])
def test_deep_nesting_in_a_log_is_passed_through_or_refused(run, levels):
    nest = '{"a":' * levels + "1e0" + "}" * levels
    code, out, err = run("".join(lines_of([{**row, "extra": "@@"} for row in LOG])).replace('"@@"', nest))
    assert out.count(nest.encode()) == out.count(b"\n") > 0 if code == 0 else (code, "200 levels" in err) == (5, True)


def test_a_file_over_the_size_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr(files, "MAX_SIZE", 100)
    code, _, err = run(json.dumps(CHAT, indent=1))
    assert code == 5 and "256 MB" in err


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("claude-code", {"type": "system", "subtype": "compact_boundary", "uuid": "boundary", "parentUuid": None}),
        ("codex", {"type": "compacted", "payload": {"message": "So far, so good."}}),
    ],
)
def test_rows_before_a_summary_need_no_parsing_and_the_result_is_the_same(run, name, summary):
    rows = [*written(name) * 5, summary, *written(name)]
    lines = lines_of(rows)
    lines.insert(60, '{"type": "torn\n')
    text = "".join(lines)
    assert {} in parse(text.encode(), skip_dead_rows=True).items

    expected = compact_to_budget(rows)
    _, out, err = run(text)
    assert "line 61 is not" in err and rows_of(out.replace(lines[60].encode(), b"")) == expected.messages != rows
    assert json.loads(run(text, "--json")[1])["messages"] == expected.messages
    assert json.loads(run(text, "--json", "--dry-run")[1])["decisions"] == expected.to_dict()["decisions"]


@pytest.mark.parametrize(
    ("model", "option", "stays"),
    [("deepseek-chat", "auto", True), ("claude-opus-5-6", "auto", False), ("deepseek-chat", "drop", False)],
)
def test_the_model_in_a_request_body_decides_what_becomes_of_thinking(run, model, option, stays):
    thinking = {"type": "thinking", "thinking": "Pondering.", "signature": "signed"}
    reply = {"role": "assistant", "content": [thinking, {"type": "text", "text": "Done."}]}
    messages = [*written("anthropic"), {"role": "user", "content": "And?"}, reply, {"role": "user", "content": "Ta."}]
    _, out, _ = run(json.dumps({"model": model, "messages": messages}), "--thinking", option)
    assert (b"Pondering." in out) == stays
