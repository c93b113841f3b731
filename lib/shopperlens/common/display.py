"""How results show themselves in a notebook."""

from html import escape
from typing import Any

import pandas as pd


def as_html(*parts: str | pd.DataFrame) -> str:
    """Sentences and tables, in which users' names stay text, and are no formula either."""
    blocks = (
        f"<p>{escape(part)}</p>" if isinstance(part, str) else part.round(3).to_html(max_rows=60)
        for part in parts
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'.replace(
        "$", "<span>$</span>"
    )


class Shown:
    """Comes before scikit-learn's base class, whose diagram would hide `_repr_html_`."""

    def _repr_html_(self) -> str:
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}
