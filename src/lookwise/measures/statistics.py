"""Cohen's kappa, the intraclass correlation, and the bootstrap."""

from collections.abc import Callable

import numpy as np

from lookwise.codes.arrays import Array, Floats

_RESAMPLES = 2000


def ratio(part: Array | float, whole: Array | float) -> Floats:
    """Divide, giving NaN where the whole is nothing."""
    return np.asarray(part / np.where(np.abs(whole) > 1e-12, whole, np.nan))


def agreement_of(confusion: Floats) -> float:
    return float(ratio(np.trace(confusion), confusion.sum()))


def kappa_of(confusion: Floats) -> float:
    """Cohen's kappa. It is NaN where both sources give one and the same label throughout."""
    shares = ratio(confusion, confusion.sum())
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float(ratio(np.trace(shares) - chance, 1 - chance))


def pair_sums(a: Floats, b: Floats) -> Floats:
    """Give the sums that `icc_of` needs. Those of several recordings add up. NaN is left out."""
    known = np.isfinite(a + b)
    total, gap = (a + b)[known], (a - b)[known]
    return np.array([known.sum(), total.sum(), total @ total, gap.sum(), gap @ gap], dtype=float)


def icc_of(sums: Floats) -> Floats:
    """ICC(2,1) of Shrout and Fleiss: two-way random effects, absolute agreement, single rater."""
    count, total, total_squares, gap, gap_squares = np.moveaxis(sums, -1, 0)
    count = np.where(count >= 3, count, np.nan)
    between_trials = (total_squares - total**2 / count) / (2 * (count - 1))
    between_raters = gap**2 / (2 * count)
    error = (gap_squares / 2 - between_raters) / (count - 1)
    return ratio(
        between_trials - error, between_trials + error + 2 * (between_raters - error) / count
    )


def mean_sums(value: float) -> Floats:
    """Give the sums that `mean_of` needs. NaN is left out."""
    return np.array([value, 1.0] if np.isfinite(value) else [0.0, 0.0])


def difference_sums(a: Floats, b: Floats) -> Floats:
    """Give the sums from which `mean_of` gives the mean absolute difference. NaN is left out."""
    gaps = np.abs(a - b)
    return np.array([np.nansum(gaps), np.isfinite(gaps).sum()], dtype=float)


def mean_of(sums: Floats) -> Floats:
    return ratio(sums[..., 0], sums[..., 1])


def bootstrap(
    sums: Floats, statistic: Callable[[Floats], Floats]
) -> tuple[float, tuple[float, float] | None]:
    """Give a statistic of the recordings' summed rows, and its 95% percentile interval."""
    value = float(statistic(sums.sum(axis=0)))
    sums = sums[sums.any(axis=1)]
    if len(sums) < 2 or np.isnan(value):
        return value, None
    draws = np.random.default_rng(0).multinomial(len(sums), [1 / len(sums)] * len(sums), _RESAMPLES)
    low, high = np.nanpercentile(statistic(draws @ sums), [2.5, 97.5])
    return value, (float(low), float(high))
