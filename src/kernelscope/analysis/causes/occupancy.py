"""Registers, shared memory or a block size that leave room for few warps on an SM."""

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.concurrency import measured_warp_gain, resident
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import capped, quotient
from kernelscope.analysis.causes.reasoning.signals import ACHIEVED, SHARED_BYTES, THEORETICAL, WAVES
from kernelscope.analysis.causes.reasoning.symptom import Checkup, Detection, Symptom
from kernelscope.catalog import limiter_metrics as limiters

_LOW_THEORETICAL_PCT = 50


def _estimate(contrast: Contrast) -> Estimate:
    slow, fast = contrast.slow, contrast.fast
    if slow[WAVES] < 1:
        allowed, measured = resident(fast), measured_warp_gain(contrast)
    else:
        allowed, measured = resident(fast) if fast[WAVES] > 0 else fast[THEORETICAL], contrast.gain(ACHIEVED)
    return contrast.through_concurrency(capped(quotient(allowed, slow[THEORETICAL]), measured))


def _detect(run: Checkup) -> Detection:
    launches = run.launches
    theoretical = launches["theoretical_occupancy_pct"]
    return Detection(
        theoretical,
        (launches["limiter"] == "latency") & (theoretical <= _LOW_THEORETICAL_PCT),
        # Room for more warps is no use to a grid that does not fill the room there is.
        run.savings.less_idling((1 - theoretical / 100).mask(launches["waves"] < run.limits["small_grid"], 0)),
        lambda launch: f"Only {launch.theoretical_occupancy_pct:.0f}% of an SM's warp slots can be filled",
    )


OCCUPANCY = Cause(
    "occupancy",
    "Occupancy",
    "The faster side fits more warps on each SM, by its registers, shared memory or block size.",
    estimate=_estimate,
    evidence=(
        Evidence("Theoretical occupancy", "%", limiters.THEORETICAL_OCCUPANCY, trend=1),
        evidence.ACHIEVED_OCCUPANCY,
        evidence.REGISTERS,
        Evidence("Shared memory per block", "byte", SHARED_BYTES),
        Evidence("Threads per block", "", "launch__block_size", trend=0),
    ),
    symptoms=(
        Symptom(
            "occupancy_cap",
            "Low theoretical occupancy",
            "Use fewer registers or less shared memory per block, or change the block size, so that more warps fit.",
            _detect,
        ),
        Symptom("block_size", "Block size", "Use a multiple of 32 threads per block, usually 128 to 256."),
    ),
)
