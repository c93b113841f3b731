"""A fit's key changes with all that it reads, and with nothing else."""

import pytest

from shopperlens.study.stages.recipes import key_of

NOTEBOOK = """
from dataclasses import dataclass
from functools import cache, partial
import pandas as pd
import shopperlens as sl
from shopperlens.study.stages.recipes import later
lazy from math import floor

unread = 1
settings = {"sizes": [1, 2], "workers": 2}
table = pd.DataFrame({"a": [5]})
model = sl.ETNA(dimension=10, device="cpu")

@dataclass
class Own:
    width: int = 4
    def run(self):
        return "own"

@later
def first():
    return [size * 3 for size in settings["sizes"]]

@cache
def second(power=2):
    return second and table**power

job = partial(max, 7)

def fit():
    return first(), second(), model.fit, job, Own().run, Own(), floor, "typed"
"""


def run(tmp_path, source):
    (file := tmp_path / f"cell{len([*tmp_path.iterdir()])}.py").write_text(source)
    exec(compile(source, file, "exec"), made := {"__name__": "__main__"})
    return made


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("[1, 2]", "[1, 3]", True),
        ("[5]", "[6]", True),
        ("dimension=10", "dimension=1", True),
        ("sl.ETNA", "sl.JNE", True),
        ("size * 3", "size * 4", True),
        ("power=2", "power=3", True),
        ("max, 7", "max, 8", True),
        ('"typed"', '"retyped"', True),
        ('"own"', '"other"', True),
        ("int = 4", "int = 5", True),
        ("unread = 1", "unread = 2", False),
        ("@dataclass", "\n@dataclass", False),
        ("lazy from", "from", False),
        ("import floor", "import ceil as floor", True),
        ('"workers": 2', '"workers": 8', False),
        ('"cpu"', '"auto"', False),
        ("def fit():\n", "def fit():\n\n", False),
    ],
)
def test_a_key_follows_what_a_notebook_s_function_reads(tmp_path, old, new, matters):
    assert old in NOTEBOOK
    keys = [key_of(run(tmp_path, code)["fit"]) for code in (NOTEBOOK, NOTEBOOK.replace(old, new))]
    assert (keys[0] != keys[1]) == matters


def test_what_is_made_later_is_made_once_and_again_after_a_change(tmp_path):
    made = run(tmp_path, NOTEBOOK)
    assert made["first"]() is made["first"]()
    made["settings"]["sizes"] = [9]
    assert made["first"]() == [27]
