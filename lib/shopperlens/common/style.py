"""One look for every figure."""

from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib import font_manager

PALETTE = sns.color_palette("colorblind").as_hex()
INK, GREY, LIGHT_GREY = "#222222", "#6b6b6b", "#b5b5b5"
_WIDE_FONTS = ["Noto Sans CJK JP", "Arial Unicode MS", "Malgun Gothic", "Microsoft YaHei"]


def use_style() -> None:
    """Set the theme. Labels are drawn as typed: `$5 deal$` is not a formula."""
    installed = set(font_manager.get_font_names())
    sns.set_theme(style="whitegrid", palette=PALETTE, font_scale=0.9)
    plt.rcParams.update(
        {
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "figure.constrained_layout.use": True,
            "figure.figsize": (7, 3.8),
            "figure.titleweight": "bold",
            "font.family": ["DejaVu Sans", *(font for font in _WIDE_FONTS if font in installed)],
            "grid.color": "#e8e8e8",
            "legend.frameon": False,
            "savefig.dpi": 110,
            "svg.fonttype": "none",
            "svg.hashsalt": "shopperlens",
            "text.parse_math": False,
        }
    )


@contextmanager
def styled() -> Iterator[None]:
    """The theme for one figure, as a block or a decorator. The caller's own comes back after."""
    with plt.rc_context():
        use_style()
        yield
