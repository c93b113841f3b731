"""Write `results/README.md` and the leaderboard. Every number in them is read from the results."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from shopperlens.common.files import replacing
from shopperlens.study.comparing import intervals
from shopperlens.study.etna import claims
from shopperlens.study.leaderboard import board
from shopperlens.study.stages.markdown import markdown_table
from shopperlens.study.stages.tables import read_csv

DATED = ["complete_journey", "ta_feng"]


@dataclass(frozen=True)
class Results:
    """What the template reads. A method that gives text gives Markdown."""

    project: Path

    def metrics(self, stage: str) -> dict[str, Any]:
        return json.loads((self.project / "results" / stage / "metrics.json").read_bytes())

    def data(self) -> str:
        facts = {
            title: self.metrics(f"{name}/01_data_prep") for name, title in board.TITLES.items()
        }
        sizes = pd.DataFrame(facts).T[["lines", "customers", "labelled"]].astype(int)
        return markdown_table(sizes.rename_axis("data set"))

    def claims_on_who(self) -> str:
        columns = {}
        for name in ("mvp", "ta_feng"):
            verdicts = claims.overall(self._table(f"{name}/04_ablations/judged"))
            for setting, own in verdicts.groupby("setting", sort=False):
                columns[f"{board.TITLES[name]}: {setting.lower()}"] = own.droplevel("setting")
        return markdown_table(pd.concat(columns, axis=1))

    def two_by_two(self) -> str:
        columns = {}
        for name, title in board.TITLES.items():
            runs = self._table(f"{name}/04_ablations/two_by_two")
            columns[title] = intervals.against(runs, "ETN", ["log loss"])["log loss"]
        return markdown_table(pd.DataFrame(columns).rename_axis("change to ETN"))

    def claims_on_when(self) -> str:
        judged = {
            name: self._table(f"{name}/10_habits/judged").set_index("claim") for name in DATED
        }
        columns = {
            board.TITLES[name]: own["verdict"] + ": " + own["evidence"]
            for name, own in judged.items()
        }
        return markdown_table(pd.concat(columns, axis=1))

    def habits(self) -> str:
        rows = {}
        for name in DATED:
            gains = self._table(f"{name}/10_habits/timing").groupby("of", sort=False)
            for by, own in gains:
                ends = own.set_index("model").rename(columns={"gain": "mean"})
                rows[f"{board.TITLES[name]}: {by}"] = ends[1:].apply(intervals.signed, axis=1)
        return markdown_table(pd.concat(rows, axis=1))

    def leaderboard(self) -> str:
        columns = {
            title: board.ranked(board.stored_entries(self.project, name))["log loss"]
            for name, title in board.TITLES.items()
        }
        return markdown_table(pd.concat(columns, axis=1))

    def index(self) -> str:
        parts = []
        for name, title in board.TITLES.items():
            notebooks = sorted((self.project / "results" / name).glob("*.ipynb"))
            lines = [self._contents(name, notebook) for notebook in notebooks]
            parts.append("\n".join([f"### {title}\n", *lines]))
        return "\n\n".join(parts)

    def _contents(self, dataset: str, notebook: Path) -> str:
        question = json.loads(notebook.read_bytes())["cells"][0]["source"][0].strip("# \n")
        stage = f"{dataset}/{notebook.stem}"
        kinds = {
            "tables": ("results", "*.md"),
            "figures": ("figures", "*.png"),
            "page": ("results", "*.html"),
        }
        line = f"- [{notebook.stem[:2]} {question}]({stage}.ipynb)"
        for kind, (root, pattern) in kinds.items():
            files = sorted((self.project / root / stage).glob(pattern))
            links = [f"[{f.stem.replace('_', ' ')}](../{root}/{stage}/{f.name})" for f in files]
            line += f" {kind.capitalize()}: {', '.join(links)}." if links else ""
        return line

    def _table(self, name: str) -> pd.DataFrame:
        return read_csv(self.project / "results" / f"{name}.csv")


def pages(project: Path) -> dict[Path, str]:
    """Each page's text, by its path."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    paper = environment.get_template("paper.md").render(results=Results(project))
    folder = project / "results"
    return {folder / "README.md": paper, folder / "leaderboard.md": board.page(project)}


if __name__ == "__main__":
    for path, text in pages(Path()).items():
        with replacing(path) as draft:
            draft.write_bytes(text.encode())
