"""The roofline chart."""

from kernelscope.plots.roofline.chart import roofline_chart

__all__ = ["roofline_chart"]
