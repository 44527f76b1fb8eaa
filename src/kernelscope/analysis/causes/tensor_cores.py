"""Arithmetic on tensor cores, or with a faster instruction of theirs."""

import math

from kernelscope.analysis.causes.precision import unnamed_pipe, width_factor
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.savings import SM_RESOURCES
from kernelscope.analysis.causes.reasoning.scalar_math import at_least_one, first_non_nan
from kernelscope.analysis.causes.reasoning.side import count
from kernelscope.analysis.causes.reasoning.signals import (
    DRAM,
    EXECUTION,
    L1,
    TENSOR,
)
from kernelscope.analysis.causes.reasoning.symptom import LEAST_GAIN, Checkup, Detection, Symptom
from kernelscope.analysis.kernel.work import arithmetic
from kernelscope.catalog import comparison_metrics as names

_TRACE = 0.02  # of a pipe's peak: less is no use of it
_MATRIX_PRODUCT = "gemm|matmul|conv[12d_]|convol|fprop|dgrad|wgrad"
_RELIEVES = (*SM_RESOURCES, "l1")
_TENSOR_OPERATIONS = count(
    "tensor_operations",
    lambda run: arithmetic(run.profile).filter(regex="^tensor").sum(axis=1, min_count=1).to_numpy(float),
)


def _estimate(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    if not first_non_nan(fast[_TENSOR_OPERATIONS], fast[TENSOR] - _TRACE) > 0:
        return Estimate()
    if first_non_nan(contrast.ratio(_TENSOR_OPERATIONS), contrast.work_ratio(TENSOR), unnamed_pipe(slow)) < 0.05:
        # A matrix instruction replaces the loads of the operands as well as the arithmetic.
        on_chip = 1 - first_non_nan(contrast.pressure(DRAM), 0)
        # Tensor cores that are nearly idle shorten no wait for memory. They can only relieve what was busy.
        depends = contrast.pressure if fast[TENSOR] < _TRACE else contrast.exposure
        return max(amdahl(min(depends(resource), on_chip), math.inf, resource.name) for resource in (EXECUTION, L1))
    same_work = at_least_one(contrast.ratio(_TENSOR_OPERATIONS)) * at_least_one(width_factor(contrast))
    return amdahl(contrast.pressure(TENSOR), contrast.work_ratio(TENSOR) / same_work, TENSOR.name)


def _detect(run: Checkup) -> Detection:
    launches = run.launches
    on_cuda_cores = launches["limiter"].isin(["fma_pipe", "fp16_pipe"]) & ~(launches["tensor_pipe_pct"] >= 1)
    return Detection(
        launches["tensor_pipe_pct"],
        launches["kernel"].str.contains(_MATRIX_PRODUCT, case=False) & on_cuda_cores,
        run.savings.relieving(_RELIEVES, 1 - 1 / LEAST_GAIN),
        lambda launch: f"A matrix product by its name, with the SM at {launch.sm_pct:.0f}% and tensor cores idle",
    )


TENSOR_CORES = Cause(
    "tensor_cores",
    "Tensor cores",
    "The faster side does the arithmetic on tensor cores, or with a faster instruction of theirs.",
    estimate=_estimate,
    evidence=(
        Evidence("Tensor pipe", "%", *names.TENSOR_BUSY, trend=0),
        Evidence("Operations on tensor cores", "", _TENSOR_OPERATIONS, trend=1),
    ),
    symptoms=(
        Symptom(
            "tensor_cores",
            "Tensor cores unused",
            "Allow TF32, or use FP16 or BF16 inputs, so that the product runs on tensor cores.",
            _detect,
            _RELIEVES,
        ),
    ),
)
