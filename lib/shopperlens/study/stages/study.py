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

from shopperlens.common.archive import replacing
from shopperlens.common.errors import InputError
from shopperlens.common.prose import markdown_table
from shopperlens.common.style import use_style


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
        if self.refit or not self.path(f"{name}.csv").exists():
            fitted = fit()
            names = fitted.select_dtypes(exclude=["number", "bool"]).columns
            # A leading apostrophe keeps `=1+1` and `007` text, here and in a spreadsheet.
            for column in names:
                text = fitted[column].astype("str")
                plain = text.str.match(r"[^\W\d_]") & ~text.str.fullmatch(
                    "true|false|nan|inf|infinity", case=False
                )
                fitted = fitted.assign(**{column: text.where(plain, "'" + text)})
            text = fitted.to_csv(index=False, float_format="%.6g", lineterminator="\n")
            self._write(self.path(f"{name}.csv"), text.encode())
            return _read_csv(io.StringIO(text))
        return self.read(name)

    def read(self, name: str, stage: str | None = None) -> pd.DataFrame:
        """A table that this stage, or an earlier one, stored."""
        path = self.path(f"{name}.csv", stage)
        if not path.exists():
            raise InputError(f"{path.name} is missing. Run {stage or self.stage} with refit=True.")
        return _read_csv(path)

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

    def say(self, text: str) -> None:
        """Show a computed finding. Pass users' names through `prose.escape` or `prose.listed`."""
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


def _read_csv(source: Path | io.StringIO) -> pd.DataFrame:
    frame = pd.read_csv(source, keep_default_na=False, na_values=[""])
    names = frame.select_dtypes("str").columns
    return frame.assign(**{column: frame[column].str.removeprefix("'") for column in names})
