"""Where a slower run's time went, which need not be into any pair that is slower."""

from typing import NamedTuple

from kernelscope.analysis.comparison.elapsed import BARS
from kernelscope.analysis.comparison.result import Comparison

SLOWER_KERNELS = "Slower kernels"


class Loss(NamedTuple):
    title: str
    delta_ns: float
    pairs: tuple[int, ...]
    """The largest first. Empty for time between the kernels."""


def time_lost(comparison: Comparison) -> list[Loss]:
    """What takes longer in the candidate, the largest first."""
    pairs = comparison.pairs.sort_values("delta_ns", ascending=False, kind="stable")
    slower, each_slower = pairs["verdict"] == "slower", pairs["per_launch_verdict"] == "slower"
    kinds = {
        SLOWER_KERNELS: slower & each_slower,
        "More launches": slower & ~each_slower,
        "New kernels": pairs["verdict"] == "added",
        "Changes within the noise": (pairs["verdict"] == "unchanged") & (pairs["delta_ns"] > 0),
    }
    losses = [Loss(title, pairs["delta_ns"][own].sum(), tuple(pairs["pair"][own])) for title, own in kinds.items()]
    if (elapsed := comparison.elapsed) is not None and elapsed["verdict"] != "unknown":
        bars = comparison.waterfall(top=1)
        between = bars[bars["step"].isin([bar.title for bar in BARS.values()]) & ~bars["pairs"].map(bool)]
        losses += [Loss(title, delta, ()) for title, delta in zip(between["step"], between["delta_ns"], strict=True)]
    return sorted((loss for loss in losses if loss.delta_ns > 0), key=lambda loss: -loss.delta_ns)
