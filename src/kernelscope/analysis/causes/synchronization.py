"""Waiting at barriers and fences."""

import math

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import REWRITES, Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import quotient
from kernelscope.analysis.causes.reasoning.signals import (
    BARRIER_STALLS,
    WARP_CYCLES,
)


def _estimate(contrast: Contrast) -> Estimate:
    """Waiting that shrank in step with the rest is no cause, so only the fall in its share counts."""
    before, after = contrast.slow[BARRIER_STALLS], contrast.fast[BARRIER_STALLS]
    if math.isnan(after) and contrast.fast[WARP_CYCLES] > 0:
        # A details page names no stall for a kernel that stalls little.
        return amdahl(1, quotient(1, 1 - before), "latency", inferred=True)
    return amdahl(1, quotient(1 - after, 1 - before), "latency")


SYNCHRONIZATION = Cause(
    "synchronization",
    "Synchronization",
    "The faster side waits less at barriers and fences.",
    estimate=_estimate,
    evidence=(
        Evidence("Warp time at barriers", "share", BARRIER_STALLS),
        evidence.stall_cycles("Barrier", "barrier"),
        evidence.stall_cycles("Fence", "membar"),
    ),
    follows_from=(
        *REWRITES,
        *("coalescing", "bank_conflicts", "local_memory", "atomics", "data_reuse"),
        *("divergence", "occupancy", "parallelism"),
    ),
)
