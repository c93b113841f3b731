"""What the two recommended models of when share: learned state that is saved as plain data."""

from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from shopperlens.common import archive
from shopperlens.common.display import Shown, as_html


class Fitted(Shown, BaseEstimator):
    """A subclass is a dataclass of its settings, whose `fit` sets `learned_`."""

    learned_: dict[str, Any]  # JSON values, arrays and frames; no customer's ID

    @property
    def quality_(self) -> pd.DataFrame:
        """The model's score on the shop's last weeks, when it is fitted to the earlier ones."""
        return self._state["quality"]

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `shopperlens.load` opens."""
        state = {"settings": self.get_params(), "learned": self._state}
        archive.save(path, type(self).__name__, state)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        """Rebuild what `save` wrote."""
        model = cls(**state["settings"])
        model.learned_ = state["learned"]
        return model

    def _repr_html_(self) -> str:
        return as_html(repr(self), *(self._shown() if hasattr(self, "learned_") else []))

    def _shown(self) -> list[str | pd.DataFrame]:
        raise NotImplementedError

    @property
    def _state(self) -> dict[str, Any]:
        if not hasattr(self, "learned_"):
            raise NotFittedError(f"Call fit before using this {type(self).__name__}.")
        return self.learned_
