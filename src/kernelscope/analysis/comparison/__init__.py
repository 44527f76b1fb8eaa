"""Why one run is faster than another: matching, attribution, causes, and series of runs."""

from kernelscope.analysis.comparison.result import Comparison, compare
from kernelscope.analysis.comparison.tuning_series import TuningSeries, series

__all__ = ["Comparison", "TuningSeries", "compare", "series"]
