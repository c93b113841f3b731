"""The figure of a fitted `DemographicModel`."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from shopperlens.common.style import GREY, PALETTE, styled


@styled()
def lifts(table: pd.DataFrame) -> Figure:
    """`DemographicModel.lifts_`, a row a class."""
    figure, ax = plt.subplots(figsize=(7, 1.2 + 0.27 * len(table)))
    classes = table["first"].where(
        table["first"] == table["last"], table["first"] + " to " + table["last"]
    )
    names = table["attribute"] + ": " + classes
    ax.hlines(names, table["low"], table["high"], color=PALETTE[0])
    ax.plot(table["lift"], names, "o", color=PALETTE[0])
    ax.axvline(1, color=GREY, ls="--")
    ax.set(title="How much better than chance is a list of the likeliest tenth?")
    ax.set(xlabel="Times as many as a random list, with 95% interval", xlim=(0, None))
    ax.invert_yaxis()
    return figure
