"""Fewer kernels for the same work."""

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.scalar_math import quotient
from kernelscope.analysis.causes.reasoning.signals import DRAM_BYTES, LAUNCHES, TIME_NS

_ONE_PASS_FACTOR = 1.5


def was_fused(contrast: Contrast) -> bool:
    """Fewer kernels, or a new one that does in one pass over the data what took several."""
    one_pass = not contrast.same_kernels and contrast.ratio(DRAM_BYTES) > _ONE_PASS_FACTOR
    return contrast.slow.kernels > contrast.fast.kernels or one_pass


def launches_gone(contrast: Contrast) -> Estimate:
    """The time of the slow side's launches, but for as many of its longest as the fast side still has."""
    slow, fast = contrast.slow, contrast.fast
    if not slow[LAUNCHES] > fast[LAUNCHES]:
        return Estimate()
    kept = sum(slow.launch_times[: max(round(fast[LAUNCHES]), 1)])
    return amdahl(1, quotient(slow[TIME_NS], kept), contrast.limiter)


FUSION = Cause(
    "fusion",
    "Fusion",
    "The faster side does the work in fewer kernels.",
    estimate=lambda contrast: launches_gone(contrast) if was_fused(contrast) else Estimate(),
    evidence=(evidence.LAUNCHES, *evidence.DRAM_BYTES),
)
