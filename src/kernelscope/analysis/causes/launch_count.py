"""The same job in fewer launches."""

from kernelscope.analysis.causes.fusion import launches_gone, was_fused
from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Estimate

LAUNCH_COUNT = Cause(
    "launch_count",
    "Launch count",
    "The faster side runs the same kernels less often.",
    estimate=lambda contrast: Estimate() if was_fused(contrast) else launches_gone(contrast),
    evidence=(evidence.LAUNCHES,),
)
