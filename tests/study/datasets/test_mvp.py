import subprocess

import pytest

from made_up_mvp import write_mvp
from shopperlens.common.errors import InputError
from shopperlens.study.datasets import mvp


def commit(folder):
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "data"], ["rev-parse", "HEAD"]):
        output = subprocess.run([*git, *words], check=True, capture_output=True, text=True).stdout
    return output.strip()


def test_a_repository_is_read_at_the_pinned_commit(tmp_path, monkeypatch):
    write_mvp(tmp_path / "origin", test=5, train=20)
    monkeypatch.setattr(mvp, "COMMIT", commit(tmp_path / "origin"))
    monkeypatch.setattr(mvp, "URL", (tmp_path / "origin").as_uri())
    write_mvp(tmp_path / "origin", test=9)
    later = commit(tmp_path / "origin")

    mvp.fetch(tmp_path / "data")
    users = mvp.tables(tmp_path / "data")[1].index
    assert (len(users), len(mvp.test_users(users))) == (25, 5)
    mvp.fetch(tmp_path / "data", mvp.URL, later)
    assert len(mvp.tables(tmp_path / "data")[1]) == 29


def test_a_folder_with_only_the_test_file_has_no_fixed_split(tmp_path):
    write_mvp(tmp_path / "data", test=3, train=3)
    write_mvp(tmp_path / "folder", test=30)
    mvp.fetch(tmp_path / "data", str(tmp_path / "folder"))
    receipts, demographics, padding = mvp.tables(tmp_path / "data")
    assert mvp.test_users(demographics.index) is None
    assert (len(receipts), padding) == (30 * 11, 30)
    planted = receipts.groupby("customer")["item"].last().astype(str)
    assert (planted == "kind 1 K8").tolist() == (
        demographics["marital status"] == "married"
    ).tolist()


def test_a_failed_fetch_says_so_and_keeps_the_data(tmp_path):
    write_mvp(tmp_path / "data", test=3)
    with pytest.raises(InputError, match="Could not fetch"):
        mvp.fetch(tmp_path / "data", str(tmp_path / "nowhere"))
    assert len(mvp.tables(tmp_path / "data")[1]) == 3
