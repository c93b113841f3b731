import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex

from shopperlens.rhythms import plots_rank, plots_segments


@pytest.fixture
def axes():
    figure, axes = plt.subplots(2)
    yield axes
    plt.close(figure)


def drawn(ax):
    return [line for line in ax.lines if len(line.get_ydata())]


def test_a_rhythm_and_its_segment_share_a_colour(rhythms, segments, axes):
    plots_rank.weekday_profiles(rhythms, axes[0])
    plots_segments.segment_weekdays(segments.weekdays.iloc[:, 1:], rhythms.names, axes[1])
    above, below = ([to_hex(line.get_color()) for line in drawn(ax)] for ax in axes)
    assert above[1:] == below
    np.testing.assert_allclose([line.get_ydata() for line in drawn(axes[0])], rhythms.weekdays.T)


def test_week_profiles_add_up_to_the_fitted_volume(rhythms, axes):
    lines = drawn(plots_rank.week_profiles(rhythms, axes[0]))
    np.testing.assert_allclose([line.get_ydata().sum() for line in lines], rhythms.customers.sum())


def test_classes_are_named_as_typed(axes):
    counts = pd.DataFrame([[1, 3, 0], [0, 0, 0]], columns=["_other", "$5 deal$", "<b>tea</b>"])
    ax = plots_segments.composition(counts, axes[0])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(counts)
    assert [bars[0].get_width() for bars in ax.containers] == [0.25, 0.75, 0]
