import json
import os
import re
import shlex
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from jevcompact import FolderArchive, collect_tool_calls, compact_to_budget, recall
from jevcompact.cli import main, shell
from jevcompact.cli.notice import archive_in, is_notice
from tests.archive.helpers import refs_in
from tests.jev.standin import StandIn

ID, OTHER_ID = "11111111-aaaa-4aaa-8aaa-111111111111", "11112222-bbbb-4bbb-8bbb-222222222222"
OUTPUTS = ["\n".join(f"step {n} of run {run} went well" for n in range(200)) for run in range(4)] + ["fine"] * 3


def claude_rows(prefix="", session=ID):
    messages = [("user", "Mend the build.")]
    for number, output in enumerate(OUTPUTS):
        use = {"type": "tool_use", "id": f"call{number}", "name": "Bash", "input": {"command": "make"}}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": output}
        messages += [("assistant", [{"type": "text", "text": "Again."}]), ("assistant", [use]), ("user", [result])]
    rows = []
    for at, (role, content) in enumerate(messages):
        reply = {"id": f"reply{(at - 1) // 3}", "usage": {"input_tokens": 9000}} if role == "assistant" else {}
        links = {"uuid": f"{prefix}{at}", "parentUuid": f"{prefix}{at - 1}" if at else None, "sessionId": session}
        rows.append({"type": role, **links, "message": {"role": role, "content": content, **reply}})
    return rows


def codex_rows(folder):
    items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Mend the build."}]}]
    for number, output in enumerate(OUTPUTS):
        items.append({"type": "function_call", "call_id": f"call{number}", "name": "shell", "arguments": "{}"})
        items.append({"type": "function_call_output", "call_id": f"call{number}", "output": output})
    count = {"type": "token_count", "info": {"last_token_usage": {"total_tokens": 9000}, "model_context_window": 272}}
    return [
        {"type": "session_meta", "payload": {"id": ID, "cwd": str(folder)}},
        *({"type": "response_item", "payload": item} for item in items),
        {"type": "event_msg", "payload": count},
    ]


def save(path, rows, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def load(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")
    return Path.cwd()


@pytest.fixture
def claude_folder(scratch_home, project):
    return scratch_home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project))


@pytest.fixture
def rollout(scratch_home):
    return scratch_home / f".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{ID}.jsonl"


@pytest.fixture
def session(capsys):
    """Runs the command. Gives the copy, the words of the printed command, and the messages."""

    def run(*arguments, code=0):
        assert main(["session", *map(str, arguments)]) == code
        out, err = capsys.readouterr()
        wrote = re.search("^Wrote (.+)$", err, re.MULTILINE)
        return wrote and Path(wrote[1]), shlex.split(out), err

    return run


def test_a_claude_code_copy_has_a_new_id_no_usage_and_the_same_permissions(session, claude_folder):
    original = save(claude_folder / f"{ID}.jsonl", claude_rows())
    original.chmod(0o640)
    log = original.read_bytes()
    copy, command, _ = session()
    rows = load(copy)
    assert command == ["claude", "--resume", copy.stem] and copy.parent == claude_folder
    assert {row["sessionId"] for row in rows} == {copy.stem} != {ID}
    assert {row["message"]["usage"]["input_tokens"] for row in rows if row["type"] == "assistant"} == {0}
    assert stat.S_IMODE(copy.stat().st_mode) == 0o640
    assert copy.stat().st_size < 0.6 * len(log) and original.read_bytes() == log


def test_a_codex_copy_goes_where_the_client_looks(session, project, scratch_home):
    copy, command, _ = session(save(project / "saved.jsonl", codex_rows(project)))
    meta, *_, count = load(copy)
    assert command == ["codex", "resume", meta["payload"]["id"]] and ID not in copy.read_text(encoding="utf-8")
    assert [copy] == list(scratch_home.glob(f".codex/sessions/*/*/*/rollout-*-{command[2]}.jsonl"))
    assert count["payload"]["info"] == {"last_token_usage": {"total_tokens": 0}, "model_context_window": 272}


