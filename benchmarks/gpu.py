"""The study's notebooks by papermill, and its largest fits, on a GPU and on two CPU workers.

The notebooks run in copies of the project, so the committed results stay as they are. The two
copies run side by side, which needs four cores.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import torch
import yaml

import shopperlens as sl
from benchmarks import generated
from benchmarks.timing import timed
from shopperlens.data import complete_journey
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.model import fit_together
from shopperlens.study.comparing import splits

PROJECT = Path(__file__).parent.parent
DEVICES = ("cpu", "cuda")
DATASET = "complete_journey"


def row(work: str, cpu_s: float, gpu_s: float, difference: float) -> dict:
    return {
        "Work": work,
        "CPU (s)": f"{cpu_s:.1f}",
        "GPU (s)": f"{gpu_s:.1f}",
        "Ratio": f"**{cpu_s / gpu_s:.1f}x**",
        "Largest difference": "" if pd.isna(difference) else f"{difference:.4f}",
    }


def headlines(folder: Path) -> pd.Series:
    """A stage's fractional metrics. Its counts of verdicts would hide how close the scores are."""
    file = folder / "metrics.json"
    metrics = json.loads(file.read_bytes()) if file.exists() else {}
    return pd.Series({k: v for k, v in metrics.items() if isinstance(v, float)}, dtype=float)


def study(device: str) -> dict[str, tuple[float, pd.Series]]:
    """Each notebook's seconds, and its headline numbers."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copytree(PROJECT / "notebooks", copy / "notebooks")
        params = yaml.safe_load((PROJECT / "params.yaml").read_bytes())
        (copy / "params.yaml").write_text(
            yaml.safe_dump(params | {"device": device, "workers": 2}, sort_keys=False)
        )
        (copy / "notebooks/11_rivals.ipynb").unlink()  # no part of the default study
        for notebook in sorted((copy / "notebooks").glob("*.ipynb")):
            stage = [sys.executable, "-m", "shopperlens.study.stages.run", notebook, DATASET]
            seconds, done = timed(partial(subprocess.run, stage, capture_output=True), runs=1)
            if done.returncode:
                raise RuntimeError(f"{notebook.name} on {device}:\n{done.stderr.decode()[-3000:]}")
            print(f"{notebook.stem} on {device}: {seconds:.0f} s", flush=True)
            found[notebook.stem] = seconds, headlines(copy / "results" / DATASET / notebook.stem)
    return found


def notebooks() -> Iterator[dict]:
    with ThreadPoolExecutor() as pool:
        on_cpu, on_gpu = pool.map(study, DEVICES)
    for name, (cpu_s, cpu_numbers) in on_cpu.items():
        gpu_s, gpu_numbers = on_gpu[name]
        yield row(f"Notebook {name}", cpu_s, gpu_s, (cpu_numbers - gpu_numbers).abs().max())


def etna(baskets: Baskets, cases: list[splits.Split], device: str) -> pd.DataFrame:
    models = [
        sl.ETNA(max_epochs=10, patience=None, seed=k, device=device) for k in range(len(cases))
    ]
    fit_together(models, baskets, [case.known for case in cases], min_buyers=1)
    return models[0].predict_proba(baskets)


def recommended(receipts: pd.DataFrame, labels: pd.DataFrame, device: str) -> pd.DataFrame:
    return sl.DemographicModel(device=device).fit(receipts, labels).predict_proba(receipts[:1000])


def sweep(receipts: pd.DataFrame, device: str) -> pd.DataFrame:
    table = sl.rank_sweep(sl.weekly_tensor(receipts), range(1, 7), 20, device=device).table
    return table.groupby("rank")[["error"]].min()


def fits() -> Iterator[dict]:
    """One process and one thread a side. The difference is in probabilities, or relative errors."""
    receipts = complete_journey.receipts()
    masks = splits.masks(complete_journey.demographics(), [0.1, 0.5, 0.9], 10, 0)
    types = Baskets(receipts[["customer"]].assign(item=receipts["type"]))
    products = Baskets(receipts[["customer", "item"]])
    many, labels = generated.shoppers(100_000, 25_000, lines=30)
    works = {
        "ETNA, 30 fits of 10 epochs, product types": partial(etna, types, masks),
        "ETNA, 10 fits of 10 epochs, products": partial(etna, products, masks[-10:]),
        "DemographicModel, 100,000 generated customers": partial(recommended, many, labels),
        "Rank sweep, Complete Journey": partial(sweep, receipts),
        "Rank sweep, 100,000 generated customers": partial(sweep, many),
    }
    for name, work in works.items():
        (cpu_s, on_cpu), (gpu_s, on_gpu) = (timed(partial(work, device)) for device in DEVICES)
        yield row(name, cpu_s, gpu_s, (on_cpu - on_gpu).abs().max(axis=None))


def run() -> Iterator[dict]:
    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU here.")
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    yield from fits()
    yield from notebooks()
