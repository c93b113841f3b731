"""What other systems lack or do differently, imitated on this one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import shopperlens as sl
from imports import ROOT
from planted_shoppers import shoppers
from shopperlens.common import device
from shopperlens.rhythms.segmentation.clustering import k_medoids


@pytest.fixture
def a_card_with_no_kernels(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", refuse)
    device._gpu_runs.cache_clear()
    yield
    device._gpu_runs.cache_clear()


def test_auto_is_the_cpu_on_a_card_that_pytorch_cannot_use(a_card_with_no_kernels):
    assert device.resolve_device("auto").type == "cpu"
    with pytest.raises(sl.InputError, match="Use auto or cpu"):
        device.resolve_device("cuda")


@pytest.mark.parametrize(
    ("failure", "remedy"), [("OSError", "brew install libomp"), ("ImportError", "pip install")]
)
def test_boosting_says_what_is_missing(failure, remedy, tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text(f"raise {failure}('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(sl.InputError, match=remedy):
        sl.Boosting().fit(*shoppers(60))


@pytest.mark.slow
def test_boosting_starts_no_thread_since_those_crash_beside_pytorch_on_macos(tmp_path):
    script = """
import lightgbm, psutil, torch
import shopperlens as sl
from planted_shoppers import shoppers

receipts, labels = shoppers(200)
sl.POP().fit(receipts, labels).predict(receipts)
before = psutil.Process().num_threads()
sl.Boosting(learning_rate=0.5).fit(receipts, labels).predict(receipts)
assert psutil.Process().num_threads() == before
"""
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", env=environment, check=True)


@pytest.mark.slow
def test_the_benchmarks_import_without_the_modules_that_windows_lacks():
    script = """
import importlib, pkgutil, sys
from unittest.mock import MagicMock

for peer in ("lifetimes", "lifetimes.utils", "tensortools"):  # of the bench extra
    sys.modules[peer] = MagicMock()
import psutil, tensorly, torch  # which know their own system
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd"]))
for module in pkgutil.iter_modules(["benchmarks"]):
    importlib.import_module(f"benchmarks.{module.name}")
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_segmenting_without_kmedoids_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "kmedoids", None)
    with pytest.raises(sl.InputError, match="pip install kmedoids"):
        k_medoids(np.eye(3), 2)
