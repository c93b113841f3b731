"""Figures that compare models. A model keeps its colour and its marker in all of them."""

import math
import zlib
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from shopperlens.common.style import GREY, INK, PALETTE
from shopperlens.study.comparing.intervals import differences, summarise

LOOKS = {
    "POP": (PALETTE[7], "X"),
    "SVD": ("#8a8a00", "v"),
    "SVD, reweighted": ("#6a3d9a", "v"),
    "Logistic": (PALETTE[2], "s"),
    "JNE": (PALETTE[0], "^"),
    "SNE": (PALETTE[9], "<"),
    "SEP": (PALETTE[4], ">"),
    "ETN": ("#555555", "D"),
    "ETN, as released": (PALETTE[1], "D"),
    "ETNA": (PALETTE[3], "o"),
    "Logistic, any columns": (PALETTE[2], "s"),
    "Boosting": (PALETTE[4], "P"),
    "Recommended": (INK, "*"),
}
AXES = {
    "HL": "Hamming loss (lower is better)",
    "macF1": "Macro F1 (higher is better)",
    "wF1": "Weighted F1 (higher is better)",
    "log loss": "Log loss (lower is better)",
}


def look(model: str) -> dict[str, Any]:
    """A model's colour and marker."""
    by_name = PALETTE[zlib.crc32(model.encode()) % len(PALETTE)]  # for a model that a user adds
    colour, marker = LOOKS.get(model, (by_name, "h"))
    return {"color": colour, "marker": marker}


def panels(title: str, count: int, height: float = 3.6, **shared: Any) -> tuple[Figure, list[Axes]]:
    """A titled figure of `count` panels, at most four to a row."""
    across = min(count, 4)
    down = math.ceil(count / across)
    size = (max(7, 1.5 + 2.7 * across), height * down)
    figure, axes = plt.subplots(down, across, figsize=size, squeeze=False, **shared)
    for spare in axes.flat[count:]:
        spare.remove()
    figure.suptitle(title)
    return figure, list(axes.flat[:count])


def dots(ends: pd.DataFrame, ax: Axes, colours: list[str] | None = None) -> None:
    """A row a name, with its mean and its interval."""
    names = list(map(str, ends.index))
    colours = colours or [look(name)["color"] if name in LOOKS else GREY for name in names]
    sns.scatterplot(x=ends["mean"].to_numpy(), y=names, color=colours, s=55, zorder=3, ax=ax)
    ax.hlines(names, ends["low"], ends["high"], colors=colours)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.locator_params(axis="x", nbins=4)


def plot_scores(runs: pd.DataFrame, metrics: list[str], title: str) -> Figure:
    """Each model's mean and 95% interval, a panel a metric."""
    figure, axes = panels(title, len(metrics), 1.4 + 0.3 * runs["model"].nunique(), sharey=True)
    for ax, metric in zip(axes, metrics, strict=True):
        dots(summarise(runs, metric, ["model"]), ax)
        ax.set_xlabel(AXES[metric])
    return figure


def plot_differences(runs: pd.DataFrame, reference: str, metrics: list[str], title: str) -> Figure:
    """Each model minus the reference, paired by split, with 95% intervals."""
    figure, axes = panels(title, len(metrics), 1.4 + 0.3 * runs["model"].nunique(), sharey=True)
    for ax, metric in zip(axes, metrics, strict=True):
        dots(differences(runs, reference, metric), ax)
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set_xlabel(AXES[metric])
    figure.supxlabel(f"Each row minus “{reference}”, with its 95% interval", fontsize="medium")
    return figure


def plot_by_share(
    runs: pd.DataFrame, metrics: list[str], title: str, published: pd.DataFrame | None = None
) -> Figure:
    """The paper's Figure 3: scores against the share of labels observed."""
    figure, axes = panels(title, len(metrics), 5)
    figure.set_figwidth(4 * len(metrics))
    shares = runs.groupby("share")["share"].first()
    for ax, metric in zip(axes, metrics, strict=True):
        lines = _curves(runs, metric, shares, ax)
        if (band := lines.get("ETNA")) is not None:  # a bar for every model would hide the lines
            colour = look("ETNA")["color"]
            ax.fill_between(band.index, band["low"], band["high"], color=colour, alpha=0.12, lw=0)
        if published is not None:
            for (share, model), value in published[metric].items():
                ax.scatter(
                    share,
                    value,
                    facecolor="white",
                    zorder=4,
                    s=30,
                    marker=look(model)["marker"],
                    edgecolor=look(model)["color"],
                )
        ax.set(xlabel="Share of labels observed")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    note = "Band: ETNA's 95% interval"
    if published is not None:
        note += ". Hollow marks: published"
    _legend(figure, axes[0], note)
    return figure


def plot_learning(
    runs: pd.DataFrame, metrics: list[str], title: str, published: pd.Series | None = None
) -> Figure:
    """Scores against the number of labelled customers. `published` is named by its own number."""
    figure, axes = panels(title, len(metrics), 4)
    sizes = runs.groupby("share")["known"].mean().round()
    ticks = [*sizes, *([] if published is None else [published.name])]
    for ax, metric in zip(axes, metrics, strict=True):
        lines = _curves(runs, metric, sizes, ax)
        for place, (model, ends) in enumerate(lines.items()):
            aside = ends.index * 1.03 ** (place - (len(lines) - 1) / 2)  # to tell the bars apart
            ax.vlines(
                aside, ends["low"], ends["high"], color=look(model)["color"], alpha=0.45, lw=1
            )
        if published is not None and metric in published:
            hollow = {"facecolor": "white", "edgecolor": look("ETNA")["color"], "zorder": 4}
            ax.scatter(published.name, published[metric], label="ETNA, published", **hollow)
        ax.set(xscale="log", xlabel="Labelled customers")
        ax.set_xticks(ticks, [f"{tick:,.0f}" for tick in ticks], rotation=45)
        ax.xaxis.set_minor_locator(NullLocator())
    _legend(figure, axes[0], "Bars: 95% intervals")
    return figure


def _curves(
    runs: pd.DataFrame, metric: str, places: pd.Series, ax: Axes
) -> dict[str, pd.DataFrame]:
    """Draw a line a model, and give each one's intervals by their places."""
    lines = {}
    for model, own in runs.groupby("model", sort=False):
        ends, style = summarise(own, metric, ["share"]).sort_index(), look(model)
        lines[model] = ends = ends.set_axis(places[ends.index].to_numpy())
        style["ms"] = 10 if style["marker"] == "*" else 6
        if "," in model:  # a variant often lies on another model's line
            style |= {"linestyle": (0, (2, 2)), "zorder": 3, "ms": 5}
        sns.lineplot(
            x=ends.index, y=ends["mean"].to_numpy(), label=model, legend=False, ax=ax, **style
        )
    ax.set_ylabel(AXES[metric])
    return lines


def _legend(figure: Figure, ax: Axes, note: str) -> None:
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=5, title=note)
