"""SMs that stand idle although the grid has blocks for all of them."""

from typing import Any

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.concurrency import UNEVEN
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate
from kernelscope.analysis.causes.reasoning.scalar_math import at_least_one
from kernelscope.analysis.causes.reasoning.signals import COVERAGE, LAUNCHES, SM_ACTIVE, TIME_NS
from kernelscope.analysis.causes.reasoning.symptom import Checkup, Detection, Symptom

_LAUNCH_NS = 4000  # SMs are idle for up to this long while any kernel starts and ends


def _estimate(contrast: Contrast) -> Estimate:
    slow = contrast.slow
    idle_ns = slow[TIME_NS] * (1 - slow[SM_ACTIVE]) - _LAUNCH_NS * slow[LAUNCHES]
    if not (slow[SM_ACTIVE] < UNEVEN and idle_ns > 0) or slow[LAUNCHES] > contrast.fast[LAUNCHES]:
        return Estimate()
    return contrast.through_concurrency(contrast.gain(SM_ACTIVE) / at_least_one(contrast.gain(COVERAGE)))


def _detect(run: Checkup) -> Detection:
    theoretical = run.launches["theoretical_occupancy_pct"]
    reached = run.launches["achieved_occupancy_pct"] / theoretical.where(theoretical > 0)
    return Detection(reached, reached < run.limits["low_occupancy"], run.savings.less_idling(1 - reached), _describe)


def _describe(launch: Any) -> str:
    return f"Occupancy is {launch.achieved_occupancy_pct:.0f}% of a possible {launch.theoretical_occupancy_pct:.0f}%"


LOAD_IMBALANCE = Cause(
    "load_imbalance",
    "Load imbalance",
    "The faster side has blocks that take more equal times, so fewer SMs wait for the last.",
    estimate=_estimate,
    evidence=(evidence.ACTIVE_SMS, evidence.ACHIEVED_OCCUPANCY),
    symptoms=(
        Symptom(
            "low_occupancy",
            "Low achieved occupancy",
            "Even out the work between warps and blocks. If blocks are very short, give each thread several elements.",
            _detect,
        ),
        Symptom("imbalance", "Uneven work", "Give blocks equal work, or use more and smaller blocks.", trust=0.5),
    ),
)