def test_no_repaired_link_leads_back_over_a_plugins_boundary(session, claude_folder):
    old, new = claude_rows("old"), claude_rows("new")
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "boundary", "parentUuid": None}
    new[0]["parentUuid"] = "boundary"
    for result in new[3::3]:
        result["parentUuid"] = result["parentUuid"].replace("new", "old")
    save(claude_folder / f"{ID}.jsonl", [*old, boundary, *new])
    with StandIn() as jev:
        copy, _, _ = session("--rule", "threshold", "--base-url", jev.url)
    notice, *live = load(copy)[len(old) + 1 :]
    assert notice["parentUuid"] == "boundary"
    gone = {row["uuid"] for row in new} - {row["uuid"] for row in live}
    assert len(gone) >= 6
    for previous, row in zip([notice, *live], live):
        if '"tool_result"' not in json.dumps(row):  # the client forgives such a link only in a result
            assert row["parentUuid"] == previous["uuid"]


@pytest.mark.parametrize(("codex_age", "client"), [(1, "codex"), (9, "claude")])
def test_the_default_is_this_folders_newest_session(session, claude_folder, rollout, project, codex_age, client):
    newest = {
        "claude": save(claude_folder / f"{ID}.jsonl", claude_rows(), age=5),
        "codex": save(rollout, codex_rows(project), age=codex_age),
    }
    save(claude_folder / f"{OTHER_ID}.jsonl", claude_rows(), age=6)
    save(claude_folder / "agent-1.jsonl", claude_rows())
    save(rollout.with_name("rollout-elsewhere.jsonl"), codex_rows("/elsewhere"))
    assert f"Read {newest[client]}" in session()[2]


def test_a_second_run_starts_from_the_original_again(session, claude_folder):
    original = save(claude_folder / f"{ID}.jsonl", claude_rows(), age=5)
    assert [f"Read {original}" in session()[2] for _ in range(2)] == [True, True]


def test_an_id_may_be_shortened_while_it_is_unique(session, claude_folder):
    for each in (ID, OTHER_ID):
        save(claude_folder / f"{each}.jsonl", claude_rows(session=each))
    assert "2 sessions" in session(ID[:4], code=2)[2]
    assert f"{OTHER_ID}.jsonl" in session(OTHER_ID[:8])[2]


def test_a_copy_elsewhere_is_resumed_by_its_quoted_path(session, project):
    copy, command, _ = session(save(project / "it's; $HOME" / "log.jsonl", claude_rows()))
    assert command == ["claude", "--resume", str(copy)]


@pytest.mark.parametrize("arguments", [["--dry-run"], ["--keep", "1"]])
def test_no_copy_is_written_in_vain(session, claude_folder, arguments):
    original = save(claude_folder / f"{ID}.jsonl", claude_rows())
    assert session(*arguments)[:2] == (None, []) and list(claude_folder.iterdir()) == [original]


def test_what_is_no_session_is_refused(session, project):
    assert "no Claude Code or Codex session" in session(code=4)[2]
    assert "no such file or session" in session("missing", code=4)[2]
    chat = save(project / "chat.jsonl", [{"role": "user", "content": "Hello."}] * 2)
    assert "jevcompact compact" in session(chat, code=3)[2]


@pytest.mark.parametrize(
    "stub",
    [
        [],
        [{"type": "summary", "summary": "A title", "leafUuid": "1"}],
        [
            {"type": "user", "message": {"role": "user", "content": "<command-name>/exit</command-name>"}},
            {"type": "assistant", "message": {"role": "assistant", "model": "<synthetic>", "content": "None needed."}},
        ],
    ],
)
def test_a_newer_log_with_no_conversation_hides_no_session(session, claude_folder, rollout, project, stub):
    original = save(claude_folder / f"{ID}.jsonl", claude_rows(), age=5)
    save(claude_folder / f"{OTHER_ID}.jsonl", stub)
    (claude_folder / "gone.jsonl").symlink_to("nowhere")
    save(rollout, codex_rows(project)[:2])
    assert f"Read {original}" in session()[2]


