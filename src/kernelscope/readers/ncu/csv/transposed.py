"""The desktop tool's export of its raw page, which has a line for each metric and a column for each launch."""

import re
from collections.abc import Iterator, Sequence

from kernelscope.model import problems
from kernelscope.readers.text_tables.cell_table import CellTable, column_key
from kernelscope.readers.text_tables.delimited.row_splitting import split_line
from kernelscope.readers.text_tables.forms import KERNEL_NAME, Form, RecognisedTable
from kernelscope.readers.text_tables.parse_state import ParseState

_FIRST_LINE = re.compile(r'\s*"?ID"? *([,;\t|]) *"?\d', re.IGNORECASE)
_IDENTITY_LINES = 30


def transposed_tables(lines: Sequence[str], state: ParseState) -> Iterator[RecognisedTable]:
    firsts = [(number, found[1]) for number, line in enumerate(lines) if (found := _FIRST_LINE.match(line))]
    for (start, delimiter), end in zip(firsts, [*(number for number, _ in firsts[1:]), len(lines)], strict=False):
        titles = [line.partition(delimiter)[0] for line in lines[start : min(end, start + _IDENTITY_LINES)]]
        if any(column_key(title) in KERNEL_NAME and column_key(title) != "name" for title in titles):
            yield RecognisedTable(Form.NCU_WIDE, _table(lines[start:end], delimiter, state))


def _table(lines: Sequence[str], delimiter: str, state: ParseState) -> CellTable:
    width = len(split_line(lines[0].rstrip(f" {delimiter}"), delimiter)[0])
    rows, damaged = [], []
    for line in lines:
        cells, complete = split_line(line, delimiter)
        if complete and len(cells) >= width and not any(cell.strip() for cell in cells[width:]):
            rows.append(cells[:width])
        elif len(cells) > 1:
            damaged.append(line)
    state.warn_of_lines(problems.DAMAGED_METRIC_ROWS, damaged)
    header, *launches = zip(*rows, strict=True) if rows else [()]
    return CellTable.from_rows([title.strip() for title in header], launches)
