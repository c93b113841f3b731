"""Figures of the rank and of the rhythms. A one-panel plot takes and returns `ax`."""

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from shopperlens.common.style import GREY
from shopperlens.rhythms.components import Rhythms
from shopperlens.rhythms.factorisation.rank import MAX_DEGENERACY, MIN_MATCH
from shopperlens.rhythms.factorisation.sweep import PAPER_THRESHOLD, by_rank

_INK = "#222222"


def weekday_profiles(rhythms: Rhythms, ax: Axes | None = None) -> Axes:
    """Each rhythm's purchases over the days of the week."""
    ax = ax or plt.subplots()[1]
    profiles = rhythms.weekdays.rename(index=lambda day: str(day)[:3])
    _draw_rhythms(profiles, ax, marker="o")
    ax.set(title="On which days does each rhythm buy?", xlabel="")
    ax.set_ylabel(f"Share of the rhythm's {rhythms.measure}")
    ax.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def week_profiles(rhythms: Rhythms, ax: Axes | None = None) -> Axes:
    """Each rhythm's fitted volume, week by week."""
    ax = ax or plt.subplots()[1]
    _draw_rhythms(rhythms.weeks * rhythms.customers.sum(), ax)
    ax.set(title="How does each rhythm vary from week to week?", xlabel="Week")
    ax.set_ylabel(f"Fitted {rhythms.measure} a week")
    ax.yaxis.set_major_formatter("{x:,.10g}")
    if isinstance(rhythms.weeks.index, pd.DatetimeIndex):
        ax.xaxis.set_major_locator(dates := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(dates, show_offset=False))
    return ax


def profiles(rhythms: Rhythms) -> Figure:
    """Both profiles, side by side."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), width_ratios=[2, 3])
    weekday_profiles(rhythms, left).legend().remove()
    week_profiles(rhythms, right)
    sns.move_legend(right, "upper left", bbox_to_anchor=(1, 1))
    return figure


def core_consistency(runs: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The paper's rule, from `Sweep.table`: every restart, their mean and its 95% interval."""
    ax = ax or plt.subplots()[1]
    summary = by_rank(runs)
    mean = summary["mean core consistency"]
    dots = runs.assign(rank=runs["rank"] - 0.12)
    sns.scatterplot(
        dots, x="rank", y="core_consistency", color=GREY, alpha=0.4, ax=ax, label="One restart"
    )
    ax.errorbar(
        mean.index,
        mean,
        summary["high"] - mean,
        fmt="o",
        color=_INK,
        capsize=4,
        label="Mean, 95% interval",
    )
    ax.axhline(PAPER_THRESHOLD, color=GREY, ls="--", label=f"Threshold of {PAPER_THRESHOLD}")
    _consistency_axis(ax, min(runs["core_consistency"].min(), summary["low"].min()))
    ax.set(title="Up to which rank does core consistency stay above the threshold?")
    ax.set(xlabel="Rank", xticks=mean.index)
    ax.legend(loc="lower left")
    return ax


def evidence(table: pd.DataFrame, rank: int) -> Figure:
    """`RankChoice.table` in four panels, with the chosen `rank` shaded."""
    figure, grid = plt.subplots(2, 2, figsize=(9, 6.4), sharex=True)
    axes = grid.ravel()
    panels = {
        "gain": ("Are unseen weeks predicted better?", "Gain on the last rank accepted"),
        "split_half_match": ("Do halves of the customers agree?", "Match of the worst component"),
        "degeneracy": ("Is a weekday profile repeated?", "Highest cosine of two profiles"),
        "core_consistency": ("Is the best run's core consistent? (no vote)", ""),
    }
    for ax, (column, (title, label)) in zip(axes, panels.items(), strict=True):
        ax.axvspan(rank - 0.25, rank + 0.25, color="#f3e6b3", lw=0, label="Chosen rank")
        shown = table if column == "core_consistency" or len(table) == 1 else table[1:]
        sns.lineplot(shown, x="rank", y=column, marker="o", color=_INK, legend=False, ax=ax)
        ax.set(title=title, xlabel="Rank", ylabel=label, xticks=table["rank"])
    axes[0].plot(table["rank"][1:], table["gain_needed"][1:], "_--", color=GREY)
    axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    axes[1].axhline(MIN_MATCH, color=GREY, ls="--", label="The rule's limit")
    axes[2].axhline(MAX_DEGENERACY, color=GREY, ls="--", label="The rule's limit")
    axes[3].vlines(
        table["rank"], table["core_low"], table["core_high"], GREY, label="95% of bootstraps"
    )
    _consistency_axis(axes[3], table[["core_low", "core_consistency"]].min(axis=None))
    keys = {
        label: key
        for ax in axes
        for key, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=3)
    return figure


def _draw_rhythms(frame: pd.DataFrame, ax: Axes, **line: str) -> None:
    colours = sns.color_palette("colorblind", frame.shape[1])
    sns.lineplot(frame, palette=colours, dashes=False, sort=False, ax=ax, **line)
    ax.legend(title="Rhythm")
    ax.set_ylim(-0.03 * frame.max(axis=None), 1.1 * frame.max(axis=None))


def _consistency_axis(ax: Axes, lowest: float) -> None:
    """Linear from -100 to 100 and logarithmic beyond, since a bad run can score -100,000."""
    ax.set_yscale("symlog", linthresh=100, linscale=2)
    ticks = [100, 50, 0, -100, *(-(10**power) for power in range(3, 13))]
    ax.set_yticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.set_ylim(min(2 * lowest, -5), 130)
    ax.set_ylabel("Core consistency" + ("\n(log scale below -100)" if lowest < -100 else ""))
