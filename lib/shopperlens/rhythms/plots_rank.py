"""Figures of the rank and of the rhythms. A one-panel plot takes and returns `ax`."""

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from shopperlens.common.style import GREY, INK, styled
from shopperlens.rhythms.components import Rhythms
from shopperlens.rhythms.factorisation.sweep import PAPER_THRESHOLD, by_rank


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


@styled()
def profiles(rhythms: Rhythms) -> Figure:
    """Both profiles, side by side."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), width_ratios=[2, 3])
    weekday_profiles(rhythms, left).legend().remove()
    week_profiles(rhythms, right)
    sns.move_legend(right, "upper left", bbox_to_anchor=(1, 1))
    return figure


@styled()
def core_consistency(runs: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The paper's rule, from `Sweep.table`: every restart, their mean and its 95% interval."""
    ax = ax or plt.subplots(figsize=(8.5, 3.8))[1]
    summary = by_rank(runs)
    mean = summary["mean core consistency"]
    dots = runs.assign(rank=runs["rank"] - 0.12, core_consistency=runs["core_consistency"].clip(0))
    sns.scatterplot(
        dots, x="rank", y="core_consistency", color=GREY, alpha=0.4, ax=ax, label="One restart"
    )
    shown = mean[mean >= 0]
    ax.errorbar(
        shown.index,
        shown,
        (summary["high"] - mean)[shown.index],
        fmt="o",
        color=INK,
        capsize=4,
        label="Mean, 95% interval",
    )
    ax.axhline(PAPER_THRESHOLD, color=GREY, ls="--", label=f"Threshold of {PAPER_THRESHOLD}")
    for rank, value in mean[mean < 0].items():  # a bad run can score -100,000
        ax.annotate(f"mean\n{value:,.0f}", (rank, 5), ha="center", va="bottom", fontsize=8)
    ax.set(ylim=(-4, 105), ylabel="Core consistency (drawn at 0 if below)")
    ax.set(title="Up to which rank does core consistency stay above the threshold?")
    ax.set(xlabel="Rank", xticks=mean.index)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@styled()
def evidence(table: pd.DataFrame, rank: int, ax: Axes | None = None) -> Axes:
    """`RankChoice.table`: what each rank gains on unseen weeks, with the chosen `rank` shaded."""
    ax = ax or plt.subplots()[1]
    ax.axvspan(rank - 0.25, rank + 0.25, color="#f3e6b3", lw=0, label="Chosen rank")
    real = table["gain"] + table["gain_shuffled"]
    ax.plot(table["rank"], real, "o-", color=INK, label="The real customers")
    ax.plot(table["rank"], table["gain_shuffled"], "o--", color=GREY, label="Shuffled within weeks")
    ax.set(title="How many rhythms foretell a customer's other weeks?", xticks=table["rank"])
    ax.set(xlabel="Rank", ylabel="Bits a visit, over one common pattern")
    ax.legend()
    return ax


def _draw_rhythms(frame: pd.DataFrame, ax: Axes, **line: str) -> None:
    colours = sns.color_palette("colorblind", frame.shape[1])
    sns.lineplot(frame, palette=colours, dashes=False, sort=False, ax=ax, **line)
    ax.legend(title="Rhythm")
    ax.set_ylim(-0.03 * frame.max(axis=None), 1.1 * frame.max(axis=None))
