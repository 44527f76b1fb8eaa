"""Fewer or cheaper instructions."""

import math

from kernelscope.analysis.causes.divergence import lane_factor
from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import REWRITES, Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import at_least_one, max_non_nan
from kernelscope.analysis.causes.reasoning.signals import (
    EXECUTION,
    FP64,
    INSTRUCTIONS,
    TENSOR,
)
from kernelscope.analysis.causes.reasoning.symptom import Checkup, Detection, Symptom
from kernelscope.catalog import limiter_metrics as limiters


def _estimate(contrast: Contrast) -> Estimate:
    lanes, slow = lane_factor(contrast), contrast.slow
    # Relief for the FP64 and tensor pipes has causes of its own.
    cheaper = math.nan if max_non_nan(slow[FP64], slow[TENSOR]) >= slow[EXECUTION] else contrast.work_ratio(EXECUTION)
    factor = max_non_nan(contrast.ratio(INSTRUCTIONS), cheaper) / at_least_one(lanes)
    return contrast.through(EXECUTION, factor, inferred=math.isnan(lanes))


def _detect(run: Checkup) -> Detection:
    sm = run.launches["sm_pct"]
    return Detection(sm, sm > run.limits["high_sm"], math.nan, lambda launch: f"SM at {launch.sm_pct:.0f}% of peak")


INSTRUCTION_COUNT = Cause(
    "instruction_count",
    "Instruction count",
    "The faster side has fewer or cheaper instructions, with none of the other causes behind it.",
    estimate=_estimate,
    evidence=(evidence.INSTRUCTIONS, Evidence("XU pipe", "%", f"sm__inst_executed_pipe_xu{limiters.ELAPSED}")),
    symptoms=(
        Symptom(
            "high_sm",
            "High SM throughput",
            "Execute fewer or cheaper instructions: lower precision, intrinsics, or work hoisted out of loops.",
            _detect,
            is_fault=False,
        ),
        Symptom(
            "unfused_arithmetic",
            "Unfused multiplies and adds",
            "Write multiply-add pairs so that they can fuse, or call fmaf().",
            relieves=("fma_pipe", "fp64_pipe"),
        ),
    ),
    follows_from=(*REWRITES, "divergence", "vectorization", "data_reuse", "local_memory", "atomics", "synchronization"),
    general=True,
)
