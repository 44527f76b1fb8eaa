"""Causes that leave the work alone and change how well the GPU is kept busy with it."""

import math

from kernelscope.analysis.comparison.causes.contrast import Contrast, Estimate, amdahl, growth, known, least, most, over
from kernelscope.analysis.comparison.causes.signals import Signals

_UNEVEN = 0.85
_LAUNCH_NS = 4000  # SMs are idle for up to this long while any kernel starts and ends


def parallelism(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    # A larger grid helps only up to the warps that the slow side's resources allow; the rest is occupancy.
    more_warps = least(over(_resident(fast), _resident(slow)), over(1, _fill(slow)), _measured_gain(contrast))
    more_sms = over(fast.coverage, slow.coverage) if slow.coverage < _UNEVEN else math.nan
    factor = most(more_warps, least(more_sms, most(_active_gain(contrast), _measured_gain(contrast))))
    if math.isnan(slow.waves) and math.isnan(slow.coverage) and slow.blocks < 100:
        return _concurrency(contrast, over(fast.blocks, slow.blocks))._replace(inferred=True)
    return _concurrency(contrast, factor)


def occupancy(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    if not slow.waves < 1:
        allowed = over(_resident(fast) if fast.waves > 0 else fast.theoretical, slow.theoretical)
        return _concurrency(contrast, least(allowed, over(fast.achieved, slow.achieved)))
    return _concurrency(contrast, least(over(_resident(fast), slow.theoretical), _measured_gain(contrast)))


def load_imbalance(contrast: Contrast) -> Estimate:
    """SMs stood idle although the grid had blocks for all of them."""
    slow, fast = contrast.slow, contrast.fast
    idle_ns = slow.time_ns * (1 - slow.sm_active) - _LAUNCH_NS * slow.launches
    if not (slow.sm_active < _UNEVEN and idle_ns > 0) or slow.launches > fast.launches:
        return Estimate()
    return _concurrency(contrast, _active_gain(contrast) / growth(over(fast.coverage, slow.coverage)))


def synchronization(contrast: Contrast) -> Estimate:
    """Waiting that shrank in step with the rest is no cause, so only the fall in its share counts."""
    before, after = contrast.slow.barrier_stalls, contrast.fast.barrier_stalls
    if math.isnan(after) and contrast.fast.warp_cycles > 0:
        # A details page names no stall for a kernel that stalls little.
        return amdahl(1, over(1, 1 - before), "latency", inferred=True)
    return amdahl(1, over(1 - after, 1 - before), "latency")


def latency_hiding(contrast: Contrast) -> Estimate:
    """By Little's law, the same warps issue faster only if each waits less for the results that it depends on."""
    slow = contrast.slow
    waits = slow.memory_stalls + slow.shared_stalls + slow.execution_stalls
    return amdahl(waits, least(contrast.ratio("warp_cycles"), contrast.utilisation_gain), "latency")


def _concurrency(contrast: Contrast, factor: float) -> Estimate:
    """More work in flight helps only as far as it made some resource busier."""
    return amdahl(1, least(factor, contrast.utilisation_gain), "latency")


def _fill(side: Signals) -> float:
    return least(side.waves, 1)


def _resident(side: Signals) -> float:
    """The share of the GPU's warp slots that the launch can occupy."""
    return known(side.theoretical, 1) * _fill(side)


def _active_gain(contrast: Contrast) -> float:
    return over(contrast.fast.sm_active, contrast.slow.sm_active)


def _measured_gain(contrast: Contrast) -> float:
    return over(contrast.fast.achieved, contrast.slow.achieved) * _active_gain(contrast)
