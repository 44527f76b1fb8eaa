"""Operations against bytes, under the roofs that the report states."""

from kernelscope.analysis.roofline.counts import level_bytes, operation_counts
from kernelscope.analysis.roofline.result import Roofline, roofline

__all__ = ["Roofline", "level_bytes", "operation_counts", "roofline"]
