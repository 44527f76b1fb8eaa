"""Charts of a comparison and of a tuning series. Bars keep their `pair`, which is -1 if they stand for several."""

from kernelscope.plots.comparison.attribution import waterfall
from kernelscope.plots.comparison.evidence import causes, paired_stalls, roofline_arrows
from kernelscope.plots.comparison.steps import series_chart

__all__ = ["causes", "paired_stalls", "roofline_arrows", "series_chart", "waterfall"]
