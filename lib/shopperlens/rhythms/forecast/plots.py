"""The figure of a fitted `VisitForecast`."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shopperlens.common.style import GREY, styled


@styled()
def calibration(table: pd.DataFrame) -> Figure:
    """`VisitForecast.calibration_`, with 95% intervals."""
    figure, ax = plt.subplots(figsize=(5, 4.2))
    margin = 1.96 * (table["came"] * (1 - table["came"]) / table["customers"]) ** 0.5
    ax.plot([0, 1], [0, 1], ls="--", color=GREY, label="As foretold")
    ax.errorbar(table["foretold"], table["came"], margin, fmt="o", label="The last four weeks")
    ax.set(title="Did as many come back as were foretold?", xlim=(0, 1), ylim=(0, 1))
    ax.set(xlabel="Chance of a visit, by band", ylabel="Share who came")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend()
    return figure
