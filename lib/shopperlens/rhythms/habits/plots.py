"""The figure of a fitted `HabitModel`."""

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from shopperlens.common.style import PALETTE, styled


@styled()
def segments(weekdays: pd.DataFrame, hours: pd.DataFrame | None) -> Figure:
    """`HabitModel.weekdays` and, if there are times, `hours`."""
    panels = {"On which days does each segment come?": weekdays.rename(index=lambda day: day[:3])}
    if hours is not None:
        panels["At what time?"] = hours
    figure, axes = plt.subplots(1, len(panels), figsize=(2.5 + 4 * len(panels), 3.6), squeeze=False)
    for ax, (title, shares) in zip(axes[0], panels.items(), strict=True):
        colours = PALETTE[: shares.shape[1]]
        last = ax is axes[0, -1]
        sns.lineplot(
            shares, palette=colours, dashes=False, marker="o", sort=False, legend=last, ax=ax
        )
        ax.set(title=title, xlabel="", ylabel="Share of the segment's visits")
        ax.set_ylim(0, 1.1 * shares.max(axis=None))
        ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if hours is not None:
        ax.set(xticks=range(0, 24, 3), xlabel="Hour of the first purchase")
    sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), title="Segment")
    return figure
