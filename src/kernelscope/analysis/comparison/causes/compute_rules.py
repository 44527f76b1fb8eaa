"""Causes that change what is asked of the SMs' schedulers and arithmetic pipes."""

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
from kernelscope.analysis.comparison.causes.memory_rules import lane_factor, needed_sectors
from kernelscope.analysis.comparison.causes.signals import Signals

_HALVED = 1.7
_TRACE = 0.02  # of a pipe's peak: less is no use of it


def tensor_cores(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    if not known(fast.tensor_operations, fast.tensor - _TRACE) > 0:
        return Estimate()
    if known(contrast.ratio("tensor_operations"), contrast.work_ratio("tensor"), _unnamed_pipe(slow)) < 0.05:
        # A matrix instruction replaces the loads of the operands as well as the arithmetic.
        on_chip = 1 - known(contrast.pressure("dram"), 0)
        # Tensor cores that are nearly idle shorten no wait for memory. They can only relieve a unit that was busy.
        depends = contrast.pressure if fast.tensor < _TRACE else contrast.exposure
        return max(amdahl(min(depends(unit), on_chip), math.inf, unit) for unit in ("execution", "l1"))
    same_work = growth(over(slow.tensor_operations, fast.tensor_operations)) * growth(_width_factor(contrast))
    return amdahl(contrast.pressure("tensor"), contrast.work_ratio("tensor") / same_work, "tensor")


def precision(contrast: Contrast) -> Estimate:
    slow = contrast.slow
    # FP64 work that fell no faster than the other instructions did not change its pipe.
    fp64_factor = contrast.work_ratio("fp64") / growth(contrast.ratio("instructions"))
    if math.isnan(fp64_factor) and slow.fp64 > 0.5:
        fp64_factor = over(slow.fp64, _unnamed_pipe(contrast.fast))
    # Converting to and from FP64 keeps the XU pipe busy, often more so than the arithmetic keeps its own.
    converting = slow.xu if slow.fp64 > slow.xu / 16 and contrast.work_ratio("xu") > _HALVED else 0
    of_execution = contrast.exposure("execution") * least(over(slow.fp64 + converting, slow.execution), 1)
    estimates = [
        amdahl(most(contrast.pressure("fp64"), of_execution), fp64_factor if fp64_factor > _HALVED else 1, "fp64")
    ]
    width = _width_factor(contrast)
    if width > 1.3:
        estimates += [amdahl(contrast.exposure("execution"), width, "execution"), contrast.through_memory(width)]
    return max(*estimates, contrast.through_memory(_storage_factor(contrast)))


def _storage_factor(contrast: Contrast) -> float:
    """The same operations on inputs and outputs that all take fewer bytes: the stored type is narrower."""
    slow, fast = contrast.slow, contrast.fast
    same_job = contrast.ratio("operations") if slow.operations * fast.operations > 0 else contrast.ratio("threads")
    factors = [contrast.ratio("stored_sectors"), contrast.ratio("dram_read")]
    factors.append(over(needed_sectors(slow), needed_sectors(fast)))
    narrower = all(_HALVED < factor < 9 for factor in factors)
    return min(factors) if narrower and same_job < 1.3 and slow.launches == fast.launches else 1.0


def divergence(contrast: Contrast) -> Estimate:
    factor = least(lane_factor(contrast), contrast.ratio("instructions"))
    slow, fast = contrast.slow, contrast.fast
    if math.isnan(factor) and slow.divergent_branches > max(0.05, 2 * fast.divergent_branches):
        return amdahl(contrast.exposure("execution"), contrast.ratio("instructions"), "execution", inferred=True)
    # A warp that takes its paths in turn also waits for each path's loads in turn.
    in_turn = amdahl(contrast.waiting("memory_stalls"), least(factor, contrast.utilisation_gain), "latency")
    issued = amdahl(most(contrast.exposure("execution"), contrast.pressure("lsu")), factor, "execution")
    return max(issued, in_turn)


def instruction_count(contrast: Contrast) -> Estimate:
    lanes = lane_factor(contrast)
    slow = contrast.slow
    # Relief for the FP64 and tensor pipes has causes of its own.
    cheaper = math.nan if most(slow.fp64, slow.tensor) >= slow.execution else contrast.work_ratio("execution")
    factor = most(contrast.ratio("instructions"), cheaper) / growth(lanes)
    return amdahl(contrast.exposure("execution"), factor, "execution", inferred=math.isnan(lanes))


def _unnamed_pipe(side: Signals) -> float:
    """A details page names only the busiest pipe, so one that it leaves out is taken to be idle."""
    return 0.0 if side.execution > 0 else math.nan


def _width_factor(contrast: Contrast) -> float:
    slow, fast = contrast.slow, contrast.fast
    if slow.operations > 0 and fast.operations > 0:
        return operand_bits(slow) / operand_bits(fast)
    return 2.0 if fast.fp16 > 0.2 * fast.execution and slow.fp16 < 0.1 * fast.fp16 else math.nan


def operand_bits(side: Signals) -> float:
    return side.operation_bits / side.operations if side.operations > 0 else math.nan
