"""Figures of clusters and segments, and of who is in them. A one-panel plot takes `ax`."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from shopperlens.common.style import GREY, INK, LIGHT_GREY, PALETTE, styled


@styled()
def segments(weekdays: pd.DataFrame, table: pd.DataFrame, rhythms: list[str]) -> Figure:
    """`segment_weekdays` beside `segment_sizes`."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), width_ratios=[4, 3])
    segment_weekdays(weekdays, rhythms, left)
    segment_sizes(table, right)
    return figure


def segment_weekdays(weekdays: pd.DataFrame, rhythms: list[str], ax: Axes | None = None) -> Axes:
    """`Segments.weekdays`. A segment named after one of the `rhythms` takes its colour."""
    ax = ax or plt.subplots()[1]
    days = weekdays.rename(index=lambda day: day[:3])
    colours = _colours(list(days), rhythms)
    sns.lineplot(days, palette=colours, dashes=False, marker="o", sort=False, ax=ax)
    ax.set(title="On which days does each segment buy?", xlabel="", ylim=(0, None))
    ax.set_ylabel("Share of the segment's purchases")
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(title="Segment")
    return ax


def segment_sizes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """`Segments.table`: each segment's share of the customers beside its share of the spend."""
    ax = ax or plt.subplots()[1]
    shares = table.filter(like="share of ").iloc[:, [0, -1]].rename(columns=str.capitalize)
    long = shares.rename_axis("segment").reset_index().melt("segment")
    sns.barplot(long, x="value", y="segment", hue="variable", palette=[LIGHT_GREY, GREY], ax=ax)
    ax.set(title="How large is each segment?", xlabel="", ylabel="")
    ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(title="", loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=2)
    return ax


def volumes(volume: pd.Series, groups: pd.Series, title: str, ax: Axes | None = None) -> Axes:
    """The spread of customers' volume in each group."""
    ax = ax or plt.subplots()[1]
    frame = pd.DataFrame({"volume": volume, "group": groups})[volume > 0].sort_values("group")
    sns.boxplot(frame, x="volume", y="group", color=LIGHT_GREY, log_scale=True, fliersize=1, ax=ax)
    ax.set(title=title, xlabel="A customer's purchases (log scale)", ylabel="")
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.xaxis.set_minor_formatter("")
    return ax


def methods(comparison: pd.DataFrame) -> Figure:
    """The result of `compare_methods`, a panel a measure."""
    figure, axes = plt.subplots(1, 3, figsize=(10.5, 3.4))
    panels = {
        "silhouette": ("Are the clusters distinct?", "Mean silhouette"),
        "largest": ("Are they even?", "Share of customers in the largest"),
        "distance": ("Where is the elbow?", "Mean distance to the centre"),
    }
    for ax, (column, (title, label)) in zip(axes, panels.items(), strict=True):
        sns.lineplot(
            comparison,
            x="k",
            y=column,
            style="method",
            hue="method",
            markers=True,
            palette=[INK, "#8c8c8c"],
            legend=ax is axes[0],
            ax=ax,
        )
        ax.set(title=title, xlabel="Number of clusters", ylabel=label)
        ax.set_xticks(comparison["k"].unique())
    axes[0].get_legend().set_title("")
    return figure


def embedding(points: pd.DataFrame, groups: pd.Series, ax: Axes | None = None) -> Axes:
    """t-SNE coordinates `x` and `y`, coloured by group."""
    ax = ax or plt.subplots(figsize=(7, 5))[1]
    sns.scatterplot(
        points.assign(group=groups).sort_values("group"),
        x="x",
        y="y",
        hue="group",
        palette=sns.color_palette("Dark2", groups.nunique()),
        s=10,
        linewidth=0,
        ax=ax,
    )
    ax.set(title="Are the clusters islands, or cuts through one cloud?", xticks=[], yticks=[])
    ax.set(xlabel="First t-SNE axis", ylabel="Second t-SNE axis")
    sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), title="", markerscale=2)
    return ax


