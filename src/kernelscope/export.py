"""A profile as files and objects for scripts, spreadsheets and other tools."""

from kernelscope.exports.batch.report import batch_report
from kernelscope.exports.call_trees import hatchet, thicket
from kernelscope.exports.parquet import parquet

__all__ = ["batch_report", "hatchet", "parquet", "thicket"]
