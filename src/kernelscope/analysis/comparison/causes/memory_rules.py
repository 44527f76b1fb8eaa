"""Causes that change what is asked of the memory system.

Traffic is a product: the sectors that the job needs, times the waste in each request, times what the caches let
through. Each rule takes its own factor, so that no change is counted twice.
"""

import math

from kernelscope.analysis.comparison.causes.contrast import (
    Contrast,
    Estimate,
    amdahl,
    growth,
    known,
    least,
    most,
    over,
)
from kernelscope.analysis.comparison.causes.signals import Signals

_CLEAR_FACTOR = 1.3
_TRACE = 0.005  # of a unit's peak
_SCALAR_SECTORS = 4.5  # a request for 32 words of 4 bytes takes 4 sectors


def coalescing(contrast: Contrast) -> Estimate:
    factor = _waste_factor(contrast)
    if not math.isnan(factor):
        return contrast.through_memory(least(factor, contrast.ratio("global_sectors")))
    return contrast.through_memory(_inferred_waste_factor(contrast), inferred=True)


def data_reuse(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    waste = _waste_factor(contrast)
    inferred = math.isnan(waste + slow.requests + fast.requests)
    waste = growth(known(waste, _inferred_waste_factor(contrast)))
    asked = over(needed_sectors(slow), needed_sectors(fast))
    if math.isnan(asked):
        # Fewer loads at the same cache traffic are as likely to be wider ones, unless a tile now holds the data.
        tiled = fast.shared_bytes > slow.shared_bytes or contrast.work_ratio("l2") > _CLEAR_FACTOR * waste
        asked = over(contrast.work_ratio("l1"), waste) if tiled and _request_ratio(contrast) > 1.1 else math.nan
    other = waste * growth(_local_factor(contrast))
    # L2 also works for fences and for its other partition, so prefer the count of what the SMs asked of it.
    from_sms = known(contrast.ratio("l1_missed_sectors"), contrast.work_ratio("l2_sectors"))
    traffic = {"dram": contrast.work_ratio("dram"), "l2": least(contrast.work_ratio("l2"), from_sms)}
    missed = (amdahl(contrast.exposure(level), factor / other, level) for level, factor in traffic.items())
    return max(contrast.through_memory(asked), *missed)._replace(inferred=inferred)


def vectorization(contrast: Contrast) -> Estimate:
    inferred = math.isnan(contrast.ratio("requests"))
    factor = _inferred_widening(contrast) if inferred else _widening(contrast)
    if not factor > _CLEAR_FACTOR:
        return Estimate()
    # Wider requests also put more bytes in flight, which helps as long as DRAM has room.
    waits = known(contrast.waiting("memory_stalls"), 1)
    return max(
        amdahl(waits, least(factor, contrast.utilisation_gain), "latency"),
        amdahl(contrast.exposure("l1"), least(factor, contrast.work_ratio("l1")), "l1"),
        amdahl(contrast.exposure("execution"), least(factor, contrast.ratio("instructions")), "execution"),
    )._replace(inferred=inferred)


def bank_conflicts(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    if not math.isnan(slow.excess_wavefronts + fast.excess_wavefronts):
        if not slow.excess_wavefronts > 0:
            return Estimate()
        # Conflicts that went only because the accesses did are not a change in the conflicts.
        after = over(fast.excess_wavefronts, _ideal_wavefronts(fast)) if fast.excess_wavefronts else 0
        return contrast.in_l1(slow.excess_wavefronts - known(after * _ideal_wavefronts(slow), fast.excess_wavefronts))
    if not slow.shared_bytes > 0:
        return Estimate()
    factor = contrast.work_ratio("l1") / growth(most(_request_ratio(contrast), contrast.work_ratio("l2")))
    return amdahl(contrast.exposure("l1"), factor if factor > _CLEAR_FACTOR else 1, "shared_memory", inferred=True)


def shared_traffic(contrast: Contrast) -> Estimate:
    return contrast.in_l1(_ideal_wavefronts(contrast.slow) - _ideal_wavefronts(contrast.fast))


def local_memory(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    # A details page counts spills, but an array in local memory shows only in a rule's message.
    if slow.local_in_rules > 0 and not (fast.local_in_rules > 0 or slow.local_sectors > 0):
        return contrast.through_memory(math.inf, inferred=True)
    if not math.isnan(contrast.ratio("local_sectors")):
        return contrast.through_memory(
            _local_factor(contrast) if contrast.ratio("local_sectors") > _CLEAR_FACTOR else 1
        )
    # Tuning leaves the output alone, so many times the stores with no tile to explain them are stores to the stack.
    factor = least(contrast.work_ratio("l2_inbound"), contrast.work_ratio("lsu"))
    stores = factor > 2 and slow.l2_inbound > slow.l2_outbound / 2 and not slow.atomic > _TRACE
    alike = slow.launches == fast.launches and not fast.shared_bytes > slow.shared_bytes
    return contrast.through_memory(factor if stores and alike else 1, inferred=True)


def atomics(contrast: Contrast) -> Estimate:
    slow = contrast.slow
    if math.isnan(slow.atomic) and math.isnan(slow.atomic_sectors):
        # A GPU full of warps in which L2 is the busiest unit, and nearly idle, queues at a few addresses.
        queueing = slow.achieved * slow.sm_active > 0.25 and most(slow.sm, slow.dram) < slow.l2 < 0.1
        return amdahl(1, contrast.utilisation_gain if queueing else 1, "l2", inferred=True)
    # An L2 slice applies one atomic per cycle to an address, so only the busiest slice shows contention.
    serial = known(slow.atomic, least(over(slow.atomic_sectors, slow.time_ns * 1e-9 * slow.sm_clock), 1))
    weight = most(over(slow.atomic_sectors, slow.global_sectors) if slow.atomic_sectors else 0, 2 * serial)
    waits = known(contrast.waiting("memory_stalls") + contrast.waiting("shared_stalls"), 1)
    exposure = most(contrast.pressure("atomic"), least(weight, 1) * min(waits, 1))
    factor = most(contrast.ratio("atomic_sectors"), contrast.work_ratio("atomic"))
    in_l2 = amdahl(exposure, factor, "l2", inferred=math.isnan(slow.atomic_sectors))
    return max(in_l2, contrast.in_l1(slow.shared_atomics - contrast.fast.shared_atomics))


def needed_sectors(side: Signals) -> float:
    """What the kernel's global accesses would take with no waste."""
    return side.global_sectors - known(side.excess_sectors, 0) + side.tma_sectors


def lane_factor(contrast: Contrast) -> float:
    """How many times more threads of a warp work on each instruction on the fast side."""
    return over(contrast.ratio("instructions"), contrast.ratio("thread_instructions"))


def _waste_factor(contrast: Contrast) -> float:
    before, after = (
        1 - known(over(side.excess_sectors, side.global_sectors) if side.excess_sectors else 0, side.sector_waste)
        for side in (contrast.slow, contrast.fast)
    )
    return over(after, before)


def _inferred_waste_factor(contrast: Contrast) -> float:
    """More cache traffic for each request. If the kernel has shared memory, L1 alone may be busy with conflicts."""
    traffic = contrast.work_ratio("l2")
    if not most(contrast.slow.shared_bytes, contrast.slow.shared_wavefronts) > 0:
        traffic = most(traffic, contrast.work_ratio("l1"))
    factor = traffic / growth(_request_ratio(contrast))
    # Wasted sectors pass through L1. More misses with no more work in L1 are a matter of locality.
    # A new tile adds requests of its own, which hide how far the global ones fell.
    tiled = contrast.fast.shared_bytes > contrast.slow.shared_bytes and _request_ratio(contrast) > 1.1
    in_l1 = contrast.work_ratio("l1") / growth(_request_ratio(contrast))
    wasted_in_l1 = not in_l1 < (2 * _CLEAR_FACTOR if tiled else _CLEAR_FACTOR)
    return factor if factor > _CLEAR_FACTOR and wasted_in_l1 else 1.0


def _widening(contrast: Contrast) -> float:
    slow, fast = contrast.slow, contrast.fast
    before, after = (over(needed_sectors(side) - side.tma_sectors, side.requests) for side in (slow, fast))
    same_data = over(needed_sectors(slow), needed_sectors(fast)) < _CLEAR_FACTOR
    # A broadcast takes few sectors too, and giving it up is no widening.
    if not (same_data or after > _SCALAR_SECTORS) or not fast.requests > 0:
        return 1.0
    return least(over(after, before) / growth(lane_factor(contrast)), contrast.ratio("requests"))


def _inferred_widening(contrast: Contrast) -> float:
    """Far fewer requests that move as much through L1 and L2."""
    fewer = known(contrast.work_ratio("lsu"), least(contrast.work_ratio("sm"), contrast.ratio("threads")))
    same_data = contrast.work_ratio("l2") < 1.5 and contrast.slow.shared_bytes == contrast.fast.shared_bytes
    factor = over(fewer / growth(lane_factor(contrast)), growth(contrast.work_ratio("l1")))
    # A details page counts special functions among the memory pipes' requests.
    about_memory = most(contrast.slow.dram, contrast.slow.l2, contrast.slow.l1) > contrast.slow.sm / 2
    return fewer if same_data and about_memory and factor > 1.7 else 1.0


def _request_ratio(contrast: Contrast) -> float:
    return known(contrast.work_ratio("lsu"), contrast.work_ratio("sm"))


def _local_factor(contrast: Contrast) -> float:
    """The slow side's traffic over what it would be with the fast side's use of local memory."""
    slow = contrast.slow
    others = known(slow.global_sectors, slow.dram_bytes / 32) + known(slow.shared_wavefronts, 0) * 4
    return over(others + slow.local_sectors, others + contrast.fast.local_sectors)


def _ideal_wavefronts(side: Signals) -> float:
    return side.shared_wavefronts - known(side.excess_wavefronts, 0)
