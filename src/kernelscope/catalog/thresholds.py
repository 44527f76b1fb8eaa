"""The thresholds behind limiters and flags, each of which a user can set."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from kernelscope.errors import ReportError

Thresholds = Mapping[str, float]


class Threshold(NamedTuple):
    default: float
    maximum: float
    meaning: str


# A flag's threshold has the flag's name.
THRESHOLDS = {
    "margin": Threshold(5, 100, "points by which SM% and DRAM% must differ for a bound other than balanced"),
    "busy": Threshold(60, 100, "% of peak from which a unit is the limiter"),
    "saturated": Threshold(80, 100, "% of peak from which a unit has no headroom left"),
    "small_grid": Threshold(1, math.inf, "waves under which an idle GPU is put down to the grid"),
    "high_dram": Threshold(70, 100, "DRAM% above which to flag"),
    "high_sm": Threshold(70, 100, "SM% above which to flag"),
    "low_occupancy": Threshold(0.8, 1, "achieved over theoretical occupancy under which to flag"),
    "divergence": Threshold(28, 32, "active threads per warp under which to flag"),
    "uncoalesced": Threshold(0.1, 1, "wasted share of global sectors above which to flag"),
    "bank_conflicts": Threshold(0.1, 1, "excess share of shared-memory wavefronts above which to flag"),
    "local_memory": Threshold(0, 1, "local memory's share of sectors above which to flag"),
    "partial_wave": Threshold(0.2, 1, "share of block slots left empty by the last wave above which to flag"),
    "warning": Threshold(0.05, 1, "estimated cut in time from which a flag is a warning"),
    "critical": Threshold(0.25, 1, "estimated cut in time from which a flag is critical"),
}


def with_defaults(thresholds: Thresholds | None) -> dict[str, float]:
    """Every threshold: the given ones, checked, and the defaults for the rest."""
    given = dict(thresholds or {})
    for name, value in given.items():
        if name not in THRESHOLDS:
            raise ReportError(f"there is no threshold {name!r}; choose from {', '.join(THRESHOLDS)}")
        _, maximum, meaning = THRESHOLDS[name]
        if not isinstance(value, Real) or not 0 <= value <= maximum:
            raise ReportError(f"threshold {name} ({meaning}) must be a number from 0 to {maximum:g}, not {value!r}")
    return {name: float(given.get(name, threshold.default)) for name, threshold in THRESHOLDS.items()}
