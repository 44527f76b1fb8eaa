"""The same GPU at a higher frequency."""

from kernelscope.analysis.causes.hardware import more_capacity, on_another_gpu
from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Estimate

CLOCK = Cause(
    "clock",
    "Clock",
    "The faster side ran the limiting unit at a higher frequency.",
    estimate=lambda contrast: Estimate() if on_another_gpu(contrast) else more_capacity(contrast),
    evidence=evidence.CLOCKS,
)
