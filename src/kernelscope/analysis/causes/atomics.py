"""Fewer atomic operations, or less contention among them."""

import math

from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import capped, first_non_nan, max_non_nan, quotient
from kernelscope.analysis.causes.reasoning.side import count
from kernelscope.analysis.causes.reasoning.signals import (
    ACHIEVED,
    ATOMIC,
    DRAM,
    GLOBAL_SECTORS,
    L2,
    MEMORY_STALLS,
    SHARED_STALLS,
    SM,
    SM_ACTIVE,
    SM_CLOCK,
    TIME_NS,
)
from kernelscope.analysis.counters import sum_known
from kernelscope.catalog import comparison_metrics as names
from kernelscope.catalog import limiter_metrics as limiters

_SECTORS = count(
    "atomic_sectors", lambda run: sum_known(map(run.metric, names.ATOMIC_SECTORS)), collect=names.ATOMIC_SECTORS[0]
)
_IN_SHARED_MEMORY = count("shared_atomics", lambda run: run.metric(names.SHARED_ATOMIC_WAVEFRONTS))


def _estimate(contrast: Contrast) -> Estimate:
    slow = contrast.slow
    sectors = slow[_SECTORS]
    if math.isnan(slow[ATOMIC]) and math.isnan(sectors):
        # A GPU full of warps in which L2 is the busiest resource, and nearly idle, queues at a few addresses.
        queueing = slow[ACHIEVED] * slow[SM_ACTIVE] > 0.25 and max_non_nan(slow[SM], slow[DRAM]) < slow[L2] < 0.1
        return amdahl(1, contrast.utilisation_gain if queueing else 1, L2.name, inferred=True)
    # An L2 slice applies one atomic per cycle to an address, so only the busiest slice shows contention.
    serial = first_non_nan(slow[ATOMIC], capped(quotient(sectors, slow[TIME_NS] * 1e-9 * slow[SM_CLOCK]), 1))
    weight = max_non_nan(quotient(sectors, slow[GLOBAL_SECTORS]) if sectors else 0, 2 * serial)
    waits = first_non_nan(contrast.waiting(MEMORY_STALLS) + contrast.waiting(SHARED_STALLS), 1)
    exposure = max_non_nan(contrast.pressure(ATOMIC), capped(weight, 1) * min(waits, 1))
    factor = max_non_nan(contrast.ratio(_SECTORS), contrast.work_ratio(ATOMIC))
    in_l2 = amdahl(exposure, factor, L2.name, inferred=math.isnan(sectors))
    return max(in_l2, contrast.in_l1(slow[_IN_SHARED_MEMORY] - contrast.fast[_IN_SHARED_MEMORY]))


ATOMICS = Cause(
    "atomics",
    "Atomics",
    "The faster side has fewer atomic operations, or less contention among them.",
    estimate=_estimate,
    evidence=(
        Evidence("Global reduction sectors", "", names.ATOMIC_SECTORS[0]),
        Evidence("Global atomic sectors", "", names.ATOMIC_SECTORS[1]),
        Evidence("Shared atomic wavefronts", "", names.SHARED_ATOMIC_WAVEFRONTS),
        Evidence("Busiest L2 atomic unit", "%", names.BUSIEST_ATOMIC_UNIT, names.ATOMIC_UNITS),
        Evidence("L2 throughput", "%", limiters.L2, trend=0),
    ),
    needs=(_SECTORS,),
)
