"""Welch's t-test and the Benjamini-Hochberg correction, for many genes at once."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.arrays import Array

type Alternative = Literal["two-sided", "greater", "less"]


@dataclass(frozen=True, eq=False)
class Moments:
    """The size of a sample, and each gene's mean and variance in it. One observation has no variance."""

    count: int
    mean: Array
    variance: Array

    @classmethod
    def of_sums(cls, count: int, total: Array, squares: Array) -> Moments:
        mean = total / count
        return cls(count, mean, np.maximum(squares - total * mean, 0) / (count - 1 if count > 1 else np.nan))


def welch(first: Moments, second: Moments, alternative: Alternative = "two-sided") -> tuple[Array, Array]:
    """Each gene's t and p. "greater" asks whether the first mean is the larger.

    A gene with one value throughout has t = 0. Both are NaN if a sample has a single observation.
    """
    from scipy.stats import ttest_ind_from_stats

    one, two = ((sample.mean, np.sqrt(sample.variance), sample.count) for sample in (first, second))
    constant = (first.mean == second.mean) & (first.variance + second.variance == 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        t, p_values = ttest_ind_from_stats(*one, *two, equal_var=False, alternative=alternative)
    return np.where(constant, 0, t), np.where(constant, 1 if alternative == "two-sided" else 0.5, p_values)


def false_discovery_rates(p_values: Array) -> Array:
    """Benjamini-Hochberg adjusted p-values. NaN is no test, and stays NaN."""
    from scipy.stats import false_discovery_control

    rates, tested = p_values.copy(), ~np.isnan(p_values)
    rates[tested] = false_discovery_control(p_values[tested])
    return rates
