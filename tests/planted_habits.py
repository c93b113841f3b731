"""Generated shops on which least squares finds the wrong rhythms, and their true number."""

import numpy as np
import pandas as pd

MONDAY = pd.Timestamp("2021-01-04")


def receipts(rng, who, day, hour=0):
    """One to some dozens of lines a visit."""
    lines = np.ceil(rng.lognormal(0.5, 0.8, len(who))).astype(int)
    time = MONDAY + pd.to_timedelta(24 * day + hour, "h")
    return pd.DataFrame({"customer": who.repeat(lines), "time": time.repeat(lines), "amount": 3.0})


def keeping(rng, own, loyalty, others):
    return np.where(rng.random(len(own)) < loyalty, own, rng.choice(others, len(own)))


def two_opening_days(rng, count):
    who = np.repeat(
        np.arange(count), np.where(rng.random(count) < 0.75, 1, rng.integers(2, 6, count))
    )
    day = keeping(rng, np.where(rng.random(count) < 0.7, 5, 2)[who], 0.9, [2, 5])
    return receipts(rng, who, 7 * rng.integers(26, size=len(who)) + day)


def five_years(rng, count):
    who = np.repeat(np.arange(count), rng.poisson(12, count))
    week = rng.integers(234, size=count)[who] + rng.integers(26, size=len(who))
    return receipts(rng, who, 7 * week + keeping(rng, 2 + 3 * (who % 2), 0.8, range(7)))


def fortnightly(rng, count):
    who, week = np.divmod(np.arange(count * 24), 24)
    due = (week + rng.integers(4, size=count)[who]) % rng.choice([2, 4], count)[who] == 0
    return receipts(rng, who[due], (7 * week + rng.choice([1, 3, 5], count)[who])[due])


def delivery_rounds(rng, count):
    who = np.repeat(np.arange(count), 1 + rng.poisson(10, count))
    own = rng.choice(7, count, p=np.array([5, 4, 4, 3, 3, 2, 1]) / 22)[who]
    return receipts(
        rng, who, 7 * rng.integers(26, size=len(who)) + keeping(rng, own, 0.9, range(7))
    )


def without_habits(rng, count, days=182):
    who = np.repeat(np.arange(count), rng.poisson(8 * rng.lognormal(0, 1, count)))
    weekday = rng.choice(7, len(who), p=np.array([2, 2, 2, 2, 3, 5, 1]) / 17)
    return who, 7 * rng.integers(days // 7, size=len(who)) + weekday


def black_friday(rng, count):
    who, day = without_habits(rng, count)
    crowd = rng.choice([7 * 20 + 4, 7 * 21], 3 * count)
    return receipts(rng, np.append(who, count + np.arange(len(crowd))), np.append(day, crowd))


def new_opening_days(rng, count):
    who = np.repeat(np.arange(count), rng.poisson(8, count))
    week = (rng.integers(-8, 48, count)[who] + rng.integers(12, size=len(who))) % 52
    day = np.where(
        week < 26, rng.choice([0, 1, 2, 3], len(who)), rng.choice([3, 4, 5, 6], len(who))
    )
    return receipts(rng, who, 7 * week + day)


SHOPS = {
    two_opening_days: 2,
    five_years: 2,
    fortnightly: 3,
    delivery_rounds: 7,
    black_friday: 1,
    new_opening_days: 1,
}


def shuffled_within_weeks(lines, seed=0):
    """The receipts' visits, with their customers dealt afresh within each week."""
    visits = lines.groupby(["customer", lines["time"].dt.date], observed=True)["time"].min()
    visits = visits.droplevel(1).reset_index()
    rng, weeks = np.random.default_rng(seed), visits["time"].dt.to_period("W")
    customers = visits["customer"].astype(str).groupby(weeks)
    return visits.assign(customer=customers.transform(lambda names: rng.permutation(names)))
