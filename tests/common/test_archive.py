import json
import zipfile

import numpy as np
import pytest

import shopperlens as sl
from planted_shoppers import shoppers
from shopperlens.common import archive

RECEIPTS, DEMOGRAPHICS = shoppers(40)


@pytest.fixture
def saved(tmp_path):
    sl.Logistic().fit(RECEIPTS, DEMOGRAPHICS).save(tmp_path / "model")
    return tmp_path / "model"


def test_an_interrupted_save_leaves_the_old_file_whole(saved, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sl.POP().fit(RECEIPTS, DEMOGRAPHICS).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_damage_anywhere_is_an_error_or_harmless(saved):
    whole, expected = saved.read_bytes(), sl.load(saved).predict_proba(RECEIPTS)
    damaged = [b"", b"customer,item\n", whole[: len(whole) // 2]]
    for place in np.random.default_rng(0).integers(len(whole), size=40):
        damaged.append(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
    for content in damaged:
        saved.write_bytes(content)
        try:
            assert sl.load(saved).predict_proba(RECEIPTS).equals(expected)
        except sl.InputError as error:
            assert "damaged" in str(error)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as file:
        file.writestr("shopperlens.json", json.dumps({"version": archive.VERSION + 1}))
    with pytest.raises(sl.InputError, match="newer shopperlens"):
        sl.load(tmp_path / "new")


def test_a_user_s_own_class_is_named_and_can_be_given(tmp_path):
    class Mine(sl.POP):
        pass

    Mine().fit(RECEIPTS, DEMOGRAPHICS).save(tmp_path / "model")
    with pytest.raises(sl.InputError, match=r"holds a Mine.*load\(path, Mine\)"):
        sl.load(tmp_path / "model")
    assert type(sl.load(tmp_path / "model", Mine)) is Mine
