"""Accesses to shared memory, conflicts aside."""

from kernelscope.analysis.causes.reasoning.cause import REWRITES, Cause
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.signals import (
    SHARED_WAVEFRONTS,
)
from kernelscope.analysis.causes.reasoning.traffic import ideal_wavefronts
from kernelscope.catalog import comparison_metrics as names

SHARED_TRAFFIC = Cause(
    "shared_traffic",
    "Shared-memory traffic",
    "The faster side accesses shared memory less, conflicts aside, as when registers hold a tile.",
    estimate=lambda contrast: contrast.in_l1(ideal_wavefronts(contrast.slow) - ideal_wavefronts(contrast.fast)),
    evidence=(Evidence("Shared wavefronts", "", *names.SHARED_WAVEFRONTS, SHARED_WAVEFRONTS),),
    follows_from=(*REWRITES, "data_reuse", "synchronization", "atomics", "divergence"),
    general=True,
)
