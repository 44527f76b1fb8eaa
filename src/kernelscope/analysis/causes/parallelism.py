"""A grid that leaves SMs without blocks."""

import math
from typing import Any

import numpy as np

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.concurrency import UNEVEN, fill, measured_warp_gain, resident
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import capped, max_non_nan, quotient
from kernelscope.analysis.causes.reasoning.signals import (
    BLOCKS,
    COVERAGE,
    SM_ACTIVE,
    WAVES,
)
from kernelscope.analysis.causes.reasoning.symptom import Checkup, Detection, Symptom
from kernelscope.analysis.kernel.limiters import grid_text
from kernelscope.catalog import limiter_metrics as limiters


def _estimate(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    if math.isnan(slow[WAVES]) and math.isnan(slow[COVERAGE]) and slow[BLOCKS] < 100:
        return contrast.through_concurrency(contrast.gain(BLOCKS))._replace(inferred=True)
    measured = measured_warp_gain(contrast)
    # A larger grid helps only up to the warps that the slow side's resources allow; the rest is occupancy.
    more_warps = capped(quotient(resident(fast), resident(slow)), quotient(1, fill(slow)), measured)
    more_sms = contrast.gain(COVERAGE) if slow[COVERAGE] < UNEVEN else math.nan
    return contrast.through_concurrency(
        max_non_nan(more_warps, capped(more_sms, max_non_nan(contrast.gain(SM_ACTIVE), measured)))
    )


def _detect_small_grid(run: Checkup) -> Detection:
    waves = run.launches["waves"]
    return Detection(waves, run.launches["limiter"] == "small_grid", run.savings.less_idling(1 - waves), grid_text)


def _detect_partial_wave(run: Checkup) -> Detection:
    waves = run.launches["waves"].where(run.launches["kind"] == "kernel")
    empty_slots = 1 - waves / np.maximum(np.ceil(waves.round(2)), 1)
    raised = empty_slots > run.limits["partial_wave"]
    return Detection(empty_slots, raised, run.savings.less_idling(empty_slots), _describe_waves)


def _describe_waves(launch: Any) -> str:
    return f"{grid_text(launch)}: the {'only' if launch.waves < 1 else 'last'} wave is {launch.waves % 1:.0%} full"


PARALLELISM = Cause(
    "parallelism",
    "Parallelism",
    "The faster side has a grid that fills more of the GPU.",
    estimate=_estimate,
    evidence=(
        Evidence("Waves", "", limiters.WAVES, trend=0),
        Evidence("Blocks", "", "launch__grid_size", BLOCKS, trend=0),
        evidence.ACHIEVED_OCCUPANCY,
        evidence.ACTIVE_SMS,
    ),
    symptoms=(
        Symptom(
            "small_grid",
            "Grid too small",
            "Launch more blocks: less work per block, a split reduction or a larger batch. Fuse kernels that are tiny.",
            _detect_small_grid,
        ),
        Symptom(
            "partial_wave",
            "Partial wave",
            "Size the grid to a whole number of waves, "
            "or use more and smaller blocks so that the last wave matters less.",
            _detect_partial_wave,
        ),
    ),
    follows_from=("fusion", "launch_count"),
)
