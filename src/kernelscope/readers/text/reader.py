"""Reads any text that ncu, nsys or nvprof prints, telling the form by its content."""

from kernelscope.errors import ReportError
from kernelscope.model.assemble import Report
from kernelscope.readers.inputs import Input
from kernelscope.readers.text import failures
from kernelscope.readers.text.csv_tables import Found, scan
from kernelscope.readers.text.decoding import read_clean_text
from kernelscope.readers.text.forms import Form
from kernelscope.readers.text.log_prefixes import strip_log_prefix
from kernelscope.readers.text.ncu_pages import long_page, wide_page
from kernelscope.readers.text.ncu_report import ncu_report
from kernelscope.readers.text.reading import Reading

_PAGES = {Form.NCU_LONG: long_page, Form.NCU_WIDE: wide_page}


def read_text(source: Input, *, decimal: str | None = None) -> Report:
    """Raises NotAProfileError for what is no profiler's output, and ReportError for output that cannot be used.

    `decimal` is the decimal mark, for numbers such as 1,234 in a file whose other numbers do not show it.
    """
    if decimal not in (None, ".", ","):
        raise ReportError(f"decimal must be '.' or ',', not {decimal!r}")
    reading = Reading(source.path, decimal)
    data = strip_log_prefix(read_clean_text(source))
    tables, status_lines = scan(data, reading)
    report = _from_ncu(tables, reading)
    if report is None:
        raise failures.explain_empty(data, status_lines, reading, had_header=bool(tables))
    report.info.update(failures.capture_settings(status_lines), report=source.name, path=source.path)
    report.warnings = list(dict.fromkeys([*failures.capture_warnings(status_lines), *reading.warnings]))
    return report


def _from_ncu(tables: list[Found], reading: Reading) -> Report | None:
    pages = [_PAGES[form](table, reading) for form, table in tables if form in _PAGES]
    report = ncu_report(pages, reading) if pages else None
    if report:
        report.info["format"] = "ncu-csv"
    return report
