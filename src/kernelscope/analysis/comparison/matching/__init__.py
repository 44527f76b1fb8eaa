"""Finds the launches of two runs that do the same job."""

from kernelscope.analysis.comparison.matching.matcher import match
from kernelscope.analysis.comparison.matching.overrides import Matches
from kernelscope.analysis.comparison.matching.units import Pair, Unit

__all__ = ["Matches", "Pair", "Unit", "match"]
