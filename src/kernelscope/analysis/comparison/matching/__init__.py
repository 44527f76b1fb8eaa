"""Finds the launches of two runs that do the same job."""

from kernelscope.analysis.comparison.matching.launch_groups import LaunchGroup, Pair
from kernelscope.analysis.comparison.matching.matcher import match
from kernelscope.analysis.comparison.matching.overrides import Matches

__all__ = ["LaunchGroup", "Matches", "Pair", "match"]
