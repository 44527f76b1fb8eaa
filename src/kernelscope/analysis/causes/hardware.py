"""Another GPU."""

from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate, amdahl
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import max_non_nan
from kernelscope.analysis.causes.reasoning.signals import DRAM, DRAM_PEAK, EXECUTION, L1, SM, SM_COUNT
from kernelscope.catalog import comparison_metrics as names


def on_another_gpu(contrast: Contrast) -> bool:
    slow, fast = contrast.slow, contrast.fast
    return bool(slow.device and fast.device and slow.device != fast.device) or abs(slow[SM_COUNT] - fast[SM_COUNT]) > 0


def more_capacity(contrast: Contrast) -> Estimate:
    # Whatever does not wait for DRAM runs at the SMs' clock, latencies included.
    on_chip = max_non_nan(1 - contrast.pressure(DRAM), contrast.exposure(EXECUTION), contrast.exposure(L1))
    return max(
        contrast.through(DRAM, contrast.capacity_gain(DRAM)), amdahl(on_chip, contrast.capacity_gain(SM), SM.name)
    )


HARDWARE = Cause(
    "hardware",
    "Hardware",
    "The faster side ran on another GPU, with more of the resource that limited the kernel.",
    estimate=lambda contrast: more_capacity(contrast) if on_another_gpu(contrast) else Estimate(),
    evidence=(
        Evidence("DRAM peak", "byte/s", DRAM_PEAK, trend=1),
        Evidence("SMs", "", *names.SM_COUNT, trend=1),
        *evidence.CLOCKS,
    ),
)
