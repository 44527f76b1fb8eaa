"""Splits the lines under one header into cells: with Arrow where they are regular, and line by line where not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernelscope.readers.text.numbers import Codes, matches
from kernelscope.readers.text.table import encode

ARROW_FROM_LINES = 200
"""Below this, Arrow's cost per column outweighs its speed."""

_BLOCK_BYTES = 32 * 2**20
_MOST_LINES_IN_A_CELL = 100
_STATUS_LINE = re.compile(r"==\w+==")


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    # A quote closes its cell only before a delimiter, because ncu does not escape the quotes in NVTX names.
    mark = re.escape(delimiter)
    return re.compile(rf'{mark}(?: *+"((?:[^"]++|""|"(?! *+(?:{mark}|\Z)))*+)("?) *+|([^{mark}]*+))')


def split_line(line: str, delimiter: str) -> tuple[list[str], bool]:
    """The cells, and whether the last one is complete rather than inside open quotes."""
    if '"' not in line:
        return line.split(delimiter), True
    found = _cell_pattern(delimiter).findall(delimiter + line)
    quoted, closer, _ = found[-1]
    complete = bool(closer) or not (quoted or line.rstrip().endswith(f'{delimiter}"'))
    return [bare or quoted.replace('""', '"') for quoted, _, bare in found], complete


@dataclass
class RowSplitter:
    """Makes rows of `width` cells. Lines that are no rows, such as the program's own output, are left out."""

    delimiter: str
    width: int
    needed: int
    """A row with fewer cells is damaged. ncu leaves out the rule columns in rows that have a metric."""
    damaged: list[str] = field(default_factory=list)

    def split(self, body: memoryview, line_count: int) -> tuple[pa.Array, Codes]:
        """The distinct strings, and rows × `width` positions in them."""
        if line_count >= ARROW_FROM_LINES and (result := self._with_arrow(body)):
            return result
        self.damaged.clear()
        rows = self._by_line(str(body, "utf-8").split("\n"), first=True)
        strings, codes = encode(_flattened(rows))
        return strings, codes.reshape(-1, self.width)

    def _by_line(self, lines: Sequence[str], *, first: bool = False) -> Iterable[list[str]]:
        position = 0
        while position < len(lines):
            line = lines[position]
            position += 1
            if not line.strip(f" {self.delimiter}") or _STATUS_LINE.match(line):
                continue
            cells, complete = split_line(line, self.delimiter)
            if not complete and len(cells) > 1 and (end := self._end_of_open_cell(lines, position)):
                line, position = "\n".join(lines[position - 1 : end]), end
                cells, complete = split_line(line, self.delimiter)
            # A row of units may have lost its empty cells at the end.
            needed = 1 if first and not cells[0] else self.needed
            if row := self._fitted(cells if complete else [], needed) or self._requoted(line):
                first = False
                yield row
            elif len(cells) > min(self.width // 2, 4) and not line.startswith(("+-", "|-")):
                self.damaged.append(line)

    def _fitted(self, cells: list[str], needed: int) -> list[str] | None:
        if len(cells) < needed or any(cell.strip() for cell in cells[self.width :]):
            return None
        return cells[: self.width] + [""] * (self.width - len(cells))

    def _requoted(self, line: str) -> list[str] | None:
        """For a line of ncu's own in which an NVTX name has a quote before a comma."""
        line = line.removesuffix(self.delimiter)
        if not (line.startswith('"') and line.endswith('"')) or line.endswith(f'"{self.delimiter}"'):
            return None
        return self._fitted([cell.replace('""', '"') for cell in line[1:-1].split(f'"{self.delimiter}"')], self.needed)

    def _end_of_open_cell(self, lines: Sequence[str], start: int) -> int | None:
        """The text of a rule can span lines. A cut-off row is open too, but a whole row follows it."""
        for position in range(start, min(start + _MOST_LINES_IN_A_CELL, len(lines))):
            if '"' in lines[position]:
                if len(split_line(lines[position], self.delimiter)[0]) >= self.needed:
                    return None
                if split_line(f'"x{lines[position]}', self.delimiter)[1]:
                    return position + 1
        return None

    def _with_arrow(self, body: memoryview) -> tuple[pa.Array, Codes] | None:
        """None if the quoting is such that Arrow's reading cannot be trusted."""
        others: list[tuple[int, str]] = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            others.append((row.number - 1 - len(others), row.text))
            return "skip"

        body, width = self._evened(body)
        names = [str(position) for position in range(width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(body)),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=set_aside
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if any(pc.max(pc.binary_length(extra)).as_py() for extra in table.columns[self.width :]):
            return None
        mended = [(place, row) for place, text in others for row in self._by_line(text.split("\n"), first=not place)]
        regular = [chunk for column in table.columns[: self.width] for chunk in column.chunks]
        strings, codes = encode([*regular, *_flattened(row for _, row in mended)])
        size = table.num_rows * self.width
        matrix = codes[:size].reshape(self.width, table.num_rows).T
        if self._misread(strings, matrix):
            return None
        if mended:
            matrix = np.insert(matrix, [place for place, _ in mended], codes[size:].reshape(-1, self.width), axis=0)
        return strings, matrix

    def _evened(self, body: memoryview) -> tuple[memoryview, int]:
        """ncu ends its metric rows with one comma, however many columns the header has after the value."""
        first = bytes(body[: 2**16]).partition(b"\n")[0].decode(errors="ignore")
        count = len(split_line(first, self.delimiter)[0])
        ending = f'"{self.delimiter}'
        if first.endswith(ending) and self.needed <= count < self.width:
            padded = ending + self.delimiter * (self.width - count)
            return memoryview(bytes(body).replace(f"{ending}\n".encode(), f"{padded}\n".encode())), self.width
        return body, self.width + (count == self.width + 1 and first.endswith(self.delimiter))

    def _misread(self, strings: pa.Array, matrix: Codes) -> bool:
        """After a stray quote, Arrow keeps the cell's closing quote, or runs on into the next line."""
        suspect = matches(strings, r'\n|"$|^"')
        if not suspect.any():
            return False
        # Sound NVTX cells end with a quote as well, after the range's last field.
        suspect &= ~matches(strings, r'^[^\n]*[^" \n]"$') | ~matches(strings, r'^\d* *"')
        return bool(suspect[matrix[:, : self.needed]].any())


def _flattened(rows: Iterable[list[str]]) -> list[pa.Array]:
    cells = pa.array(chain.from_iterable(rows), pa.string())
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
