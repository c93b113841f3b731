"""ETNA and the tensor's factorisation, as pictures."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from shopperlens.common.style import GREY, PALETTE

_DEPTH = np.array([0.8, 0.6])  # the way in which the weeks run into the page


def etna(attributes: list[str]) -> Figure:
    """From purchases to each attribute's probabilities."""
    figure, ax = _canvas("ETNA: one embedding, and a path of its own for each attribute", 10, 3.4)
    middle = (len(attributes) - 1) / 2
    shared = ["The distinct items\nthat they bought", "A vector e\nfor each item"]
    for x, text in enumerate(shared):
        _box(ax, x, middle, text, GREY)
    _arrow(ax, 0, middle, middle)
    for row, name in enumerate(reversed(attributes)):
        steps = ["Transform\nv = e T", "Attention\nweights of the v", "Weighted mean\nof the v"]
        for x, text in enumerate([*steps, f"Softmax over\n{name}"], start=2):
            _box(ax, x, row, text, PALETTE[row])
            _arrow(ax, x - 1, middle if x == 2 else row, row)
    ax.set(xlim=(-0.5, 5.5), ylim=(-0.5, len(attributes) - 0.5))
    return figure


def parafac(rank: int = 3) -> Figure:
    """The tensor as a sum of components, each the product of three vectors."""
    figure, ax = _canvas(
        "Each rhythm is a product of three profiles, and the rhythms add up", 10, 3
    )
    face = np.array([[0, 0], [1.4, 0], [1.4, 2], [0, 2]])
    top, side = face[[3, 2]], face[[2, 1]]
    for corners in (face, *(np.vstack([edge, edge[::-1] + _DEPTH]) for edge in (top, side))):
        ax.add_patch(Polygon(corners, facecolor="#e8e8e8", edgecolor=GREY))
    ax.text(-0.1, 1, "customers", rotation=90, ha="right", va="center")
    ax.text(0.7, -0.1, "7 weekdays", ha="center", va="top")
    ax.text(1.9, 0.15, "weeks", rotation=37, ha="center", va="center")
    for number in range(rank):
        x, colour = 3.6 + 3.1 * number, PALETTE[number]
        ax.text(x - 0.7, 1.1, "+" if number else "≈", fontsize=20, ha="center", va="center")
        ax.add_patch(Rectangle((x, 0), 0.18, 1.7, color=colour))
        ax.add_patch(Rectangle((x + 0.3, 1.75), 1.4, 0.18, color=colour))
        start = np.array([x + 0.1, 2.05])
        ax.plot(*np.transpose([start, start + _DEPTH]), color=colour, lw=7)
        for dx, y, text in (
            (0.3, 0.6, "a: who"),
            (0.5, 1.45, "b: which days"),
            (0.95, 2.35, "c: which weeks"),
        ):
            ax.text(x + dx, y, text, fontsize=9)
    ax.set(xlim=(-0.5, 3.3 + 3.1 * rank), ylim=(-0.45, 2.9), aspect=1)
    return figure


def _canvas(title: str, width: float, height: float) -> tuple[Figure, Axes]:
    figure, ax = plt.subplots(figsize=(width, height))
    figure.suptitle(title)
    ax.set_axis_off()
    return figure, ax


def _box(ax: Axes, x: float, y: float, text: str, colour: str) -> None:
    ax.add_patch(Rectangle((x - 0.42, y - 0.33), 0.84, 0.66, fill=False, color=colour, lw=1.6))
    ax.text(x, y, text, ha="center", va="center", fontsize=9)


def _arrow(ax: Axes, x: float, start: float, end: float) -> None:
    """From the box in column `x` to one in the next."""
    line = {"arrowstyle": "->", "color": GREY, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", (x + 0.58, end), (x + 0.42, start), arrowprops=line)
