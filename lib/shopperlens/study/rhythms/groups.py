"""What notebook 07 shows of groups of customers, as tables that hold no customer."""

import numpy as np
import pandas as pd

from shopperlens.rhythms.plots_segments import class_counts


def percentiles(volume: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """The 1st to the 99th of each group's volumes, which give its box plot."""
    found = volume.groupby(groups.rename("group")).quantile(np.arange(1, 100) / 100)
    return found.droplevel(1).reset_index(name="volume")


def mixes(loadings: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """A row a group: the mean share of its customers' volume that is put down to each rhythm."""
    shares = loadings.div(loadings.sum(axis=1), axis=0)
    return shares.groupby(groups.rename("group")).mean().reset_index()


def classes(groups: pd.DataFrame | pd.Series, demographics: pd.DataFrame) -> pd.DataFrame:
    """`class_counts`, as one long table."""
    counts = {
        name: table.rename(columns=str).stack()
        for name, table in class_counts(groups, demographics).items()
    }
    return pd.concat(counts, names=["attribute", "group", "class"]).reset_index(name="customers")


def by_attribute(counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The way back from `classes`."""
    return {
        str(name): own.pivot_table("customers", "group", "class", "sum", sort=False).rename_axis(
            index=None, columns=None
        )
        for name, own in counts.groupby("attribute", sort=False)
    }
