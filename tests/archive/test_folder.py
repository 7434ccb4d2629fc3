import os
import subprocess
import sys
from pathlib import Path

import pytest

from jevcompact import ArchiveError, FolderArchive, compact_to_budget, recall
from tests.builders import reads, session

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
        "for n in range(150):\n"
        "    archive[f'{n % 3:010}'] = 'x' * 200_000\n"
        "    assert all(len(entry) == 200_000 for entry in archive.values())\n"
    )
    command = [sys.executable, "-c", script, str(tmp_path / "shared")]
    processes = [subprocess.Popen(command, cwd=Path(__file__).parents[2]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert len(os.listdir(tmp_path / "shared")) == 3
