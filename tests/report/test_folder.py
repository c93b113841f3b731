import shutil
import subprocess
from pathlib import Path

import pytest

from shopperlens.common.errors import InputError
from shopperlens.report.folder import publishing

NAMES = ["a.csv", "b.html"]


def publish(out, text, names=NAMES):
    with publishing(out, NAMES) as draft:
        for name in names:
            (draft / name).write_text(text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_replaces_ours_removes_the_stale_and_leaves_the_rest(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    publish(tmp_path, "old")
    (tmp_path / ".shopperlens-draft-killed").mkdir()
    publish(tmp_path, "new", ["a.csv"])
    shown = {name: text for name, text in contents(tmp_path).items() if name[0] != "."}
    assert shown == {"a.csv": b"new", "mine.txt": b"mine"}


@pytest.mark.parametrize("edited", [False, True])
def test_a_file_that_is_not_ours_stops_the_run(tmp_path, edited):
    if edited:
        publish(tmp_path, "old")
    (tmp_path / "a.csv").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"a\.csv would be replaced"):
        publish(tmp_path, "new")
    assert contents(tmp_path) == before


def test_an_interrupted_run_leaves_no_trace(tmp_path):
    publish(tmp_path, "old")
    before = contents(tmp_path)
    for out in (tmp_path, tmp_path / "new"):
        with pytest.raises(KeyboardInterrupt), publishing(out, NAMES) as draft:
            (draft / "a.csv").write_text("half")
            raise KeyboardInterrupt
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", range(6))
def test_a_failed_rename_puts_everything_back(tmp_path, monkeypatch, failing):
    publish(tmp_path, "old")
    before, rename, calls = contents(tmp_path), Path.rename, iter(range(99))

    def locked(source, target):
        if next(calls) == failing:
            raise PermissionError("open in a spreadsheet")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(PermissionError):
        publish(tmp_path, "new")
    assert contents(tmp_path) == before


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_sees_the_user_s_files_and_none_of_ours(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for name in ("shared/mine.txt", "own/.gitignore"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("mine")
    for out in ("new/deep", "shared") * 2:
        publish(tmp_path / out, "ours")
    with pytest.raises(InputError, match="git would not ignore"):
        publish(tmp_path / "own", "ours")
    seen = subprocess.check_output(["git", "status", "-s", "-uall"], cwd=tmp_path, text=True)
    assert seen.split() == ["??", "own/.gitignore", "??", "shared/mine.txt"]


def test_a_second_run_says_that_the_folder_is_in_use(tmp_path):
    with publishing(tmp_path / "out", NAMES) as draft:
        with pytest.raises(InputError, match="in use by another report"):
            publish(tmp_path / "out", "second")
        (draft / "a.csv").write_text("first")
    assert (tmp_path / "out/a.csv").read_text() == "first"
