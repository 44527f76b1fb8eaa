"""Picks a file's reader by its content."""

from dataclasses import replace

from kernelscope.errors import ReportError
from kernelscope.model.assemble import Report
from kernelscope.readers.files.input_file import InputFile, NotAProfileError
from kernelscope.readers.files.limits import MAX_TEXT_BYTES
from kernelscope.readers.ncu.binary.container import MAGIC as NCU_MAGIC
from kernelscope.readers.ncu.binary.engines import read_ncu_rep
from kernelscope.readers.nsys import sqlite
from kernelscope.readers.nsys.nsys_rep import is_nsys_report, read_nsys_report
from kernelscope.readers.text_formats import read_text


def read_file(source: InputFile, *, engine: str, decimal: str | None) -> Report:
    head = source.head()
    if head.startswith(NCU_MAGIC):
        report = read_ncu_rep(source, engine=engine)
    elif head.startswith(sqlite.MAGIC):
        report = sqlite.read_sqlite(source)
    elif is_nsys_report(source.name, head):
        report = read_nsys_report(source)
    elif not head and source.size:
        raise ReportError(f"{source.path}: the compressed data is cut off or holds nothing")
    elif not head:
        raise NotAProfileError(f"{source.path}: the file is empty")
    elif b"\0\0\0\0" in head[:256]:
        raise NotAProfileError(f"{source.path}: a binary file that is no Nsight Compute or Nsight Systems report")
    else:
        source = replace(source, limit=MAX_TEXT_BYTES)
        report = read_text(source, decimal=decimal)
    if source.cut_short:
        report.warnings.append("the compressed data is cut off, so launches may be missing")
    return report
