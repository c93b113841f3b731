"""Make the environment in .venv, then do one thing in it.

python run.py                 regenerate the study
python run.py test            run every check
python run.py lab             open JupyterLab
python run.py mvp [SOURCE]    fetch the ETNA authors' data and run the study on it;
                              SOURCE is a folder or a git URL, and --commit may follow it
python run.py ta_feng [FILE]  fetch the Ta-Feng receipts and run the study on them
python run.py rivals          run a GRU, a Transformer and CoLES, after mvp and ta_feng
python run.py gpu             run the CUDA tests, then time the study on a GPU beside the CPU
python run.py bench           time the library beside its peers
python run.py spark           run the tests on a local Spark cluster (needs Java)
python run.py lock            renew the versions in constraints.txt
"""

import math
import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
SUMMARY = "shopperlens.study.summary.paper"  # writes the leaderboard and results/README.md
STAGES = "dvc --wait-for-lock repro --force --single-item"
# Together these take as long as 02.
SHORT = "06_ntf_rank 07_clusters 10_habits 09_report 12_how_etna_works 13_how_the_tensor_works"
STEPS = {  # a step is a module and its arguments; those with ` & ` between them run side by side
    "study": [
        f"{STAGES} 01_data_prep",
        f"{STAGES} 02_baselines & {STAGES} {SHORT}",
        f"{STAGES} 03_etna",
        f"{STAGES} 04_ablations & {STAGES} 08_recommended_model 05_attention",
        SUMMARY,
    ],
    "test": [
        "ruff check",
        "ruff format --check",
        # One notebook at a time: kernels that start together can pick the same port, and die.
        "mypy & pytest --nbval --nbval-current-env results/complete_journey",
        "pytest tests --slow --numprocesses auto --maxprocesses 4 --dist loadscope",
    ],
    "lab": ["jupyterlab --config .jupyter/lab.py"],
    "mvp": [
        "shopperlens.study.datasets.mvp",
        "dvc repro --force pipelines/mvp/dvc.yaml",
        SUMMARY,
    ],
    "ta_feng": [
        "shopperlens.study.datasets.ta_feng",
        "dvc repro --force pipelines/ta_feng/dvc.yaml",
        SUMMARY,
    ],
    "rivals": [  # these bring dozens of packages, so the lock leaves them out
        "pip install --constraint constraints.txt pytorch-lightning transformers",
        "pip install --no-deps pytorch-lifestream==0.7.0",  # it pins a spaCy that no longer builds
        "dvc repro --force pipelines/rivals/dvc.yaml",
        SUMMARY,
    ],
    "gpu": ["pytest tests -k cuda", "benchmarks gpu"],
    "bench": ["benchmarks"],
    "spark": ["pytest tests -m spark"],
    "lock": [  # for every system and every Python from 3.15, with as few differences as can be
        "uv pip compile pyproject.toml --all-extras --universal --fork-strategy fewest"
        " --python-version 3.15 --upgrade --no-annotate --quiet --output-file constraints.txt"
    ],
}


def module(*words: str, lanes: int = 1) -> None:
    """Run a module of the environment, on one lane's share of the cores, and stop if it fails."""
    print(f"+ {' '.join(words)}\n", end="", flush=True)  # in one piece, since lanes print at once
    path = f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"
    environment = os.environ | {"PATH": path, "JUPYTER_PREFER_ENV_PATH": "1"}
    if lanes > 1:
        for limit in ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS"):
            environment.setdefault(limit, str(math.ceil((os.cpu_count() or 1) / lanes)))
    if failed := subprocess.call([BIN / "python", "-m", *words], cwd=ROOT, env=environment):
        sys.exit(failed)


def side_by_side(lanes: list[str]) -> None:
    """Run these at once. If one fails, the others still finish, and their results are kept."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda lane: module(*lane.split(), lanes=len(lanes)), lanes))


def install(extras: str) -> None:
    """Install the project, unless that was done here with the same requirements."""
    stamp = VENV / f"installed-{extras}"
    files = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    wanted = b"".join([bytes(ROOT), *files])
    if not stamp.exists() or stamp.read_bytes() != wanted:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        module("pip", "install", "--constraint", "constraints.txt", "--editable", f".[{extras}]")
        stamp.write_bytes(wanted)


def main(command: str = "study", *arguments: str) -> None:
    if command not in STEPS or (arguments and command not in ("mvp", "ta_feng", "bench", "lab")):
        sys.exit(__doc__)
    if sys.version_info < (3, 15):  # noqa: UP036 - this file runs before anything is installed
        sys.exit("shopperlens needs Python 3.15 or later.")
    install(f"study,dev,{command}" if command in ("bench", "spark") else "study,dev")
    if not (ROOT / ".git").exists():  # a zip download
        module("dvc", "config", "--local", "core.no_scm", "true")
    arguments = tuple(str(Path(a).resolve()) if Path(a).exists() else a for a in arguments)
    first, *others = STEPS[command]
    module(*first.split(), *arguments)
    for step in others:
        side_by_side(step.split(" & "))


if __name__ == "__main__":
    main(*sys.argv[1:])
