"""A profile as files and objects for scripts, spreadsheets and other tools."""

from kernelscope.exports.call_trees import hatchet, thicket
from kernelscope.exports.parquet import parquet

__all__ = ["hatchet", "parquet", "thicket"]
