"""Plain words for where a customer stands, from their chance of a visit and how it has moved."""

import numpy as np
import pandas as pd

from shopperlens.rhythms.forecast.standings import Standings

# The first that fits is taken. A chance must have fallen for someone to be slipping or gone: where
# visits are rare and steady, a low one says only that.
MEANINGS = {
    "new": "First came in the last four weeks.",
    "gone": "Their chance is under one in ten, and has halved since their last visit.",
    "slipping": "Came more than once, but their chance has fallen by a third since the last time.",
    "regular": "More likely than not to come in the next four weeks.",
    "occasional": "Comes now and then, or came once at most, with no clear sign of leaving.",
}
STAGES = ["new", "regular", "occasional", "slipping", "gone"]  # as they are shown


def stages(past: Standings, now: np.ndarray, then: np.ndarray, new_after: int) -> pd.Categorical:
    """`now` is each customer's chance today, and `then` what it was at their last visit."""
    tests = {
        "new": past.first_day > new_after,
        "gone": (now < 0.1) & (now < then / 2),
        "slipping": (past.repeats > 0) & (now < then * 2 / 3),
        "regular": now >= 0.5,
    }
    codes = np.select([*tests.values()], [*map(STAGES.index, tests)], STAGES.index("occasional"))
    return pd.Categorical.from_codes(codes, STAGES)
