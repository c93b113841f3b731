"""From an entry of `params.yaml` to the two clean tables."""

from pathlib import Path
from typing import Any

import pandas as pd

from shopperlens.data import complete_journey


def load_tables(entry: dict[str, Any], project: Path) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The receipts and, if there are any, the demographics."""
    return complete_journey.receipts(), complete_journey.demographics()
