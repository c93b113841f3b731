"""A first look at the two tables: their size, their classes and their clock."""

import calendar

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shopperlens.common.style import PALETTE
from shopperlens.data.reading.account import Account
from shopperlens.study.datasets.entries import Dataset


def columns(receipts: pd.DataFrame) -> pd.DataFrame:
    """Each column's distinct and missing values. No customer is named."""
    counts = {"distinct values": receipts.nunique(), "lines without one": receipts.isna().sum()}
    return pd.DataFrame(counts).rename_axis("column").reset_index()


def lines(account: Account) -> pd.DataFrame:
    """Lines read, used, and left out by reason."""
    counts = {"read": account.lines_read, "used": account.lines_used}
    counts |= {f"left out: {reason}": tally.lines for reason, tally in account.left_out.items()}
    return pd.Series(counts, name="count").rename_axis("lines").reset_index()


def classes(demographics: pd.DataFrame) -> pd.DataFrame:
    """Each class's customers, and its share of those whose class is known."""
    counts = {name: values.value_counts(sort=False) for name, values in demographics.items()}
    counts = {name: count.set_axis(list(map(str, count.index))) for name, count in counts.items()}
    table = pd.concat(counts, names=["attribute", "class"]).to_frame("customers")
    known = table.groupby("attribute")["customers"].transform("sum")
    return table.assign(share=table["customers"] / known).reset_index()


def median_lines(data: Dataset) -> dict[str, float]:
    """Of the customers with demographics, and of the rest."""
    each = data.receipts["customer"].astype("str").value_counts()
    return {"labelled": each[data.labelled].median(), "rest": each.drop(data.labelled).median()}


def clock(times: dict[str, pd.Series]) -> pd.DataFrame:
    """For each way of telling the time, the share of lines in each hour and on each weekday."""
    shares = {
        (name, by): part.value_counts(normalize=True).reindex(range(size), fill_value=0)
        for name, time in times.items()
        for by, part, size in (("hour", time.dt.hour, 24), ("weekday", time.dt.weekday, 7))
    }
    return pd.concat(shares, names=["clock", "by", "at"]).reset_index(name="share")


def plot_classes(table: pd.DataFrame) -> Figure:
    """The shares of `classes`, a panel an attribute."""
    panels = table.groupby("attribute", sort=False)
    figure, axes = plt.subplots(
        len(panels),
        sharex=True,
        squeeze=False,
        height_ratios=panels.size(),
        figsize=(6.5, 0.9 + 0.24 * len(table) + 0.35 * len(panels)),
    )
    for ax, (name, own) in zip(axes.flat, panels, strict=True):
        sns.barplot(own, x="share", y="class", color=PALETTE[0], ax=ax)
        ax.bar_label(ax.containers[0], [f"{n:,}" for n in own["customers"]], padding=3)
        ax.set(title=name, ylabel="", xlabel="Share of customers whose class is known", xlim=(0, 1))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    figure.suptitle("Who gave their demographics?")
    return figure


def plot_clock(shares: pd.DataFrame) -> Figure:
    """The result of `clock`."""
    figure, (by_hour, by_day) = plt.subplots(1, 2, figsize=(9, 3.3))
    for ax, (_, own) in zip((by_hour, by_day), shares.groupby("by"), strict=True):
        sns.lineplot(own, x="at", y="share", hue="clock", marker="o", legend=ax is by_hour, ax=ax)
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    by_hour.set(xlabel="Hour of the day", ylabel="Share of lines", xticks=range(0, 24, 3), ylim=0)
    by_day.set(xlabel="Day of the week", ylabel="", ylim=(0, 1.1 * by_day.get_ylim()[1]))
    by_day.set_xticks(range(7), list(calendar.day_abbr))
    figure.suptitle("When are the lines stamped?")
    return figure
