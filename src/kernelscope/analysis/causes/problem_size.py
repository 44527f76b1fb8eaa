"""Less to do."""

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import capped, max_non_nan
from kernelscope.analysis.causes.reasoning.signals import (
    DRAM,
    DRAM_READ,
    L1,
    LAUNCHES,
    OPERATIONS,
    SM,
    STORED_SECTORS,
    THREADS,
)

_SMALLER = 1.15
_IN_STEP = 1.5


def _estimate(contrast: Contrast) -> Estimate:
    """Tuning changes the operations or the bytes. A smaller problem changes both, and what it writes."""
    slow, fast = contrast.slow, contrast.fast
    data = contrast.ratio(DRAM_READ) if slow[DRAM_READ] > 0 else contrast.work_ratio(DRAM)
    if slow[LAUNCHES] != fast[LAUNCHES] or not data > _SMALLER:
        return Estimate()
    if slow[OPERATIONS] > 0 and fast[OPERATIONS] > 0:
        written = [contrast.ratio(STORED_SECTORS)] if slow[STORED_SECTORS] > 0 else []
        work = contrast.ratio(OPERATIONS)
        return amdahl(1, work if capped(work, *written) > _SMALLER else 1, contrast.limiter)
    threads, others = contrast.ratio(THREADS), (data, contrast.work_ratio(SM), contrast.work_ratio(L1))
    smallest = capped(threads, *others)
    in_step = smallest > _SMALLER and max_non_nan(threads, *others) < _IN_STEP * smallest
    return amdahl(1, threads if in_step else 1, contrast.limiter, inferred=True)


PROBLEM_SIZE = Cause(
    "problem_size",
    "Problem size",
    "The faster side has fewer operations and less data, so it may not do the same job.",
    estimate=_estimate,
    evidence=(
        Evidence("Operations", "", OPERATIONS),
        *evidence.DRAM_BYTES,
        Evidence("Threads", "", "launch__thread_count", THREADS),
    ),
    drives_all=True,
)
