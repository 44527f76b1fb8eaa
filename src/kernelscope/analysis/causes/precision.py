"""A narrower type: another pipe does the arithmetic, or values take fewer bytes."""

import math
import re
from typing import Any

import numpy as np

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.evidence import Derived, Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import at_least_one, capped, max_non_nan, quotient
from kernelscope.analysis.causes.reasoning.side import Readings, Side, count, rate
from kernelscope.analysis.causes.reasoning.signals import (
    DRAM_READ,
    EXECUTION,
    FP64,
    INSTRUCTIONS,
    LAUNCHES,
    OPERATIONS,
    STORED_SECTORS,
    THREADS,
    XU,
)
from kernelscope.analysis.causes.reasoning.symptom import LEAST_GAIN, Checkup, Detection, Symptom
from kernelscope.analysis.causes.reasoning.traffic import need_ratio
from kernelscope.analysis.counters import Values
from kernelscope.analysis.kernel.work import arithmetic
from kernelscope.catalog import comparison_metrics as names

_HALVED = 1.7
_RELIEVES = ("fp64_pipe",)


def _read_operation_bits(run: Readings) -> Values:
    counts = arithmetic(run.profile)
    widths = [float(found.group()) if (found := re.search(r"\d+", name)) else 16.0 for name in counts.columns]
    return (counts * widths).sum(axis=1, min_count=1).to_numpy(float)


_OPERATION_BITS = count("operation_bits", _read_operation_bits)
_FP16 = rate("fp16", lambda run: np.fmax(run.measure("fp16_pipe_pct"), run.metric(names.FP16_BUSY[-1])) / 100)


def width_factor(contrast: Contrast) -> float:
    """How many times wider the slow side's operands are."""
    slow, fast = contrast.slow, contrast.fast
    if slow[OPERATIONS] > 0 and fast[OPERATIONS] > 0:
        return _operand_bits(slow) / _operand_bits(fast)
    return 2.0 if fast[_FP16] > 0.2 * fast[EXECUTION] and slow[_FP16] < 0.1 * fast[_FP16] else math.nan


def unnamed_pipe(side: Side) -> float:
    """A details page names only the busiest pipe, so one that it leaves out is taken to be idle."""
    return 0.0 if side[EXECUTION] > 0 else math.nan


def _operand_bits(side: Side) -> float:
    return side[_OPERATION_BITS] / side[OPERATIONS] if side[OPERATIONS] > 0 else math.nan


def _estimate(contrast: Contrast) -> Estimate:
    slow = contrast.slow
    # FP64 work that fell no faster than the other instructions did not change its pipe.
    fp64_factor = contrast.work_ratio(FP64) / at_least_one(contrast.ratio(INSTRUCTIONS))
    if math.isnan(fp64_factor) and slow[FP64] > 0.5:
        fp64_factor = quotient(slow[FP64], unnamed_pipe(contrast.fast))
    # Converting to and from FP64 keeps the XU pipe busy, often more so than the arithmetic keeps its own.
    converting = slow[XU] if slow[FP64] > slow[XU] / 16 and contrast.work_ratio(XU) > _HALVED else 0
    of_execution = contrast.exposure(EXECUTION) * capped(quotient(slow[FP64] + converting, slow[EXECUTION]), 1)
    on_fp64 = max_non_nan(contrast.pressure(FP64), of_execution)
    estimates = [amdahl(on_fp64, fp64_factor if fp64_factor > _HALVED else 1, FP64.name)]
    if (width := width_factor(contrast)) > 1.3:
        estimates += [contrast.through(EXECUTION, width), contrast.through_memory(width)]
    return max(*estimates, contrast.through_memory(_storage_factor(contrast)))


def _storage_factor(contrast: Contrast) -> float:
    """The same operations on inputs and outputs that all take fewer bytes: the stored type is narrower."""
    slow, fast = contrast.slow, contrast.fast
    same_job = contrast.ratio(OPERATIONS if slow[OPERATIONS] * fast[OPERATIONS] > 0 else THREADS)
    factors = [contrast.ratio(STORED_SECTORS), contrast.ratio(DRAM_READ), need_ratio(contrast)]
    narrower = all(_HALVED < factor < 9 for factor in factors)
    return min(factors) if narrower and same_job < 1.3 and slow[LAUNCHES] == fast[LAUNCHES] else 1.0


def _detect(run: Checkup) -> Detection:
    busy, stated = run.launches["fp64_pipe_pct"], run.launches["fp64_slowdown"]
    cut = run.savings.relieving(_RELIEVES, (1 - 1 / stated.where(stated > 1, LEAST_GAIN)).where(busy.notna()))
    return Detection(busy, run.launches["limiter"] == "fp64_pipe", cut, _describe)


def _describe(launch: Any) -> str:
    faster = f"; FP32 is {launch.fp64_slowdown:.0f} times as fast on this GPU" if launch.fp64_slowdown > 1 else ""
    return f"FP64 pipe at {launch.fp64_pipe_pct:.0f}% of peak{faster}"


PRECISION = Cause(
    "precision",
    "Precision",
    "The faster side has a narrower type: another pipe does the arithmetic, or values take fewer bytes.",
    estimate=_estimate,
    evidence=(
        Evidence("FP64 pipe", "%", *names.FP64_BUSY),
        Evidence("Bits per operand", "", Derived("operand_bits", _operand_bits)),
        Evidence("FP16 pipe", "%", *names.FP16_BUSY, trend=1),
        Evidence("FP64 pipe", "share", FP64),
        *evidence.DRAM_BYTES,
    ),
    symptoms=(
        Symptom(
            "fp64",
            "Double precision",
            "Use float where its accuracy is enough, and check for literals and functions that promote to double.",
            _detect,
            _RELIEVES,
        ),
    ),
    follows_from=("tensor_cores",),
)
