"""A profile as files and objects for scripts, spreadsheets and other tools."""

from kernelscope.exports.batch.report import batch_report
from kernelscope.exports.call_trees import hatchet, thicket
from kernelscope.exports.parquet import parquet
from kernelscope.exports.parsed_metrics import parsed_metrics
from kernelscope.exports.perfetto import perfetto
from kernelscope.exports.prompt.brief import llm_prompt

__all__ = ["batch_report", "hatchet", "llm_prompt", "parquet", "parsed_metrics", "perfetto", "thicket"]
