"""Finds the profilers' delimited tables in a file, among whatever else was printed or typed around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernelscope.model import problems
from kernelscope.readers.text_tables.cell_table import CellTable, column_key
from kernelscope.readers.text_tables.delimited.row_splitting import RowSplitter, split_line
from kernelscope.readers.text_tables.delimited.shifted_rows import realigned
from kernelscope.readers.text_tables.forms import Form, RecognisedTable, form_of
from kernelscope.readers.text_tables.parse_state import ParseState
from kernelscope.readers.text_tables.threads import map_pieces

_DELIMITERS = ",;\t|"
_PREAMBLE_LINES = 3
_NUMA_COLUMNS = 5
_UNREAD = (Form.NCU_SOURCE, Form.NCU_SESSION, Form.NSYS_OTHER, Form.NVPROF_UNIFIED_MEMORY)
_SCAN_BYTES = 2**20
# Every known header has one of these cells, which spares splitting each line of a long log.
_TELLING_CELL = re.compile(
    rb'(?:^|[,;\t|]) *+"? *+(?:[a-z]{0,9}[ _.-]{0,2}(?:name|attribute)|kernel|operation|range|source|total size)'
    rb' *+"? *+(?:[,;\t|]|$)',
    re.IGNORECASE,
)


class Scan(NamedTuple):
    tables: list[RecognisedTable]
    status_lines: list[str]
    """The profiler's own messages, which start with `==`."""


class _Header(NamedTuple):
    line: int
    form: Form
    titles: list[str]
    delimiter: str


def scan(data: bytes, state: ParseState) -> Scan:
    starts = _line_starts(data)
    headers, status_lines = [], []
    for number, line in _lines_of_words(data, starts):
        if line.lstrip().startswith(b"=="):
            status_lines.append(line.decode().strip())
        elif _TELLING_CELL.search(line) and (header := _header(number, line.decode())):
            headers.append(header)
    ends = [*(header.line for header in headers[1:]), len(starts) - 1]
    tables = [
        RecognisedTable(header.form, _table(data, starts, header, end, state))
        for header, end in zip(headers, ends, strict=False)
    ]
    if any(header.delimiter == ";" for header in headers):
        state.likely_decimal = ","
    return Scan(tables, status_lines)


def _line_starts(data: bytes) -> NDArray[np.int64]:
    """With the end of the data as a last entry."""
    view = np.frombuffer(data, np.uint8)
    offsets = range(0, len(data) or 1, _SCAN_BYTES)
    pieces = map_pieces(lambda at: np.flatnonzero(view[at : at + _SCAN_BYTES] == 10) + at + 1, offsets)
    return np.concatenate([[0], *pieces, [len(data)] * (not data.endswith(b"\n"))]).astype(np.int64)


def _lines_of_words(data: bytes, starts: NDArray[np.int64]) -> Iterator[tuple[int, bytes]]:
    """Passes over the lines that start with a number, as nearly all rows do and no header does."""
    view, begins = np.frombuffer(data, np.uint8), starts[:-1]
    first = view[np.minimum(begins + (view[begins] == ord('"')), len(data) - 1)]
    for number in np.flatnonzero(((first < ord("0")) | (first > ord("9"))) & (first != 10)).tolist():
        yield number, data[starts[number] : starts[number + 1]].removesuffix(b"\n")


def _header(number: int, line: str) -> _Header | None:
    for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
        titles = [title.strip() for title in split_line(line, delimiter)[0]]
        if form := form_of(titles):
            while not titles[-1]:
                titles.pop()
            return _Header(number, form, titles, delimiter)
    return None


def _table(data: bytes, starts: NDArray[np.int64], header: _Header, end: int, state: ParseState) -> CellTable:
    keys = [column_key(title) for title in header.titles]
    needed = keys.index("rulename") if "rulename" in keys[3:] else len(keys)
    repeated = keys.index("sectionname") if "sectionname" in keys[:needed] else 0
    splitter = RowSplitter(header.delimiter, len(keys), needed, repeated, distinct=header.form is Form.NCU_LONG)
    if end == len(starts) - 1 and end > header.line + 1 and not data.endswith(b"\n"):
        last = data[starts[-2] :].decode()
        if _is_cut(last, splitter):
            state.warn(problems.CUT_OFF_IN_A_LINE, line=last)
            end -= 1
    body, lines = data, starts[header.line + 1 : end + 1]
    if header.form is Form.NCU_LONG and header.delimiter == "," and "invocations" in keys:
        mended = realigned(data[lines[0] : lines[-1]], len(keys), keys.index("metricname"))
        body, lines = (mended, _line_starts(mended)) if mended else (body, lines)
    strings, codes, damaged = splitter.split(body, lines)
    # With --print-details all, ncu prints the NUMA section as a table of its own in the middle of the CSV.
    if any("NUMA ID" in line for line in damaged):
        damaged = [line for line in damaged if len(split_line(line, header.delimiter)[0]) != _NUMA_COLUMNS]
    if header.form not in _UNREAD:
        state.warn_of_lines(problems.DAMAGED_ROWS, damaged)
    preamble = data[starts[max(header.line - _PREAMBLE_LINES, 0)] : starts[header.line]].decode()
    return CellTable(header.titles, strings, codes, preamble)


def _is_cut(line: str, splitter: RowSplitter) -> bool:
    """For a last line without a line end, which editors also leave."""
    cells, complete = split_line(line, splitter.delimiter)
    like_a_row = len(cells) > 1 or line.startswith('"')
    ends_early = len(cells) < splitter.needed or (
        len(cells) == splitter.needed and line.endswith(f'"{splitter.delimiter}')
    )
    return like_a_row and bool(line.strip(f" {splitter.delimiter}")) and (not complete or ends_early or line == '"')
