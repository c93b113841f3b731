"""Figures of a model's held-out probabilities. Bands are 95% intervals."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shopperlens.common.style import GREY, PALETTE
from shopperlens.study.comparing.plots import panels


def plot_reliability(bins: pd.DataFrame) -> Figure:
    """How often the top label is right against its stated probability, a panel an attribute."""
    attributes = bins[bins["customers"] >= 5].groupby("attribute")
    title = "Is a top label right as often as its probability says?"
    figure, axes = panels(title, len(attributes), 3.3, sharex=True, sharey=True)
    for ax, (name, own) in zip(axes, attributes, strict=True):
        ax.axline((0.5, 0.5), slope=1, color=GREY, linestyle="--", linewidth=1)
        _rate_line(own, "probability", PALETTE[0], ax)
        ax.set(
            title=name,
            xlabel="Stated probability",
            ylabel="Share right",
            xlim=(0.1, 1),
            ylim=(0, 1),
        )
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def plot_lift(deciles: pd.DataFrame) -> Figure:
    """Each class's lift by tenth of customers, a panel an attribute."""
    attributes = deciles.groupby("attribute")
    figure, axes = panels(
        "How much richer in a class are its likeliest customers?", len(attributes), sharey=True
    )
    for ax, (name, own) in zip(axes, attributes, strict=True):
        classes = own.groupby("class", sort=False)
        for colour, (label, curve) in zip(
            sns.color_palette(PALETTE, len(classes)), classes, strict=True
        ):
            _rate_line(curve.sort_values("decile"), "decile", colour, ax, label=label)
        ax.axhline(1, color=GREY, linestyle="--", linewidth=1)
        ax.set(
            title=name,
            xlabel="Tenth of customers, likeliest first",
            ylabel="Times the base rate",
            xticks=range(1, 11),
        )
        ax.legend(ncols=1 + len(classes) // 5, fontsize="small", columnspacing=1, handlelength=1.2)
    return figure


def plot_history(fifths: pd.DataFrame) -> Figure:
    """Accuracy against the length of a history, a panel an attribute."""
    attributes = fifths.groupby("attribute")
    figure, axes = panels("Are longer histories easier to read?", len(attributes), 3.1, sharey=True)
    for ax, (name, own) in zip(axes, attributes, strict=True):
        first = ax is axes[0]
        _rate_line(own, "fifth", PALETTE[0], ax, "the model" if first else None)
        label = "commonest class" if first else None
        sns.lineplot(own, x="fifth", y="base", color=GREY, linestyle="--", label=label, ax=ax)
        ax.set(title=name, xlabel="Median lines, by fifth of customers", ylabel="Share right")
        ax.set_xticks(own["fifth"], [f"{lines:,.0f}" for lines in own["lines"]])
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _rate_line(
    rates: pd.DataFrame, x: str, colour: object, ax: Axes, label: str | None = None
) -> None:
    sns.lineplot(rates, x=x, y="rate", marker="o", color=colour, label=label, ax=ax)
    ax.fill_between(rates[x], rates["low"], rates["high"], color=colour, alpha=0.15, linewidth=0)
