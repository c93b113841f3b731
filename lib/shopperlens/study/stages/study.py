"""What a notebook needs of the project: its settings, its stored fits and a place for results."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import yaml
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from shopperlens.common.errors import InputError
from shopperlens.common.files import replacing
from shopperlens.common.spreadsheets import guard, unguard
from shopperlens.common.style import use_style
from shopperlens.study.stages.markdown import markdown_table
from shopperlens.study.stages.parallel import run_jobs

# Beside formulas, what would not come back from a CSV file as text, such as `007` or `true`.
_NOT_PLAIN_TEXT = r"[\W\d_]|(?i:true|false|nan|inf|infinity)$"


class Study:
    """One notebook's view of one data set.

    With `refit`, long fits run and everything is written to `results/<dataset>/<stage>/` and
    `figures/<dataset>/<stage>/`. Without it, fits are read from there and nothing is written.
    """

    def __init__(
        self, stage: str, dataset: str, refit: bool, project: str, device: str | None = None
    ) -> None:
        self.stage, self.dataset, self.refit, self.project = stage, dataset, refit, Path(project)
        self.params = yaml.safe_load((self.project / "params.yaml").read_bytes())
        entries = {**self.params["datasets"], **self.params.get("fetched", {})}
        if dataset not in entries:
            raise InputError(f"params.yaml has no data set {dataset!r}, only {list(entries)}.")
        self.entry: dict[str, Any] = entries[dataset]
        self.device: str = device or self.params["device"]
        self.seed: int = self.params["seed"]
        self.workers: int = self.params.get("workers", 1)
        use_style()

    def settings(self, section: str) -> dict[str, Any]:
        """A section of `params.yaml`, with what the data set's own entry changes in it."""
        return {**self.params[section], **self.entry.get("settings", {}).get(section, {})}

    def path(self, name: str, stage: str | None = None, root: str = "results") -> Path:
        """Where this stage, or an earlier one, keeps a file."""
        return self.project / root / self.dataset / (stage or self.stage) / name

    def stored(self, name: str, fit: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """The table that `fit` makes, kept as CSV without its index.

        It is read back even when just fitted, so both ways of running show the same numbers.
        """
        path = self.path(f"{name}.csv")
        if path.exists() and not self.refit:
            return read_csv(path)
        text = _as_csv(fit())
        self._write(path, text.encode())
        return read_csv(io.StringIO(text))

    def keep(self, name: str, frame: pd.DataFrame) -> None:
        """Keep as CSV a table that is quick to make, for others to read."""
        self._write(self.path(f"{name}.csv"), _as_csv(frame).encode())

    def side_by_side(self, **jobs: Callable[[], Any]) -> dict[str, Any]:
        """What independent fits give, by name. They run in parallel processes."""
        results = run_jobs(list(jobs.values()), self.workers, ", ".join(jobs))
        return dict(zip(jobs, results, strict=True))

    def read(self, name: str, stage: str | None = None) -> pd.DataFrame:
        """A table that this stage, or an earlier one, stored."""
        path = self.path(f"{name}.csv", stage)
        if not path.exists():
            raise InputError(f"{path.name} is missing. Run {stage or self.stage} with refit=True.")
        return read_csv(path)

    def earlier_metrics(self, stage: str) -> dict[str, Any]:
        """An earlier stage's headline numbers; none, if it was skipped."""
        path = self.path("metrics.json", stage)
        return json.loads(path.read_bytes()) if path.exists() else {}

    def table(self, name: str, frame: pd.DataFrame, caption: str, digits: int = 3) -> None:
        """Show a table under its caption, and keep it as Markdown."""
        text = f"{caption}\n\n{markdown_table(frame, digits)}\n"
        self._write(self.path(f"{name}.md"), text.encode())
        self.say(text)

    def figure(self, name: str, figure: Figure) -> None:
        """Show a figure, and keep it as PNG."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", metadata={"Software": None})
        plt.close(figure)
        self._write(self.path(f"{name}.png", root="figures"), buffer.getvalue())
        display(Image(buffer.getvalue()))

    def metrics(self, values: dict[str, Any]) -> None:
        """Keep the stage's headline numbers for `dvc metrics show`."""
        rounded = json.loads(pd.Series(values, dtype=object).to_json(double_precision=4))
        self._write(self.path("metrics.json"), json.dumps(rounded, indent=2).encode() + b"\n")

    def write_times(self, name: str, times: pd.DataFrame) -> None:
        """Keep timings, the only results that a rerun changes. No stage depends on them."""
        self._write(self.path(f"{self.stage}.{name}.csv", "times"), _as_csv(times).encode())

    def say(self, text: str) -> None:
        """Show a computed finding. Pass users' names through `escape` or `escaped_list`."""
        display(Markdown(text))

    def require(self, condition: bool, reason: str) -> None:
        """End the notebook here, with the reason and no failure, if the data cannot support it."""
        if not condition:
            self.say(f"**The rest of this notebook is skipped:** {reason}")
            raise SystemExit(0)

    def _write(self, path: Path, content: bytes) -> None:
        if self.refit:
            with replacing(path) as draft:
                draft.write_bytes(content)


def _as_csv(frame: pd.DataFrame) -> str:
    texts = frame.select_dtypes(exclude=["number", "bool"]).astype("str")
    guarded = {name: guard(column, _NOT_PLAIN_TEXT) for name, column in texts.items()}
    return frame.assign(**guarded).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def read_csv(source: Path | io.StringIO) -> pd.DataFrame:
    """A table that `Study.stored` wrote."""
    frame = pd.read_csv(source, keep_default_na=False, na_values=[""])
    texts = frame.select_dtypes("str")
    return frame.assign(
        **{name: unguard(column, _NOT_PLAIN_TEXT) for name, column in texts.items()}
    )