def composition(counts: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Groups x classes, as a bar of shares for each group."""
    ax = ax or plt.subplots()[1]
    sizes = counts.sum(axis=1)
    shares = counts.div(sizes.clip(lower=1), axis=0)
    shares.index = [f"{group} ({size:,})" for group, size in sizes.items()]
    colours = sns.color_palette("Purples", shares.shape[1])
    shares.plot.barh(stacked=True, color=colours, width=0.8, ax=ax)
    for place, (bars, (_, column)) in enumerate(zip(ax.containers, shares.items(), strict=True)):
        labels = [f"{share:.0%}" if share >= 0.08 else "" for share in column]
        ink = "white" if place >= len(colours) / 2 else "black"
        ax.bar_label(bars, labels, label_type="center", color=ink, fontsize=8)  # type: ignore[arg-type]
    ax.set(xlim=(0, 1), xticks=[], ylim=(len(shares) - 0.5, -0.5))
    ax.grid(False)
    keys = ax.containers, list(map(str, shares))
    ax.legend(
        *keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, fontsize=8, columnspacing=1
    )
    return ax


def who(groups: pd.DataFrame | pd.Series, demographics: pd.DataFrame, title: str) -> Figure:
    """Each attribute's classes in each group and among everyone, with the number who gave it.

    `groups` is a label for each customer, or a yes/no column for each group if they may overlap.
    """
    return compositions(class_counts(groups, demographics), title)


def class_counts(
    groups: pd.DataFrame | pd.Series, demographics: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """For each attribute, groups x classes, with a last row for `All`."""
    member = pd.get_dummies(groups) if isinstance(groups, pd.Series) else groups
    member = pd.concat([member, pd.Series(True, member.index, name="All")], axis=1).astype(int)
    return {
        name: member.T @ pd.get_dummies(labels.reindex(member.index), dtype=int)
        for name, labels in demographics.items()
    }


def compositions(counts: dict[str, pd.DataFrame], title: str) -> Figure:
    """`composition` for each attribute."""
    figure, axes = _panels(list(counts), 1 + 0.3 * max(map(len, counts.values())), title)
    for attribute, table in counts.items():
        if table.shape[1]:
            composition(table, axes[attribute])
    return figure


def mixes(shares: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Groups x rhythms, in the rhythms' own colours."""
    ax = ax or plt.subplots(figsize=(8, 1.3 + 0.35 * len(shares)))[1]
    shares.plot.barh(stacked=True, color=PALETTE, width=0.8, ax=ax)
    ax.set(title="Which rhythms does each cluster mix?", ylabel="", xlim=(0, 1))
    ax.set(xlabel="Mean share of a customer's purchases", ylim=(len(shares) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(title="Rhythm", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def residuals(tables: dict[str, pd.DataFrame]) -> Figure:
    """`Association.residuals` for each attribute."""
    rows = max(map(len, tables.values()))
    title = "Which classes are over- or under-represented? (standard errors from chance)"
    figure, axes = _panels(list(tables), 0.9 + 0.35 * rows, title)
    for attribute, table in tables.items():
        if np.isfinite(table.to_numpy()).any():
            sns.heatmap(
                table.round(1) + 0.0,
                vmin=-5,
                vmax=5,
                cmap="vlag",
                annot=True,
                fmt="+.1f",
                cbar=False,
                linewidths=1,
                ax=axes[attribute],
            )
            axes[attribute].tick_params(axis="y", rotation=0)
            axes[attribute].tick_params(axis="x", rotation=45 if table.shape[1] > 6 else 0)
    return figure


def _panels(names: list[str], height: float, title: str) -> tuple[Figure, dict[str, Axes]]:
    rows = -(-len(names) // 2)
    figure = plt.figure(figsize=(10, 0.4 + height * rows))
    figure.suptitle(title, x=0.01, ha="left")
    return figure, {
        name: figure.add_subplot(rows, 2, place + 1, title=str(name))
        for place, name in enumerate(names)
    }


def _colours(segments: list[str], rhythms: list[str]) -> dict[str, str]:
    order = [*rhythms, *(name for name in segments if name not in rhythms)]
    return {name: PALETTE[order.index(name) % len(PALETTE)] for name in segments}
