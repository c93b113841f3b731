"""What the lessons draw of a live fit."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shopperlens.common.style import GREY, INK, LIGHT_GREY, PALETTE

SHOWN = 12  # items of one customer


def training_curve(losses: pd.DataFrame, base_rates: float) -> Figure:
    """`losses` has a row an epoch. `base_rates` is the held-out loss of the classes' shares."""
    figure, ax = plt.subplots()
    sns.lineplot(losses, dashes=False, ax=ax)
    ax.axhline(base_rates, color=GREY, ls="--", label="held out, by the base rates")
    ax.axvline(losses["held out"].idxmin(), color=GREY, ls=":", label="the epoch that is kept")
    ax.set(title="When does learning turn into memorising?", xlabel="Epoch")
    ax.set_ylabel("Log loss for each known label")
    ax.legend()
    return figure


def one_prediction(weights: pd.Series, chances: pd.DataFrame, attribute: str) -> Figure:
    """One customer's attention `weights` by item, and `chances` of classes x whose they are."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4.2), width_ratios=[3, 2])
    ranked = weights.sort_values(ascending=False)
    shown = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, SHOWN).round().astype(int))]
    sns.barplot(x=shown.to_numpy(), y=shown.index.astype("str"), color=PALETTE[0], ax=left)
    left.axvline(1 / len(weights), color=GREY, ls="--", label="an even weight")
    left.set(title=f"{len(shown)} of their {len(weights)} items, most to least attended", ylabel="")
    left.set_xlabel(f"Attention weight for {attribute}")
    left.legend(loc="lower right")
    chances.plot.bar(color=[PALETTE[0], LIGHT_GREY], rot=0, ax=right)
    right.set(title="The prediction", xlabel=attribute, ylabel="Probability", ylim=(0, 1))
    for axis in (left.xaxis, right.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def descent(errors: list[float], weekdays: dict[str, pd.DataFrame]) -> Figure:
    """The error after each round, and the weekday profiles at some named moments."""
    figure, (first, *others) = plt.subplots(1, 1 + len(weekdays), figsize=(12, 3))
    first.plot(range(1, len(errors) + 1), errors, color=INK)
    first.set(title="The error only falls", xlabel="Round", ylabel="Relative error", xscale="log")
    first.xaxis.set_major_formatter("{x:.0f}")
    for ax, (moment, profiles) in zip(others, weekdays.items(), strict=True):
        shares = (profiles / profiles.sum()).rename(index=lambda day: day[:2])
        sns.lineplot(shares, dashes=False, marker="o", sort=False, legend=False, ax=ax)
        ax.set(title=moment, xlabel="", ylim=(-0.03, 1.03))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    others[0].set_ylabel("Share of a component")
    return figure


def slices(tables: dict[str, pd.DataFrame], measure: str) -> Figure:
    """Tables of weekdays x weeks, one above another, each on its own scale."""
    figure, axes = plt.subplots(len(tables), figsize=(10, 2.2 * len(tables)), sharex=True)
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        image = ax.imshow(table, cmap="Blues", vmin=0, aspect="auto")
        ax.set_yticks(range(7), [day[:3] for day in table.index])
        ax.set_title(title)
        ax.grid(False)
        figure.colorbar(image, ax=ax, label=measure.capitalize())
    axes[-1].set_xlabel("Week")
    return figure
