"""What a notebook needs of the project: its data, settings and fits, and a place for results."""

import io
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from shopperlens.common.errors import InputError
from shopperlens.common.prose import escape
from shopperlens.common.style import use_style
from shopperlens.study.datasets.source import NotFetched, Source
from shopperlens.study.stages.markdown import escaped_list, markdown_table
from shopperlens.study.stages.parallel import run_jobs
from shopperlens.study.stages.recipes import key_of
from shopperlens.study.stages.settings import read_settings
from shopperlens.study.stages.store import PIPELINE, Store
from shopperlens.study.stages.tables import as_csv, read_csv


class Skipped(Exception):
    """The data cannot support the rest of a notebook."""


class Study:
    """One notebook's view of one data set.

    A stored fit is used only for the settings and data that made it, and never under `refit`.
    """

    def __init__(
        self,
        stage: str,
        dataset: str,
        refit: bool,
        project: str,
        device: str | None = None,
        changes: dict[str, Any] | None = None,
    ) -> None:
        self.stage, self.refit, self.project = stage, refit, Path(project)
        self._untold = dict(changes or {})
        self.entry, self._params = read_settings(self.project, dataset, self._untold)
        self.data = Source(dataset, self.entry, self.project)
        self.store = Store(self.project, dataset, stage, PIPELINE in os.environ)
        self._read: set[str] = set()
        self._fitting = False
        self.seed: int = self.settings("seed")
        self.device: str = device or self._params["device"]
        self.workers: int = self._params.get("workers", 1)
        use_style()
        if (shell := get_ipython()) and not self.store.publishing:
            shell.set_custom_exc((Skipped, NotFetched), _stop_quietly)

    @property
    def recipe(self) -> object:
        """What a fit can read of it. See `recipes`."""
        return self.seed, self.data, self.entry

    def settings(self, section: str) -> Any:
        """A section of `params.yaml`, as this data set has it. Any change to it is stated."""
        if self._fitting:
            raise InputError(
                f"Read the settings {section!r} before a fit, so that its key has them."
            )
        if changed := [path for path in self._untold if path.split(".")[0] == section]:
            named = escaped_list(f"{path} = {self._untold.pop(path)}" for path in changed)
            self.say(f"*Changed from params.yaml: {named}.*")
        self._read.add(section)
        return self._params[section]

    def stored(self, name: str, fit: Callable[..., pd.DataFrame], *given: Any) -> pd.DataFrame:
        """The table that `fit(*given)` makes, without its index. Another stage's is `stage/name`.

        It is read back even when just fitted, so every way of running shows the same numbers.
        """
        stage, name = self.placed(name)
        key = key_of(fit, given)
        again = self.refit and stage == self.stage
        if not again and (file := self.store.find(f"{name}.csv", stage, key)):
            return read_csv(file)
        self.data.require()
        if not self.store.publishing:
            why = "`refit` is set" if again else "none is stored for these settings and data"
            self.say(f"*Fitting {escape(name)}, since {why}. A fit can take minutes, and is kept.*")
        self._fitting = True
        try:
            content = as_csv(fit(*given))
        finally:
            self._fitting = False
        self.store.keep(f"{name}.csv", stage, key, content)
        return read_csv(content)

    def stored_values(self, name: str, find: Callable[..., dict], *given: Any) -> dict[str, Any]:
        """`stored`, for a few numbers or texts by name."""
        return self.stored(name, _one_row, find, given).to_dict("records")[0]

    def placed(self, name: str) -> tuple[str, str]:
        """The stage of a stored table, and its name there."""
        stage, _, name = name.rpartition("/")
        return stage or self.stage, name

    def side_by_side(self, **jobs: Callable[[], Any]) -> dict[str, Any]:
        """What independent fits give, by name. They run in parallel processes."""
        results = run_jobs(list(jobs.values()), self.workers, ", ".join(jobs))
        return dict(zip(jobs, results, strict=True))

    def keep(self, name: str, frame: pd.DataFrame, folder: str = "") -> None:
        """Keep as CSV a table that no notebook reads."""
        self.store.publish(self.store.path(f"{name}.csv", folder), as_csv(frame))

    def table(self, name: str, frame: pd.DataFrame, caption: str, digits: int = 3) -> None:
        """Show a table under its caption, and keep it as Markdown."""
        text = f"{caption}\n\n{markdown_table(frame, digits)}\n"
        self.store.publish(self.store.path(f"{name}.md"), text.encode())
        self.say(text)

    def figure(self, name: str, figure: Figure) -> None:
        """Show a figure, and keep it as PNG."""
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", metadata={"Software": None})
        plt.close(figure)
        self.store.publish(self.store.path(f"{name}.png", root="figures"), buffer.getvalue())
        display(Image(buffer.getvalue()))

    def metrics(self, values: dict[str, Any]) -> None:
        """Keep the stage's headline numbers, for `dvc metrics show` and `earlier_metrics`."""
        rounded = json.loads(pd.Series(values, dtype=object).to_json(double_precision=4))
        content = json.dumps(rounded, indent=2).encode() + b"\n"
        self.store.keep("metrics.json", self.stage, self._key_of_run(*self._read), content)

    def earlier_metrics(self, stage: str, *sections: str) -> dict[str, Any]:
        """Those of a stage that reads these sections, if it has been run with them as they are."""
        file = self.store.find("metrics.json", stage, self._key_of_run("seed", *sections))
        return json.loads(file.read_bytes()) if file else {}

    def say(self, text: str) -> None:
        """Show a computed finding. Pass users' names through `escape` or `escaped_list`."""
        display(Markdown(text))

    def require(self, condition: bool, reason: str) -> None:
        """End the notebook here, with the reason and no failure, if the data cannot support it."""
        if condition:
            return
        if self.store.publishing:
            _say_skipped(reason)
            raise SystemExit(0)  # which papermill takes for success
        raise Skipped(reason)

    @contextmanager
    def live(self) -> Iterator[None]:
        """A block that reads single customers. Without the data, it says so and is passed over."""
        try:
            yield
        except NotFetched as reason:
            self.say(f"*This step is passed over: {reason}*")

    def _key_of_run(self, *sections: str) -> str:
        return key_of(self, [(section, self.settings(section)) for section in sorted(sections)])


def _one_row(find: Callable[..., dict], given: tuple) -> pd.DataFrame:
    return pd.DataFrame([find(*given)])


def _stop_quietly(shell: object, kind: type, reason: Exception, *_: Any, **__: Any) -> None:
    """In place of a traceback."""
    _say_skipped(reason)


def _say_skipped(reason: object) -> None:
    display(Markdown(f"**The rest of this notebook is skipped:** {reason}"))
