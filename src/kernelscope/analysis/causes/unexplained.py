"""What the other causes leave of a change."""

from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Estimate
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.signals import (
    TIME_NS,
)

UNEXPLAINED = Cause(
    "unexplained",
    "Unexplained",
    "The reports hold no evidence for most of the change.",
    estimate=lambda contrast: Estimate(contrast.gap, contrast.limiter),
    evidence=(Evidence("Time per launch", "ns", TIME_NS),),
)
