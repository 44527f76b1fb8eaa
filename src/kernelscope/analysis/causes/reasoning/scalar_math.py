"""Arithmetic on numbers that may be unknown. Unknown is NaN, and so fails every comparison."""

import math


def first_non_nan(*values: float) -> float:
    return next((value for value in values if not math.isnan(value)), math.nan)


def max_non_nan(*values: float) -> float:
    return max((value for value in values if not math.isnan(value)), default=math.nan)


def capped(value: float, *limits: float) -> float:
    """`value`, or a lower limit. An unknown limit caps nothing."""
    return math.nan if math.isnan(value) else min([value, *(limit for limit in limits if not math.isnan(limit))])


def quotient(top: float, bottom: float) -> float:
    """In which 0 over 0 is 1: no change."""
    if bottom == 0:
        return math.inf if top > 0 else 1.0 if top == 0 else math.nan
    return top / bottom


def at_least_one(factor: float) -> float:
    """A factor that can be divided out of another: 1 if it is unknown or points the other way."""
    return min(factor, 1e9) if factor > 1 else 1.0