@pytest.fixture
def rewound(rollout, project):
    """The log that takes over from `rollout` when its last call is undone."""
    meta, *rows = codex_rows(project)
    size = save(rollout, [meta, *rows[:-3]]).stat().st_size
    save(rollout, [meta, *rows])
    meta["payload"]["history_base"] = {"thread_id": ID, "end_byte_offset": size}
    prompt = {"type": "response_item", "payload": {"type": "message", "role": "user", "content": "Later."}}
    return save(rollout.with_name(f"{rollout.stem}_{OTHER_ID}.jsonl"), [meta, prompt], age=5)


@pytest.mark.parametrize("arguments", [[], [ID[:8]]])
def test_a_rewind_is_followed_whichever_file_was_touched_last(session, rewound, arguments):
    text = session(*arguments)[0].read_text(encoding="utf-8")
    assert "Later." in text and "call5" in text and "call6" not in text
    assert "history_base" not in text and text.count("session_meta") == 1


def test_the_log_from_before_a_rewind_is_refused(session, rollout, rewound):
    assert f"goes on in {rewound}" in session(rollout, code=3)[2]


def test_a_session_whose_earlier_history_is_damaged_or_gone_is_refused(session, rollout, rewound):
    rollout.write_bytes(rollout.read_bytes()[:-2000])
    assert "has been cut" in session(ID, code=3)[2]
    rollout.unlink()
    assert f"the log of {ID}, which is missing" in session(ID, code=4)[2]
    assert list(rewound.parent.iterdir()) == [rewound]


def test_compact_says_that_it_sees_only_part_of_a_rewound_session(rewound, capsys):
    assert main(["compact", str(rewound), "--dry-run"]) == 0
    assert "earlier history is in another file" in capsys.readouterr().err


def test_a_session_id_in_the_rows_cannot_name_another_folder(session, project):
    (project / "private").mkdir()
    (project / "private/key").touch()
    session(save(project / "logs/saved.jsonl", claude_rows(session="../private")))
    assert list(project.rglob("key")) == [project / "private/key"]


def test_on_windows_a_path_is_in_double_quotes_or_not_in_the_command(project, monkeypatch, capsys):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    for name, command in (("it's a & b", r'claude --resume ".*it\'s a & b.*"'), ("%PATH%", r"claude --resume [\w-]+")):
        assert main(["session", str(save(project / name / "log.jsonl", claude_rows()))]) == 0
        assert re.fullmatch(command + "\n", capsys.readouterr().out)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_copy_is_plain_utf_8_and_ends_its_last_line(session, project, encoding):
    (project / "saved.jsonl").write_text("\n".join(map(json.dumps, claude_rows())), encoding=encoding)
    data = session("saved.jsonl")[0].read_bytes()
    assert data.startswith(b'{"parentUuid"') and data.endswith(b"}\n")


def check_originals(copy):
    """The copy has one notice, and the folder that it names has all that the outputs have lost."""
    text = copy.read_text(encoding="utf-8")
    [folder] = re.findall(r"in the text file (.*?)/REF\.txt", text)
    archive = FolderArchive(folder)
    listings = "".join(recall(archive, ref) for ref in refs_in(text))
    recalled = "".join(recall(archive, ref) for ref in refs_in(text + listings))
    assert recalled and all(output in recalled or json.dumps(output) in text for output in OUTPUTS)
    return Path(folder)


@pytest.fixture(params=["claude", "codex"])
def original(request, claude_folder, rollout, project):
    if request.param == "claude":
        return save(claude_folder / f"{ID}.jsonl", claude_rows())
    return save(rollout, codex_rows(project))


@pytest.mark.parametrize("first_archive", [[], ["--archive", "my. originals"]])
def test_a_copy_of_a_copy_has_one_notice_and_needs_no_earlier_folder(session, original, first_archive):
    copy, command, err = session(original, "--keep", 0.6, *first_archive)
    folder = check_originals(copy)
    assert f"The originals are in {folder}\n" in err and (first_archive or command[-1] in folder.parts)
    for options in (["--keep", 0.5], ["--token-limit", 800, "--preserve-recent-messages", 2]):
        copy, _, _ = session(copy, *options)
        shutil.rmtree(folder)
        folder = check_originals(copy)


def test_recall_finds_a_copys_originals_without_being_told_where(session, original, capsys):
    ref = re.search(r"ref=([0-9a-f]+)", session(original)[0].read_text(encoding="utf-8"))[1]
    assert main(["recall", ref]) == 0
    out = capsys.readouterr().out
    assert any(output in out for output in OUTPUTS[:4])


