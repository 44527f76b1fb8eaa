"""Why a pair changed. Every estimate compares the slow side with the fast one, whichever of them is the baseline."""

from kernelscope.analysis.comparison.causes.explanation import explain

__all__ = ["explain"]
