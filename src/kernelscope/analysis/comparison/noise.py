"""How far two times may differ by chance, judged by the spread of repeated launches, and the verdict that follows."""

import math
from collections.abc import Mapping
from statistics import fmean

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison.matching import LaunchGroup, Pair
from kernelscope.model.dtypes import TEXT

LogTimes = Mapping[int, float]

DEFAULT_THRESHOLD = 0.05


def pair_noise(pair: Pair, before: LogTimes, after: LogTimes) -> float:
    """Half the 95% confidence interval of the change, as a fraction. NaN if no launch was repeated.

    `before` and `after` hold the logarithm of each launch's time, so that swapping the sides changes nothing.
    """
    old, new = _samples(pair.baseline, before), _samples(pair.candidate, after)
    freedom = sum(len(sample) - 1 for sample in old + new)
    if not (old and new and freedom):
        return math.nan
    pooled = sum(map(_squares, old + new)) / freedom
    bounds = [
        _interval(_variance_of_total(old, pooled) + _variance_of_total(new, pooled), freedom),
        # Two or three repeats give an interval so wide that it would excuse any change.
        math.expm1(max(max(sample) - min(sample) for sample in old + new)),
    ]
    if len(old) > 1 or len(new) > 1:
        # One kernel among several, whose launches differ in their sizes, can move the total only by its own time.
        (old_down, old_up), (new_down, new_up) = _extremes(old), _extremes(new)
        bounds.append(max(old_down * new_up, old_up * new_down) - 1)
    if len(old) == len(new) == 1 and len(old[0]) == len(new[0]):
        # Launches that differ alike on both sides, such as a slow first one, do not differ by chance.
        ratios = [late - early for early, late in zip(old[0], new[0], strict=True)]
        bounds.append(_interval(_squares(ratios) / (len(ratios) - 1) / len(ratios), len(ratios) - 1))
    return min(bounds)


def verdicts(before: pd.Series, after: pd.Series, margin: pd.Series | float) -> pd.Series:
    """`faster` or `slower` where the longer time exceeds the shorter by more than `margin`. `unknown` if one is NaN."""
    # The slack keeps a change of exactly the margin from being decided by rounding.
    limit = (1 + margin) * (1 + 1e-12)
    choices = {
        "unknown": before.isna() | after.isna(),
        "faster": before > after * limit,
        "slower": after > before * limit,
    }
    return pd.Series(np.select(list(choices.values()), list(choices), "unchanged"), index=before.index, dtype=TEXT)


def _samples(groups: list[LaunchGroup], times: LogTimes) -> list[list[float]]:
    samples = ([times[launch] for launch in group.launches if launch in times] for group in groups)
    return [sample for sample in samples if sample]


def _extremes(samples: list[list[float]]) -> tuple[float, float]:
    """The factors by which a side's total would fall and rise, if every launch were its group's shortest or longest."""
    total = sum(math.exp(value) for sample in samples for value in sample)
    least, most = (sum(len(sample) * math.exp(end(sample)) for sample in samples) for end in (min, max))
    return total / least, most / total


def _squares(sample: list[float]) -> float:
    mean = fmean(sample)
    return sum((value - mean) ** 2 for value in sample)


def _variance_of_total(samples: list[list[float]], pooled: float) -> float:
    """Of the logarithm of a side's total. A launch that ran once is taken to spread like those that were repeated."""
    totals = [sum(map(math.exp, sample)) for sample in samples]
    whole = sum(totals)
    spreads = (_squares(sample) / (len(sample) - 1) / len(sample) if len(sample) > 1 else pooled for sample in samples)
    return sum((total / whole) ** 2 * spread for total, spread in zip(totals, spreads, strict=True))


def _interval(variance: float, freedom: int) -> float:
    student_t = 1.96 + 2.4 / freedom + 3 / freedom**2 + 5.3 / freedom**4  # within 2% of the 97.5% quantile
    return math.expm1(min(student_t * math.sqrt(variance), 50))