def test_the_originals_of_a_forks_parent_come_along(session, claude_folder):
    rows = compact_to_budget(claude_rows(), archive=FolderArchive(claude_folder / OTHER_ID / "jevcompact")).messages
    copy, _, _ = session(save(claude_folder / f"{ID}.jsonl", rows))
    shutil.rmtree(claude_folder / OTHER_ID)
    check_originals(copy)


@pytest.mark.parametrize("failing", [".txt", ".jsonl"])
def test_a_failed_write_leaves_nothing_behind(session, original, scratch_home, monkeypatch, failing):
    def replace(draft, target, real=os.replace):
        if str(target).endswith(failing):
            raise OSError(28, "No space left on device")
        real(draft, target)

    save(scratch_home / ".claude/tasks" / ID / "1.json", [{}])
    before = set(scratch_home.rglob("*"))
    monkeypatch.setattr(os, "replace", replace)
    copy, command, err = session(original, code=4)
    assert (copy, command, set(scratch_home.rglob("*"))) == (None, [], before) and "No space left" in err


def test_the_notice_stays_in_the_chain_when_the_first_row_is_written_twice(session, claude_folder):
    first, *rest = claude_rows()
    notice, *rows = load(session(save(claude_folder / f"{ID}.jsonl", [first, first, *rest]))[0])
    assert notice["isMeta"] and [row["parentUuid"] for row in rows[:3]] == [notice["uuid"], notice["uuid"], "0"]


@pytest.mark.parametrize(("model", "thoughts"), [("claude-opus-5-6", 0), ("claude-sonnet-4-5", 1)])
def test_a_copy_has_no_thinking_that_the_notice_would_make_stale(session, claude_folder, model, thoughts):
    rows = claude_rows()
    rows[-3]["message"].update(model=model, content=[{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}])
    copied = load(session(save(claude_folder / f"{ID}.jsonl", rows))[0])
    assert json.dumps(copied).count("Hm.") == thoughts
    assert [row["parentUuid"] for row in copied[1:]] == [row["uuid"] for row in copied[:-1]]


def test_an_image_is_a_file_in_the_folder_of_a_copy_and_of_its_copy(session, claude_folder):
    rows = claude_rows()
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cGl4ZWxz"}}
    rows[3]["message"]["content"][0]["content"] = [{"type": "text", "text": OUTPUTS[0]}, image]
    copy = save(claude_folder / f"{ID}.jsonl", rows)
    for keep in (0.6, 0):
        copy = session(copy, "--keep", keep, "--archive", f"kept{keep}")[0]
        assert [path.read_bytes() for path in check_originals(copy).glob("*.png")] == [b"pixels"]


def test_the_notice_of_an_earlier_release_is_recognised():
    notice = (
        "jevcompact has shortened older tool calls in this conversation. Where a note says recall ref=REF, the whole "
        "original is in the text file /a b/REF.txt. Read or search that file when you need what was removed."
    )
    assert is_notice(notice) and archive_in(notice) == Path("/a b")


def test_a_parallel_call_stays_live_when_its_replys_thinking_and_other_calls_go(session, claude_folder):
    rows = claude_rows()
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    rows[1]["message"].update(model="claude-opus-5-6", content=[thinking])
    rows[4] = {**rows[4], "type": "attachment", "attachment": {"type": "hook_success"}}
    del rows[4]["message"], rows[7]
    for use in (rows[5], rows[7]):
        use["message"]["id"] = "reply0"
    rows[7]["parentUuid"], rows[9]["parentUuid"] = rows[5]["uuid"], rows[6]["uuid"]  # the chain passes call2 by
    with StandIn(answer=lambda name: 0.9 if name.endswith("_t3") else 0.1) as jev:
        copy, _, _ = session(save(claude_folder / f"{ID}.jsonl", rows), "--rule", "threshold", "--base-url", jev.url)
    live = [call.tool_use_id for call in collect_tool_calls(load(copy))]
    assert "call2" in live and "call1" not in live and "Hm." not in copy.read_text(encoding="utf-8")
