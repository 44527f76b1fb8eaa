"""Operations against bytes, under the roofs that the report states."""

from kernelscope.analysis.roofline.counts import level_bytes, operation_counts
from kernelscope.analysis.roofline.result import Roofline, lacks_counts, roofline
from kernelscope.analysis.roofline.selection import select_points

__all__ = ["Roofline", "lacks_counts", "level_bytes", "operation_counts", "roofline", "select_points"]
