"""The ETNA authors' loyalty-programme data (MVP), in their repository's own layout.

It has no licence file, so it is fetched and never shipped.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from shopperlens.common.errors import InputError

URL = "https://github.com/dmis-lab/demographic-prediction"
COMMIT = "ef9608ec3abe1594786cf0b1576a958ba0a55adf"
CLASSES = {
    "gender": ["male", "female"],
    "age": ["young", "adult", "middle-aged", "old"],
    "marital status": ["married", "single"],
}
PUBLISHED_SHARES = {  # the paper's Table 1, of all its 56,028 users
    "gender": {"male": 0.370, "female": 0.630},
    "age": {"young": 0.223, "adult": 0.541, "middle-aged": 0.143, "old": 0.094},
    "marital status": {"married": 0.199, "single": 0.801},
}
_PADDING = 0  # the company number that fills up a short history
_COMPANIES = "data/raw/company_info.csv"
_USERS = {part: f"data/preprd/mvp/new_user/{part}" for part in ("test", "train")}


def fetch(target: Path, source: str | None = None, commit: str | None = None) -> None:
    """Copy the files that the study reads from a folder or a git URL into `target`.

    A repository is read at `commit`; by default, the authors' at the pinned one.
    """
    source = source or URL
    with tempfile.TemporaryDirectory() as clone:
        origin = Path(source)
        if commit or not (origin / "data").is_dir():
            origin = Path(clone)
            _git(source, "clone", "--no-checkout", "--", source, clone)
            _git(source, "-C", clone, "checkout", "--detach", commit or COMMIT)
        _require(origin)
        if origin.resolve() == target.resolve():
            return
        for name in (_COMPANIES, *_USERS.values()):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            if (origin / name).exists():
                shutil.copyfile(origin / name, target / name)
            else:  # a training file from an earlier source would not belong with this test file
                (target / name).unlink(missing_ok=True)


def tables(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """Receipts, demographics and the padding left out. An ID is a file's name and a place in it."""
    _require(folder)
    users: dict[str, list] = {"customer": [], "history": [], "label": [], "observed": []}
    for part, name in _USERS.items():
        if (folder / name).exists():
            stored = json.loads((folder / name).read_bytes())
            stored["customer"] = [f"{part}-{place:05}" for place in range(len(stored["label"]))]
            for field, values in users.items():
                values += stored[field]

    bought = np.fromiter(chain.from_iterable(users["history"]), dtype="int64")
    buyer = np.repeat(np.arange(len(users["history"])), [len(h) for h in users["history"]])
    receipts = _companies(folder).reindex(bought)
    receipts.insert(0, "customer", pd.Categorical.from_codes(buyer, users["customer"]))
    padding = bought == _PADDING

    one_hot = np.array(users["label"]) * np.array(users["observed"])
    demographics = pd.DataFrame(_classes(one_hot), pd.Index(users["customer"], name="customer"))
    return receipts[~padding].reset_index(drop=True), demographics, int(padding.sum())


def _companies(folder: Path) -> pd.DataFrame:
    """Each company's `item` name, coarse `sector` and fine `category`, by its number."""
    companies = pd.read_csv(folder / _COMPANIES, index_col="company_idx")
    about = {
        "item": companies["cate_sm"].fillna("Company") + " " + companies["company_cd"],
        "sector": companies["cate_lg"],
        "category": companies["cate_sm"],
    }
    return pd.DataFrame(about).astype("category")


def _classes(one_hot: np.ndarray) -> dict[str, pd.Categorical]:
    """From users x all classes, attribute after attribute, to each attribute's class."""
    found, start = {}, 0
    for attribute, classes in CLASSES.items():
        marks = one_hot[:, start : start + len(classes)]
        codes = np.where(marks.any(axis=1), marks.argmax(axis=1), -1)
        found[attribute] = pd.Categorical.from_codes(codes, classes, ordered=attribute == "age")
        start += len(classes)
    return found


def test_users(customers: pd.Index) -> pd.Index | None:
    """The paper's test users, if its training users are here too."""
    tested = customers.str.startswith("test-")
    return None if tested.all() else customers[tested]


def _require(folder: Path) -> None:
    for name in (_COMPANIES, _USERS["test"]):
        if not (folder / name).exists():
            raise InputError(f"{folder} has no {name}. Fetch the data: python run.py mvp")


def _git(source: str, *arguments: str) -> None:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(
            f"Could not fetch {source}: {done.stderr.strip()}\n"
            "Give a folder that holds the data, or another git URL and its --commit."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python run.py mvp", description="Fetch the MVP data.")
    parser.add_argument("source", nargs="?", help="a folder or git URL; the authors' by default")
    parser.add_argument("--commit", help="the commit to read; the pinned one by default")
    try:
        fetch(Path("data/mvp"), **vars(parser.parse_args()))
    except InputError as error:
        raise SystemExit(str(error)) from None
