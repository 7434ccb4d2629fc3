import os
import subprocess
import sys
from pathlib import Path

import pytest

from jevcompact import ArchiveError, FolderArchive, compact_to_budget, recall
from tests.builders import reads, session, step

REF = "0123456789"


def test_it_is_a_mapping_that_keeps_any_text_exactly(tmp_path):
    archive, text = FolderArchive(tmp_path / "a" / "b"), "one\r\ntwo\r\ud83d\x00 日本"
    assert dict(archive) == {} and not (tmp_path / "a").exists()
    archive[REF] = text
    (tmp_path / "a" / "b" / "README.txt").write_text("not an entry")
    assert dict(FolderArchive(archive.path)) == {REF: text}
    del archive[REF]
    assert REF not in archive and len(archive) == 0


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_it_is_private_to_the_user(tmp_path):
    FolderArchive(tmp_path / "new")[REF] = "secret"
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "new", tmp_path / "new" / f"{REF}.txt")] == [
        0o700,
        0o600,
    ]


@pytest.mark.parametrize("ref", ["../outside", "/outside", f"{REF}\n", "", None])
def test_only_a_reference_reaches_a_path(tmp_path, ref):
    (tmp_path / "outside.txt").write_text("private")
    archive = FolderArchive(tmp_path / "inner")
    archive[REF] = "entry"
    assert archive.get(ref) is None and "private" not in recall(archive, ref)
    with pytest.raises(KeyError):
        archive[ref] = "x"


def test_a_write_that_fails_leaves_no_file(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("no space left")

    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(ArchiveError, match="no space left"):
        compact_to_budget(session(*reads(3)), archive=FolderArchive(tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_a_file_in_the_folders_place_is_named(tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(ArchiveError, match="taken"):
        compact_to_budget(session(*reads(3)), archive=FolderArchive(tmp_path / "taken"))


def test_processes_that_share_a_folder_see_only_whole_entries(tmp_path):
    script = (
        "import sys; from jevcompact import FolderArchive\n"
        "archive = FolderArchive(sys.argv[1])\n"
        "for n in range(40):\n"
        "    archive[f'{n % 3:010}'] = 'x' * 200_000\n"
        "    assert all(len(entry) == 200_000 for entry in archive.values())\n"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "shared")]
    processes = [subprocess.Popen(command, cwd=Path(__file__).parents[2]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(os.listdir(tmp_path / "shared")) == 3


def test_a_compaction_syncs_once_after_all_its_entries(tmp_path, monkeypatch):
    syncs = []
    monkeypatch.setattr(os, "sync", lambda: syncs.append(len(os.listdir(tmp_path))))
    for _ in range(2):  # the second has nothing new to save
        compact_to_budget(session(*reads(20)), archive=FolderArchive(tmp_path))
    assert syncs == [len(os.listdir(tmp_path))] and syncs[0] > 10


@pytest.mark.parametrize("size", [0, 1, 1000])
def test_a_file_that_was_cut_short_is_repaired_when_its_call_is_saved_again(tmp_path, size):
    archive, messages = FolderArchive(tmp_path), session(step("Bash", {}, "日本\n" * 2000))
    ref = compact_to_budget(messages, archive=archive).decisions[0].ref
    os.truncate(tmp_path / f"{ref}.txt", size)
    assert "damaged" in recall(archive, ref)
    assert compact_to_budget(messages, archive=archive).decisions[0].ref == ref
    assert "日本\n" * 2000 in recall(archive, ref)


def test_only_old_drafts_are_cleared(tmp_path):
    for name in (".jevcompact-killed", ".jevcompact-busy", ".other"):
        (tmp_path / name).touch()
    for name in (".jevcompact-killed", ".other"):
        os.utime(tmp_path / name, (0, 0))
    FolderArchive(tmp_path)[REF] = "entry"
    assert sorted(os.listdir(tmp_path)) == [".jevcompact-busy", ".other", f"{REF}.txt"]
