"""Figures of ETNA's attention."""

import math
import textwrap

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from shopperlens.common.style import PALETTE
from shopperlens.study.comparing.intervals import summarise
from shopperlens.study.comparing.plots import dots, panels


def plot_heat_map(tops: dict[str, pd.DataFrame]) -> Figure:
    """The paper's Figure 4: each attribute's top items, and their weight under every attribute."""
    across = 3 if len(tops) == 3 else min(2, len(tops))
    down, rows = math.ceil(len(tops) / across), max(map(len, tops.values()))
    size = (max(7, min(13, 5.8 * across)), 0.5 + down * (1 + 0.21 * rows))
    figure, axes = plt.subplots(down, across, figsize=size, squeeze=False)
    most = max(top.max(axis=None) for top in tops.values())
    for ax, (name, top) in zip(axes.flat, tops.items(), strict=False):
        top = top.rename(index=lambda item: item[:34], columns=lambda c: textwrap.fill(c, 9))
        sns.heatmap(
            top,
            vmin=0,
            vmax=most,
            cmap="Blues",
            annot=True,
            fmt=".1f",
            annot_kws={"size": 8},
            cbar=False,
            yticklabels=True,
            ax=ax,
        )
        ax.set(title=f"Top items for {name}", xlabel="", ylabel="")
        ax.tick_params(labelsize=8.5, labelrotation=0)
    figure.colorbar(ax.collections[0], ax=axes, shrink=0.5, label="Attention weight")
    for spare in axes.flat[len(tops) :]:
        spare.remove()
    figure.suptitle("Which items does ETNA attend to?")
    figure.supxlabel(
        "Attention weight for each attribute: mean over seeds, where the average item has 1",
        fontsize="medium",
    )
    return figure


def plot_removals(removed: pd.DataFrame) -> Figure:
    """The harm of removing items by their attention, a panel an attribute."""
    attributes = removed.groupby("attribute", sort=False)
    title = "Does removing the attended items hurt more than removing any?"
    figure, axes = panels(title, len(attributes), 2.5, sharey=True, sharex=True)
    for ax, (name, own) in zip(axes, attributes, strict=True):
        dots(summarise(own, "rise in log loss", ["removed"]), ax, [PALETTE[k] for k in (3, 7, 0)])
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set_title(name)
    figure.supxlabel("Rise in log loss, with its 95% interval", fontsize="medium")
    return figure
