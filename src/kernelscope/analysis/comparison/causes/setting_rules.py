"""Causes outside the kernel's code: how many launches there are, how large the problem is, and what it runs on."""

from kernelscope.analysis.comparison.causes.contrast import MEMORY_LEVELS, Contrast, Estimate, amdahl, least, most, over

_SMALLER = 1.15
_IN_STEP = 1.5


def fusion(contrast: Contrast) -> Estimate:
    return _launches_gone(contrast) if _fused(contrast) else Estimate()


def launch_count(contrast: Contrast) -> Estimate:
    """The same job in fewer launches."""
    return Estimate() if _fused(contrast) else _launches_gone(contrast)


def problem_size(contrast: Contrast) -> Estimate:
    """Tuning changes the operations or the bytes. A smaller problem changes both, and what it writes."""
    slow, fast = contrast.slow, contrast.fast
    data = contrast.ratio("dram_read") if slow.dram_read > 0 else contrast.work_ratio("dram")
    if slow.launches != fast.launches or not data > _SMALLER:
        return Estimate()
    if slow.operations > 0 and fast.operations > 0:
        written = [contrast.ratio("stored_sectors")] if slow.stored_sectors > 0 else []
        work = contrast.ratio("operations")
        return amdahl(1, work if least(work, *written) > _SMALLER else 1, contrast.limiter)
    factors = [contrast.ratio("threads"), data, contrast.work_ratio("sm"), contrast.work_ratio("l1")]
    in_step = least(*factors) > _SMALLER and most(*factors) < _IN_STEP * least(*factors)
    return amdahl(1, factors[0] if in_step else 1, contrast.limiter, inferred=True)


def hardware(contrast: Contrast) -> Estimate:
    return _more_capacity(contrast) if _other_gpu(contrast) else Estimate()


def clock(contrast: Contrast) -> Estimate:
    return Estimate() if _other_gpu(contrast) else _more_capacity(contrast)


def _fused(contrast: Contrast) -> bool:
    """Fewer kernels, or a new one that does in one pass over the data what took several."""
    one_pass = not contrast.same_kernels and contrast.ratio("dram_bytes") > _IN_STEP
    return contrast.slow.kernels > contrast.fast.kernels or one_pass


def _other_gpu(contrast: Contrast) -> bool:
    slow, fast = contrast.slow, contrast.fast
    return bool(slow.device and fast.device and slow.device != fast.device) or abs(slow.sm_count - fast.sm_count) > 0


def _more_capacity(contrast: Contrast) -> Estimate:
    # Whatever does not wait for DRAM runs at the SMs' clock, latencies included.
    on_chip = most(
        1 - contrast.pressure("dram"), *(contrast.exposure(unit) for unit in ("execution", *MEMORY_LEVELS[2:]))
    )
    return max(
        amdahl(contrast.exposure("dram"), contrast.capacity_gain("dram"), "dram"),
        amdahl(on_chip, contrast.capacity_gain("sm"), "sm"),
    )


def _launches_gone(contrast: Contrast) -> Estimate:
    """The time of the slow side's launches, but for as many of its longest as the fast side still has."""
    slow, fast = contrast.slow, contrast.fast
    if not slow.launches > fast.launches:
        return Estimate()
    kept = sum(slow.launch_times[: max(round(fast.launches), 1)])
    return amdahl(1, over(slow.time_ns, kept), contrast.limiter)
